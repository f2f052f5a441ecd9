import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join, sep } from 'node:path';
import * as z from 'zod';
import { decode } from '../text/encoding';
import { assetPath, packageRoot } from '../util/assets';
import { childEnvironment } from '../util/environment';
import { Problem } from '../util/errors';
import { clipEnd, parseJson } from '../util/text';
import { GitIgnore, NEVER_SOURCE } from '../workspace/gitignore';
import { locate, pathOf, relativeInside } from '../workspace/paths';
import { repositoryOf } from '../workspace/repository';
import type { Root } from '../workspace/workspace';
import { excerpt, type Match, type Query, type SearchEngine } from './engine';

export const NOT_SOURCE_GLOBS = NEVER_SOURCE.map((name) => `--glob=!${name}`);
// Matches an error about one file, such as `rg: ./x: Permission denied (os error 13)`.
const ABOUT_ONE_FILE = /^(rg: )?\.[\\/].*(os error \d+|line \d+: )/;

const Text = z.object({ text: z.string().optional(), bytes: z.string().optional() });
const Line = z.lazy(() =>
  z.object({
    type: z.enum(['match', 'context']),
    data: z.object({
      path: Text,
      lines: Text,
      line_number: z.number(),
      submatches: z.array(z.object({ start: z.number() })),
    }),
  }),
);

/** Ripgrep did not finish, so its results may be incomplete. */
export class RipgrepFailed extends Error {}

/**
 * Finds Redline's own ripgrep, which the VSIX carries and npm installs. The editor's copy moves
 * about.
 */
export function findRipgrep(): string | undefined {
  const name = process.platform === 'win32' ? 'rg.exe' : 'rg';
  const packaged = assetPath('bin', `${process.platform}-${process.arch}`, name);
  if (existsSync(packaged)) return packaged;
  try {
    const require = createRequire(join(packageRoot, 'package.json'));
    const fromWrapper = createRequire(require.resolve('@vscode/ripgrep'));
    return fromWrapper.resolve(`@vscode/ripgrep-${process.platform}-${process.arch}/bin/${name}`);
  } catch {
    return undefined;
  }
}

/** Passes each line of output to `onLine`, until that returns false. */
export function runRipgrep(
  program: string,
  args: string[],
  { onUnreadable, ...options }: { cwd: string } & Partial<Pick<Query, 'signal' | 'onUnreadable'>>,
  onLine: (line: string) => boolean,
): Promise<void> {
  const child = spawn(program, ['--no-config', '--path-separator=/', ...args], {
    ...options,
    env: childEnvironment(),
    stdio: ['ignore', 'pipe', 'pipe'],
    windowsHide: true,
  });
  let partial = '';
  let errors = '';
  child.stderr.on('data', (chunk) => {
    errors += chunk;
  });
  child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
    if (child.killed) return;
    const lines = (partial + chunk).split('\n');
    partial = lines.pop() ?? '';
    if (!lines.every(onLine)) child.kill();
  });
  return new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (status) => {
      const lines = errors.split(/\r?\n/).filter(Boolean);
      const others = lines.filter(
        (line) => !ABOUT_ONE_FILE.test(line) && !/No files were searched|--debug/.test(line),
      );
      const hasEnded =
        child.killed || status === 0 || status === 1 || (lines.length > 0 && others.length === 0);
      if (/regex|PCRE2|not allowed/.test(others.join())) {
        reject(
          new Problem(
            `The pattern is not a valid regex, or takes too long: ${clipEnd(errors, 400)}`,
          ),
        );
      } else if (!hasEnded) {
        reject(new RipgrepFailed(`ripgrep ended with ${status}: ${clipEnd(errors, 400)}`));
      } else {
        for (const line of lines.filter(
          (own) => ABOUT_ONE_FILE.test(own) && own.includes('os error'),
        ))
          onUnreadable?.(line.replace(/^(rg: )?\../, ''));
        resolve();
      }
    });
  });
}

function bytesOf({ text, bytes = '' }: z.infer<typeof Text>): Buffer {
  return text === undefined ? Buffer.from(bytes, 'base64') : Buffer.from(text);
}

/**
 * Ignore rules from folders above the root count only inside a repository that the root is part of.
 */
async function ignoreFlags(dir: string, { coversIgnored }: Query): Promise<string[]> {
  if (coversIgnored) return ['--no-ignore', '--glob=!.git'];
  const top = repositoryOf(dir)?.top;
  const rules = new GitIgnore((path) =>
    readFile(join(top ?? dir, path), 'utf8').catch(() => undefined),
  );
  if (top && !(await rules.ignoresAlong(relativeInside(top, dir) ?? ''))) return NOT_SOURCE_GLOBS;
  const own = existsSync(join(dir, '.gitignore')) ? ['--ignore-file=.gitignore'] : [];
  return ['--no-require-git', '--no-ignore-parent', ...own, ...NOT_SOURCE_GLOBS];
}

export class Ripgrep implements SearchEngine {
  constructor(
    private readonly program: string,
    private readonly roots: Root[],
  ) {}

  async list(query: Query): Promise<string[]> {
    const found: string[] = [];
    await this.run(['--files', '--sortr=modified'], query, (line, wanted) => {
      found.push(...wanted(line));
      return found.length < query.limit;
    });
    return found;
  }

  async search(pattern: string, query: Query): Promise<Match[]> {
    const found: Match[] = [];
    let count = 0;
    const args = [
      '--json',
      '--crlf',
      '--engine=auto',
      `--context=${query.context}`,
      `--regexp=${pattern}`,
    ];
    await this.run(args, query, (line, wanted) => {
      const { type, data } = Line.safeParse(parseJson(line)).data ?? {};
      const [path] = data ? wanted(bytesOf(data.path).toString()) : [];
      if (!data || !path) return true;
      const [bytes, start] = [bytesOf(data.lines), data.submatches[0]?.start ?? 0];
      const text = excerpt(
        data.lines.text ?? decode(bytes)?.text ?? '',
        bytes.subarray(0, start).toString().length,
      );
      found.push({
        path,
        line: data.line_number,
        text,
        ...(type === 'context' && { isContext: true }),
      });
      return type === 'context' || ++count < query.limit;
    });
    return found;
  }

  private async run(
    args: string[],
    query: Query,
    onLine: (line: string, wanted: (file: string) => string[]) => boolean,
  ): Promise<void> {
    const { root, relative } = locate(this.roots, query.path);
    const { signal, onUnreadable } = query;
    const cwd = root.dir ?? '';
    // A --glob would override .gitignore; a file type does not.
    const names = query.nameGlob ? [`--type-add=wanted:${query.nameGlob}`, '--type=wanted'] : [];
    const all = [
      '--hidden',
      ...(await ignoreFlags(cwd, query)),
      ...names,
      ...args,
      '--',
      `./${relative}`,
    ];
    const wanted = (file: string): string[] => {
      const name = sep === '/' ? file : file.replaceAll(sep, '/');
      const path = pathOf(this.roots, { root, relative: name.slice('./'.length) });
      return name.startsWith('./') && query.wants(path) ? [path] : [];
    };
    await runRipgrep(this.program, all, { cwd, signal, onUnreadable }, (line) =>
      onLine(line, wanted),
    );
  }
}

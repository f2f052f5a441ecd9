import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { assetPath, packageRoot } from '../util/assets';
import { childEnvironment } from '../util/environment';
import { Problem } from '../util/errors';
import { clipEnd } from '../util/text';
import { NEVER_SOURCE } from '../workspace/gitignore';
import { locate, pathOf } from '../workspace/paths';
import type { Root } from '../workspace/workspace';
import { MAX_MATCH_CHARS, type Match, type Query, type SearchEngine } from './engine';

export const NOT_SOURCE_GLOBS = NEVER_SOURCE.map((name) => `--glob=!${name}`);
const EXCLUSIONS = ['--hidden', '--no-require-git', '--glob=!.*/', ...NOT_SOURCE_GLOBS];

/** Our own copy: the VSIX carries it, and npm installs it. The editor's copy moves about. */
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
  options: { cwd: string; signal?: AbortSignal },
  onLine: (line: string) => boolean,
): Promise<void> {
  const child = spawn(program, ['--no-config', '--no-messages', '--path-separator=/', ...args], {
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
    child.on('error', reject).on('close', () => {
      const isBadPattern = /regex|PCRE2|not allowed/.test(errors);
      if (isBadPattern) {
        reject(new Problem(`The pattern is not a valid regex: ${clipEnd(errors, 400)}`));
      } else {
        resolve();
      }
    });
  });
}

export class Ripgrep implements SearchEngine {
  constructor(
    private readonly program: string,
    private readonly roots: Root[],
  ) {}

  list(query: Query): Promise<string[]> {
    return this.collect(['--files', '--sortr=modified'], query, (path) => path);
  }

  search(pattern: string, query: Query): Promise<Match[]> {
    const format = [
      '--null',
      '--line-number',
      '--with-filename',
      '--no-heading',
      '--max-columns=2000',
      '--max-columns-preview',
    ];
    return this.collect(
      [...format, '--crlf', '--engine=auto', `--regexp=${pattern}`],
      query,
      (path, rest) => {
        const colon = rest.indexOf(':');
        const line = Number(rest.slice(0, colon));
        const text = clipEnd(rest.slice(colon + 1).trimEnd(), MAX_MATCH_CHARS);
        return line > 0 ? { path, line, text } : undefined;
      },
    );
  }

  private async collect<T>(
    args: string[],
    query: Query,
    parse: (path: string, rest: string) => T | undefined,
  ): Promise<T[]> {
    const { root, relative } = locate(this.roots, query.path);
    // A --glob would override .gitignore; a file type does not.
    const names = query.nameGlob ? [`--type-add=wanted:${query.nameGlob}`, '--type=wanted'] : [];
    const allArgs = [...EXCLUSIONS, ...names, ...args, '--', `./${relative}`];
    const found: T[] = [];
    await runRipgrep(
      this.program,
      allArgs,
      { cwd: root.dir ?? '', signal: query.signal },
      (line) => {
        const [file = '', rest = ''] = line.split('\0');
        const path = pathOf(this.roots, { root, relative: file.slice('./'.length) });
        const value = file.startsWith('./') && query.wants(path) ? parse(path, rest) : undefined;
        if (value !== undefined) found.push(value);
        return found.length < query.limit;
      },
    );
    return found;
  }
}

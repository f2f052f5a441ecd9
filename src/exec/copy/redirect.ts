import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readdir, readFile, readlink } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { promisify } from 'node:util';
import { findRipgrep, NOT_SOURCE_GLOBS, runRipgrep } from '../../search/ripgrep';
import { childEnvironment, type Environment } from '../../util/environment';
import { escapeRegExp } from '../../util/text';
import { traced } from '../../util/trace';
import { realLocation } from '../../workspace/disk';
import { relativeInside } from '../../workspace/paths';
import type { Command } from '../place';

// Editable installs and a virtual environment's scripts spell out the project's path.
const NAMES_THE_PROJECT =
  /(\.pth|\.egg-link|__editable__[^/]*\.py|pyvenv\.cfg)$|(^|\/)(\.?venv|env|node_modules)\/(\.?bin|Scripts)\/[^/]+$/;
const IN_SOURCES = [
  '--no-require-git',
  '--no-ignore-parent',
  '--glob=!*.{md,rst,log}',
  '--glob=!.{vscode,idea,claude}',
  // A package's record of where it came from leads nowhere.
  '--glob=!*.{dist,egg}-info',
];
// Ignored though they are, these tell a build where its sources lie.
const IN_BUILD_FILES = ['--no-ignore', '--glob={CMakeCache.txt,build.ninja,Makefile}'];
const PRINT_SITE_FOLDERS =
  'import site; print("\\n".join(site.getsitepackages() + [site.getusersitepackages()]))';

/** A loop of links leads nowhere. */
function whereItLeads(path: string): string {
  try {
    return realLocation(path);
  } catch {
    return path;
  }
}

/** Points what would lead from a copy back to the real files at the copy instead. */
export class Redirect {
  /** Ways back that cannot be redirected. */
  private readonly leaks = new Set<string>();
  private readonly mention: RegExp;

  constructor(
    private readonly root: string,
    private readonly copy: string,
  ) {
    this.mention = new RegExp(`${escapeRegExp(root)}(?![\\w.-])`, 'g');
  }

  /** A way that the command could take back to the real files. */
  async findLeak({ text, isCheck }: Command): Promise<string | undefined> {
    if (this.mentionsRoot(text)) return 'the absolute path in the command';
    const [known] = this.leaks;
    if (known || !isCheck) return known;
    const file = (await this.findMention(IN_SOURCES)) ?? (await this.findMention(IN_BUILD_FILES));
    return file && `the absolute path in ${file}`;
  }

  private async findMention(filters: string[]): Promise<string | undefined> {
    const ripgrep = findRipgrep();
    const pattern = `--regexp=${escapeRegExp(this.root)}([^\\w.-]|$)`;
    const args = [
      '--files-with-matches',
      '--hidden',
      ...filters,
      ...NOT_SOURCE_GLOBS,
      pattern,
      '.',
    ];
    let found: string | undefined;
    if (!ripgrep) return undefined;
    await runRipgrep(ripgrep, args, { cwd: this.copy }, (line) => {
      found = line.slice('./'.length);
      return false;
    });
    return found;
  }

  private mentionsRoot(text: string): boolean {
    return text.search(this.mention) !== -1;
  }

  text(text: string): string {
    return text.replace(this.mention, () => this.copy);
  }

  environment(env: Environment): Environment {
    return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, this.text(value)]));
  }

  /** The file's content for the copy, if it must differ. */
  async content(path: string): Promise<string | undefined> {
    if (!NAMES_THE_PROJECT.test(path)) return undefined;
    const text = await readFile(join(this.root, path), 'utf8');
    return !text.includes('\0') && this.mentionsRoot(text) ? this.text(text) : undefined;
  }

  async linkTarget(path: string): Promise<string> {
    const link = join(this.root, path);
    const target = await readlink(link);
    const written = resolve(dirname(link), target);
    if (!isAbsolute(target) && relativeInside(this.root, written) !== undefined) return target;
    const real = whereItLeads(written);
    if (relativeInside(this.root, real) !== undefined) {
      return join(this.copy, relative(this.root, real));
    }
    if (relativeInside(real, this.root) !== undefined) this.leaks.add(`the link ${path}`);
    return written;
  }

  /** An editable install in an environment outside the project is not ours to rewrite. */
  async findOutsideInstalls(): Promise<void> {
    if (!['pyproject.toml', 'setup.py'].some((name) => existsSync(join(this.root, name)))) return;
    const python = process.platform === 'win32' ? 'python' : 'python3';
    const options = { env: childEnvironment(), cwd: dirname(this.copy), timeout: 5000 };
    const printed = await promisify(execFile)(python, ['-c', PRINT_SITE_FOLDERS], options).catch(
      traced('Asking Python for its packages'),
    );
    for (const folder of printed?.stdout.trim().split(/\r?\n/) ?? []) {
      if (relativeInside(this.root, folder) !== undefined) continue;
      for (const name of await readdir(folder).catch(traced(`Listing ${folder}`, []))) {
        const text = NAMES_THE_PROJECT.test(name) ? await readFile(join(folder, name), 'utf8') : '';
        if (this.mentionsRoot(text)) this.leaks.add(`the editable install ${name}`);
      }
    }
  }
}

import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, posix, resolve } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { decode } from '../text/encoding';
import { traced } from '../util/trace';
import { git } from './git';
import { NEVER_SOURCE } from './gitignore';
import { stampAt } from './list-tree';
import { ancestorsOf, below } from './paths';
import { type Repository, repositoryAt } from './repository';

/** The rules that hold inside one folder. */
interface FolderRules {
  isIgnored: boolean;
  ignoresCase: boolean;
  repository?: [folder: string, Repository];
  /** The strongest rules come first. */
  rules: [folder: string, Ignore][];
}

const MAX_REMEMBERED = 8;
const trackedByIndex = new Map<string, { stamp?: string; paths: Promise<Set<string>> }>();

function withFolders(paths: Iterable<string>): Set<string> {
  const all = new Set<string>(['']);
  for (const path of paths) {
    for (let part = path; part !== '.' && !all.has(part); part = posix.dirname(part)) all.add(part);
  }
  return all;
}

/** Returns the tracked files, and the folders that hold them. */
function trackedIn({ top, gitDir }: Repository): Promise<Set<string>> {
  const [stamp, known] = [stampAt(join(gitDir, 'index')), trackedByIndex.get(gitDir)];
  if (known && known.stamp === stamp) return known.paths;
  const paths = git(top, ['ls-files', '-z'])
    .catch(traced('Asking git for its files', ''))
    .then((names) => withFolders(names.split('\0')));
  if (trackedByIndex.size >= MAX_REMEMBERED) trackedByIndex.clear();
  trackedByIndex.set(gitDir, { stamp, paths });
  return paths;
}

async function textOfFirst(files: string[]): Promise<string> {
  const file = files.find(existsSync);
  const bytes = file && (await readFile(file).catch(traced(`Reading ${file}`)));
  return (bytes && decode(bytes)?.text) || '';
}

async function scopeOfRepository(folder: string, repository: Repository): Promise<FolderRules> {
  const { top, commonDir } = repository;
  const asked = ['config', '-z', '--get-regexp', '^core\\.(excludesfile|ignorecase)$'];
  const lines = (await git(top, asked).catch(() => '')).split('\0');
  const setting = (name: string): string | undefined =>
    lines.findLast((line) => line.startsWith(`core.${name}\n`))?.split('\n')[1];
  const ignoresCase = setting('ignorecase') === 'true';
  const users =
    setting('excludesfile')?.replace(/^~(?=\/)/, homedir) ??
    join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', 'ignore');
  const rules = ignore({ ignorecase: ignoresCase, allowRelativePaths: true })
    .add(await textOfFirst([resolve(top, users)]))
    .add(await textOfFirst([join(commonDir, 'info', 'exclude')]));
  return {
    isIgnored: false,
    ignoresCase,
    repository: [folder, repository],
    rules: [[folder, rules]],
  };
}

function matches({ isIgnored, rules }: FolderRules, path: string, isFolder: boolean): boolean {
  if (isIgnored || NEVER_SOURCE.includes(posix.basename(path))) return true;
  for (const [folder, own] of rules) {
    const { ignored, unignored } = own.test(`${below(folder, path)}${isFolder ? '/' : ''}`);
    if (ignored || unignored) return ignored;
  }
  return false;
}

/**
 * What git would ignore in a folder on disk: by each .gitignore, by the repository's and the user's
 * excludes, and never a file that it tracks. Make one for each walk.
 */
export class GitRules {
  private readonly scopes = new Map<string, Promise<FolderRules>>();
  private readonly tracked = new Map<Repository, Promise<Set<string>>>();
  private readonly kept: Set<string>;

  constructor(
    private readonly dir: string,
    /** Each .gitignore is read from the first of these folders that has it. */
    private readonly readFrom: string[] = [dir],
    /** These files count as tracked. */
    kept: Iterable<string> = [],
  ) {
    this.kept = withFolders(kept);
  }

  /** A folder is ignored only if everything in it is. */
  async ignores(path: string, isFolder: boolean): Promise<boolean> {
    if (/(^|\/)\.git(\/|$)/.test(path)) return true;
    if (this.kept.has(path)) return false;
    return matches(await this.scopeAround(path), path, isFolder) && !(await this.tracks(path));
  }

  async tracks(path: string): Promise<boolean> {
    const [folder = '', repository] = (await this.scopeAround(path)).repository ?? [];
    if (!repository) return false;
    const paths = this.tracked.get(repository) ?? trackedIn(repository);
    this.tracked.set(repository, paths);
    return (await paths).has(below(folder, path) ?? '');
  }

  private scopeAround(path: string): Promise<FolderRules> {
    const folder = ancestorsOf(path).at(-1) ?? '';
    const scope = this.scopes.get(folder) ?? this.read(folder);
    this.scopes.set(folder, scope);
    return scope;
  }

  private async read(folder: string): Promise<FolderRules> {
    const repository = repositoryAt(join(this.dir, folder));
    const scope = await (repository ? scopeOfRepository(folder, repository) : this.inherit(folder));
    if (scope.isIgnored) return scope;
    const text = await textOfFirst(this.readFrom.map((dir) => join(dir, folder, '.gitignore')));
    if (!text) return scope;
    const own = ignore({ ignorecase: scope.ignoresCase, allowRelativePaths: true }).add(text);
    return { ...scope, rules: [[folder, own], ...scope.rules] };
  }

  private async inherit(folder: string): Promise<FolderRules> {
    if (folder === '') return { isIgnored: false, ignoresCase: false, rules: [] };
    const outer = await this.scopeAround(folder);
    if (matches(outer, folder, true)) return { ...outer, isIgnored: true };
    // A weaker rule that names this folder must not speak for the files in it.
    const rules = outer.rules.map(([start, own]): [string, Ignore] => {
      const name = `${below(start, folder)}/`;
      if (!own.ignores(name)) return [start, own];
      const options = { ignorecase: outer.ignoresCase, allowRelativePaths: true };
      const exception = `!/${name.replace(/[\\*?[]/g, '\\$&')}`;
      return [start, ignore(options).add(own).add(exception)];
    });
    return { ...outer, rules };
  }
}

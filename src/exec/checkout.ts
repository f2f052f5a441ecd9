import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, dirname, join, relative } from 'node:path';
import { parseToml, valueAt } from '../text/toml';

import { traced } from '../util/trace';
import { realLocation } from '../workspace/disk';
import { git } from '../workspace/git';
import { isWithin, outermost } from '../workspace/paths';
import { type Repository, repositoryOf } from '../workspace/repository';
import { type Root, rootDir } from '../workspace/workspace';

const LISTS_PACKAGES: [file: string, lists: (text: string) => unknown][] = [
  ['package.json', (text) => /"workspaces"\s*:/.test(text)],
  ['pnpm-workspace.yaml', (text) => /^packages:/m.test(text)],
  ['Cargo.toml', (text) => valueAt(parseToml(text), 'workspace')],
  ['pyproject.toml', (text) => valueAt(parseToml(text), 'tool.uv.workspace')],
  ['go.work', (text) => /^use\b/m.test(text)],
];

const MANIFESTS = ['package.json', 'pyproject.toml', 'Cargo.toml', 'go.mod'];

/** A repository of dotfiles, or a stray manifest, does not make a project of all below it. */
function isTooHigh(dir: string): boolean {
  const holds = (folder: string): boolean => isWithin(dir, realLocation(folder));
  return dirname(dir) === dir || holds(homedir()) || holds(tmpdir());
}

async function ownRepository(dir: string): Promise<Repository | undefined> {
  const repository = repositoryOf(dir);
  if (!repository || repository.top === dir) return repository;
  if (isTooHigh(repository.top)) return undefined;
  const ignored = await git(repository.top, ['check-ignore', '--', dir]).catch(() => '');
  return ignored ? undefined : repository;
}

/** Returns a repository and the repositories that it is a submodule of. */
function withSuperprojects(repository: Repository): Repository[] {
  const outer = repositoryOf(dirname(repository.top));
  const isPart = outer && isWithin(join(outer.gitDir, 'modules'), repository.gitDir);
  return isPart && !isTooHigh(outer.top) ? [repository, ...withSuperprojects(outer)] : [repository];
}

function listsPackages(dir: string): boolean {
  return LISTS_PACKAGES.some(
    ([name, lists]) => existsSync(join(dir, name)) && lists(readFileSync(join(dir, name), 'utf8')),
  );
}

function nearestAbove(dir: string, isWanted: (above: string) => boolean): string | undefined {
  const above = dirname(dir);
  if (isTooHigh(above)) return undefined;
  return isWanted(above) ? above : nearestAbove(above, isWanted);
}

function linksIn(dir: string): string[] {
  try {
    return readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
      const path = join(dir, entry.name);
      if (entry.isSymbolicLink()) return existsSync(path) ? realLocation(path) : [];
      return entry.name === 'node_modules' || entry.name.startsWith('@') ? linksIn(path) : [];
    });
  } catch (error) {
    return traced(`Listing ${dir}`, [])(error);
  }
}

/** A repository can hold a link to anywhere, so only a link to a package counts. */
function linkedPackages(dir: string): string[] {
  const isPackage = (target: string): boolean =>
    basename(target) === 'node_modules' || MANIFESTS.some((name) => existsSync(join(target, name)));
  return linksIn(dir).filter((target) => isPackage(target) && !isTooHigh(target));
}

/** All on disk that commands take to be the project: the roots, their monorepos, and git's data. */
export class Checkout {
  /** This is the folder of the first root. */
  readonly dir: string;
  /** The checkout depends on these outside packages through links, as after `npm link`. */
  readonly linked: string[];

  private constructor(
    readonly roots: Root[],
    readonly repositories: Repository[],
    /** These folders hold the whole checkout, and none is inside another. */
    readonly trees: string[],
  ) {
    this.dir = rootDir({ roots });
    const folders = [...new Set([this.dir, ...this.workTrees])];
    this.linked = outermost(folders.flatMap(linkedPackages).filter((dir) => !this.has(dir)));
  }

  static async of(roots: Root[]): Promise<Checkout> {
    const [repositories, folders]: [Repository[], string[]] = [[], []];
    for (const dir of roots.flatMap((root) => root.dir ?? [])) {
      const own = await ownRepository(dir);
      const all = own ? withSuperprojects(own) : [];
      const top = all.at(-1)?.top ?? dir;
      const hasModules = (above: string): boolean =>
        !own && ['package.json', 'node_modules'].every((name) => existsSync(join(above, name)));
      repositories.push(...all);
      folders.push(nearestAbove(top, (above) => listsPackages(above) || hasModules(above)) ?? top);
    }
    const gitFolders = repositories.map(({ commonDir }) => commonDir);
    return new Checkout(roots, repositories, outermost([...folders, ...gitFolders]));
  }

  get gitFolders(): string[] {
    return outermost(this.repositories.map(({ commonDir }) => commonDir));
  }

  /** Lists the trees that hold more than git's data. */
  get workTrees(): string[] {
    return this.trees.filter((tree) => !this.isGitData(tree));
  }

  has(file: string): boolean {
    return this.trees.some((tree) => isWithin(tree, file));
  }

  isGitData(file: string): boolean {
    return this.repositories.some(({ commonDir }) => isWithin(commonDir, file));
  }

  /** Returns a file's path from the first root, with `/`. */
  nameOf(file: string): string {
    const name = relative(this.dir, file);
    return process.platform === 'win32' ? name.replaceAll('\\', '/') : name;
  }
}

import { join } from 'node:path';
import { inSlices } from '../../util/async';
import { Problem } from '../../util/errors';
import { plural } from '../../util/text';
import { isBehindLink } from '../disk';
import { isToolCache } from '../file-kinds';
import { git } from '../git';
import { GitRules } from '../git-rules';
import { NEVER_SOURCE } from '../gitignore';
import { type Listing, listTree, stampAt, statAt } from '../list-tree';
import { ownOutputs } from '../own-outputs';
import { relativeInside } from '../paths';
import { repositoryOf } from '../repository';
import { type FileVersion, type ScannedFolder, versionOf } from './file';

const MAX_WALKED_FILES = 50_000;
const UNTRACKED = [
  ...['ls-files', '-z', '--others', '--exclude-standard'],
  ...NEVER_SOURCE.map((name) => `--exclude=${name}`),
];
const MODIFIED = [
  ...['-c', 'core.trustctime=true', '-c', 'core.checkStat=default', '-c', 'core.fileMode=true'],
  ...['diff-files', '-z', '--name-only', '--relative', '--ignore-submodules=all'],
];
// `git ls-files -v` gives this tag to a file that git has not been told to overlook.
const WATCHED = 'H';

/** What git says of a folder. */
interface GitStatus {
  indexStamp: string | undefined;
  /** Maps each tracked file to its entry in the index. */
  tracked: Map<string, string>;
  /** Git has been told not to report changes to these tracked files. */
  overlooked: string[];
  modified: string[];
  untracked: string[];
}

/**
 * Lists the files in a folder that git does not ignore. While git's index stays the same, it looks
 * again only at the files that git finds changed, which is several times as fast.
 */
export class Scanner {
  private readonly files = new Map<string, FileVersion>();
  /** Submodules, and other repositories inside this one, have scanners of their own. */
  private readonly inner = new Map<string, Scanner>();

  private known: GitStatus | undefined;
  private isTooLarge = false;

  constructor(
    private readonly folder: ScannedFolder,
    /** Redline's own folder may lie in the workspace, and is left out. */
    private readonly home: string,
  ) {}

  /** Gives each file that the last scan found, by its workspace path. */
  *all(): Generator<[string, FileVersion]> {
    for (const [name, file] of this.files) yield [this.folder.prefix + name, file];
    for (const scanner of this.inner.values()) yield* scanner.all();
  }

  /** Returns whether anything has changed since the last scan. */
  async scan(): Promise<boolean> {
    const { known, folder } = this;
    const { dir, prefix } = folder;
    // Should this fail halfway, the next scan starts afresh.
    this.known = undefined;
    const status = await this.status(known);
    const { tracked, overlooked, modified, untracked } = status;
    const earlier =
      tracked === known?.tracked
        ? [...known.modified, ...known.untracked]
        : [...tracked.keys(), ...this.files.keys()];
    const notInGit = new Set([...overlooked, ...modified, ...untracked]);
    const names = new Set([...earlier, ...this.inner.keys(), ...notInGit]);
    // The folder of these files has become a link.
    const gone = new Set(modified.filter((name) => isBehindLink(join(dir, name))));
    const home = `${relativeInside(dir, this.home) ?? '..'}/`;
    const isOwnOutput = ownOutputs();
    const others = new Set(untracked);
    let hasChanged = false;
    await inSlices(names, (name) => {
      const isListed = tracked.has(name) || (others.has(name) && !name.endsWith('.log'));
      const isSource = isListed && !gone.has(name) && !isToolCache(name) && !name.startsWith(home);
      const stats = isSource ? statAt(`${dir}/${name}`) : undefined;

      const [old, file] = [this.files.get(name), isOwnOutput(stats) ? undefined : versionOf(stats)];
      const entry = file && !notInGit.has(name) ? tracked.get(name) : undefined;
      if (file?.stamp !== old?.stamp || entry !== old?.inGit?.entry) {
        hasChanged = true;
        if (file && entry) file.inGit = { folder, entry };
        if (file) this.files.set(name, file);
        else this.files.delete(name);
      }
      if (!stats?.isDirectory()) hasChanged = this.inner.delete(name) || hasChanged;
      else if (!this.inner.has(name)) {
        const inner = { dir: join(dir, name), prefix: `${prefix}${name}/` };
        this.inner.set(name, new Scanner(inner, this.home));
      }
    });
    for (const scanner of this.inner.values()) hasChanged = (await scanner.scan()) || hasChanged;
    this.known = status;
    return hasChanged;
  }

  /** Without git, or in a folder that git ignores, every file counts as untracked. */
  private async status(known: GitStatus | undefined): Promise<GitStatus> {
    const status = await this.askGit(known).catch(() => undefined);
    if (status && status.tracked.size + status.untracked.length > 0) return status;
    const untracked = await this.walk();
    return { indexStamp: undefined, tracked: new Map(), overlooked: [], modified: [], untracked };
  }

  private async walk(): Promise<string[]> {
    const rules = new GitRules(this.folder.dir);
    const listing: Listing = new Map();
    const ignores = async (path: string, isFolder: boolean): Promise<boolean> => {
      if (listing.size > MAX_WALKED_FILES) this.isTooLarge = true;
      return this.isTooLarge || rules.ignores(path, isFolder);
    };
    await listTree(this.folder.dir, { ignores }, '', listing);
    if (!this.isTooLarge) return [...listing.keys()];
    throw new Problem(
      `${this.folder.dir} has over ${plural(MAX_WALKED_FILES, 'file')} and is no git repository, so Redline cannot tell what a check saw. Run git init, or open a smaller folder.`,
    );
  }

  private async askGit(known: GitStatus | undefined): Promise<GitStatus | undefined> {
    const { dir } = this.folder;
    const names = async (args: string[]): Promise<string[]> =>
      (await git(dir, args)).split('\0').flatMap((name) => name.replace(/\/$/, '') || []);
    const repository = repositoryOf(dir);
    if (!repository) return undefined;
    const [modified, untracked] = await Promise.all([names(MODIFIED), names(UNTRACKED)]);
    // The stamp is taken after git has answered, so that a change of the index meanwhile is seen.
    const indexStamp = stampAt(join(repository.gitDir, 'index'));
    if (indexStamp && known?.indexStamp === indexStamp) return { ...known, modified, untracked };

    const [tracked, overlooked] = [new Map<string, string>(), [] as string[]];
    // Each line is: tag, mode, id, stage, a tab, and the name.
    await inSlices(await names(['ls-files', '-z', '-v', '--stage']), (line) => {
      const tab = line.indexOf('\t');
      const name = line.slice(tab + 1);
      // In a submodule that was never checked out, git lists the folder itself.
      if (name === '.') return;
      tracked.set(name, line.slice(2, tab - 2));
      if (!line.startsWith(WATCHED)) overlooked.push(name);
    });
    return { indexStamp, tracked, overlooked, modified, untracked };
  }
}

import { fstatSync, type Stats } from 'node:fs';
import { join, resolve } from 'node:path';
import { inSlices } from '../util/async';
import { Problem } from '../util/errors';
import { plural } from '../util/text';
import { isBehindLink } from '../workspace/disk';
import { isToolCache } from '../workspace/file-kinds';
import { git } from '../workspace/git';
import { GitRules } from '../workspace/git-rules';
import { NEVER_SOURCE } from '../workspace/gitignore';
import { type Listing, listTree, stampOf, statAt } from '../workspace/list-tree';
import { relativeInside } from '../workspace/paths';

export interface SourceFile extends Pick<Stats, 'ino' | 'size' | 'ctimeMs' | 'mode'> {
  stamp: string;
}

/** One folder, or repository inside it, from a moment on. */
export interface Recording {
  dir: string;
  /** What its names follow in the workspace's paths. */
  prefix: string;
  indexFile: string | undefined;
  /** The files whose content git's index does not have. */
  notInGit: Map<string, SourceFile>;
  /** What each file that later updates found changed was before. */
  changed: Map<string, SourceFile | undefined>;
}

const MAX_WALKED_FILES = 50_000;
const UNTRACKED = [
  ...['ls-files', '-z', '--others', '--exclude-standard'],
  ...NEVER_SOURCE.map((name) => `--exclude=${name}`),
];
const MODIFIED = [
  ...['-c', 'core.trustctime=true', '-c', 'core.checkStat=default', '-c', 'core.fileMode=true'],
  ...['diff-files', '-z', '--name-only', '--relative', '--ignore-submodules=all'],
];
// The tag of a tracked file that git has not been told to overlook.
const WATCHED = 'H ';

/** What git says of a folder. */
interface Survey {
  indexStamp: string | undefined;
  tracked: Set<string>;
  /** Tracked files about which git has been told to keep silent. */
  overlooked: string[];
  modified: string[];
  untracked: string[];
}

/** As in `redline run > result.json`. */
function ownOutputs(): Stats[] {
  return [1, 2].flatMap((descriptor) => {
    try {
      return [fstatSync(descriptor)].filter((stats) => stats.isFile());
    } catch {
      // An editor may have none.
      return [];
    }
  });
}

function fileOf(stats: Stats | undefined): SourceFile | undefined {
  if (!stats || stats.isDirectory()) return undefined;
  const { ino, size, ctimeMs, mode } = stats;
  return { stamp: stampOf(stats), ino, size, ctimeMs, mode };
}

export function sourceFileAt(file: string): SourceFile | undefined {
  return fileOf(statAt(file));
}

/**
 * The files in a folder that git does not ignore. While git's index stays the same, only those
 * that git finds changed are looked at again, which is several times as fast.
 */
export class SourceFiles {
  private readonly files = new Map<string, SourceFile>();
  /** Submodules, and other repositories inside this one. */
  private readonly inner = new Map<string, SourceFiles>();
  private indexFile: string | undefined;
  private known: Survey | undefined;
  private isTooLarge = false;
  private recording: Recording | undefined;

  constructor(
    private readonly dir: string,
    /** Redline's own folder, which may lie in the workspace. */
    private readonly home: string,
  ) {}

  *all(prefix: string): Generator<[string, SourceFile]> {
    for (const [name, file] of this.files) yield [prefix + name, file];
    for (const [name, folder] of this.inner) yield* folder.all(`${prefix}${name}/`);
  }

  /** Call it straight after an update. It ends the recording before it. */
  *record(prefix: string): Generator<Recording> {
    const { dir, indexFile, known, files } = this;
    const names = [
      ...(known?.modified ?? []),
      ...(known?.untracked ?? []),
      ...(known?.overlooked ?? []),
    ];
    const notInGit = new Map(
      names.flatMap((name) => {
        const file = files.get(name);
        return file ? [[name, file] as const] : [];
      }),
    );
    this.recording = {
      dir,
      prefix,
      indexFile: known?.indexStamp && indexFile,
      notInGit,
      changed: new Map(),
    };
    yield this.recording;
    for (const [name, folder] of this.inner) yield* folder.record(`${prefix}${name}/`);
  }

  /** Returns whether anything has changed. */
  async update(): Promise<boolean> {
    const { known } = this;
    // Should this fail halfway, the next update starts afresh.
    this.known = undefined;
    const survey = await this.survey(known);
    const { tracked, overlooked, modified, untracked } = survey;
    const earlier =
      tracked === known?.tracked
        ? [...known.modified, ...known.untracked]
        : [...tracked, ...this.files.keys()];
    const names = new Set([
      ...earlier,
      ...this.inner.keys(),
      ...overlooked,
      ...modified,
      ...untracked,
    ]);
    const others = new Set(untracked);
    // Their folder has become a link.
    const gone = new Set(modified.filter((name) => isBehindLink(join(this.dir, name))));

    const home = `${relativeInside(this.dir, this.home) ?? '..'}/`;
    const outputs = ownOutputs();

    let hasChanged = false;
    await inSlices(names, (name) => {
      const isListed = tracked.has(name) || (others.has(name) && !name.endsWith('.log'));
      const isSource = isListed && !gone.has(name) && !isToolCache(name) && !name.startsWith(home);
      const stats = isSource ? statAt(`${this.dir}/${name}`) : undefined;
      const isOutput = outputs.some(({ dev, ino }) => ino === stats?.ino && dev === stats.dev);
      const file = isOutput ? undefined : fileOf(stats);
      const old = this.files.get(name);
      if (file?.stamp !== old?.stamp) {
        hasChanged = true;
        if (!this.recording?.changed.has(name)) this.recording?.changed.set(name, old);
      }
      if (file) this.files.set(name, file);
      else this.files.delete(name);
      if (!stats?.isDirectory()) hasChanged = this.inner.delete(name) || hasChanged;
      else if (!this.inner.has(name))
        this.inner.set(name, new SourceFiles(join(this.dir, name), this.home));
    });
    for (const folder of this.inner.values()) hasChanged = (await folder.update()) || hasChanged;
    this.known = survey;
    return hasChanged;
  }

  /** Without git, or in a folder that it ignores, every file counts as untracked. */
  private async survey(known: Survey | undefined): Promise<Survey> {
    const survey = await this.askGit(known).catch(() => undefined);
    if (survey && survey.tracked.size + survey.untracked.length > 0) return survey;
    const untracked = await this.walk();
    return { indexStamp: undefined, tracked: new Set(), overlooked: [], modified: [], untracked };
  }

  private async walk(): Promise<string[]> {
    const rules = new GitRules(this.dir);
    const listing: Listing = new Map();
    const ignores = async (path: string, isFolder: boolean): Promise<boolean> => {
      if (listing.size > MAX_WALKED_FILES) this.isTooLarge = true;
      return this.isTooLarge || rules.ignores(path, isFolder);
    };
    await listTree(this.dir, { ignores }, '', listing);
    if (!this.isTooLarge) return [...listing.keys()];
    throw new Problem(
      `${this.dir} has over ${plural(MAX_WALKED_FILES, 'file')} and is no git repository, so Redline cannot tell what a check saw. Run git init, or open a smaller folder.`,
    );
  }

  private async askGit(known: Survey | undefined): Promise<Survey> {
    const { dir } = this;
    const names = async (args: string[]): Promise<string[]> =>
      (await git(dir, args)).split('\0').flatMap((name) => name.replace(/\/$/, '') || []);
    this.indexFile ??= resolve(dir, (await git(dir, ['rev-parse', '--git-path', 'index'])).trim());
    const [modified, untracked] = await Promise.all([names(MODIFIED), names(UNTRACKED)]);
    // Taken after git has spoken, so that a change of the index meanwhile is seen.
    const indexStamp = sourceFileAt(this.indexFile)?.stamp;
    if (indexStamp && known?.indexStamp === indexStamp) return { ...known, modified, untracked };

    const tagged = await names(['ls-files', '-z', '-v']);
    const nameOf = (line: string): string => line.slice(WATCHED.length);
    const overlooked = tagged.filter((line) => !line.startsWith(WATCHED)).map(nameOf);
    return { indexStamp, tracked: new Set(tagged.map(nameOf)), overlooked, modified, untracked };
  }
}

import { lstatSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Content } from '../exec/place';
import { sha256 } from '../util/hash';
import { sum } from '../util/lists';
import { traced } from '../util/trace';
import { readState } from '../workspace/disk';
import { isToolCache } from '../workspace/file-kinds';
import { git } from '../workspace/git';
import { ignoreRules, NEVER_SOURCE } from '../workspace/gitignore';
import { type Listing, listTree, stampOf } from '../workspace/list-tree';
import { diskPath, joinPath, pathOf } from '../workspace/paths';
import { contentHash, type FileState, modeOf, type Root } from '../workspace/workspace';

const SMALL = { files: 1000, bytes: 32 * 1024 * 1024 };
const SLICE_MS = 10;
// Two writes this close together can leave the same stamp.
const TICK_MS = 2000;
const EXECUTABLE = ' x';

const LIST_FILES = [
  ...['ls-files', '-z', '--cached', '--others', '--exclude-standard'],
  ...NEVER_SOURCE.map((name) => `--exclude=${name}`),
];

/** A submodule is listed as a folder. Without git, or in a folder that it ignores, we walk. */
async function namesIn(dir: string): Promise<string[]> {
  const listed = await git(dir, LIST_FILES).catch(() => '');
  if (!listed) return [...(await listTree(dir, ignoreRules(dir))).keys()];
  return listed.split('\0').flatMap((name) => name.replace(/\/$/, '') || []);
}

function identityOf(state: FileState, earlier = ''): string {
  const mode = modeOf(state);
  const isExecutable = mode === undefined ? earlier.endsWith(EXECUTABLE) : (mode & 0o100) !== 0;
  return contentHash(state) + (isExecutable && state.kind === 'file' ? EXECUTABLE : '');
}

function statOf(file: string): Stats | undefined {
  try {
    return lstatSync(file, { throwIfNoEntry: false });
  } catch (error) {
    return traced(`Looking at ${file}`)(error);
  }
}

/** Synchronous calls are several times as fast, so they run in slices that block nothing. */
async function inSlices<T>(items: Iterable<T>, work: (item: T) => unknown): Promise<void> {
  let until = performance.now() + SLICE_MS;
  for (const item of items) {
    const pending = work(item);
    if (pending instanceof Promise) await pending;
    if (performance.now() < until) continue;
    await setImmediate();
    until = performance.now() + SLICE_MS;
  }
}

/** The hash that ties a result to content: every source file, with `content` on top. */
export function hashOf(sources: Listing, content: Content): string {
  const lines: string[] = [];
  for (const [path, identity] of sources) {
    if (!content.has(path)) lines.push(`${path}\0${identity}`);
  }
  for (const [path, state] of content) {
    if (state.kind === 'absent' || isToolCache(path)) continue;
    lines.push(`${path}\0${identityOf(state, sources.get(path))}`);
  }
  return sha256(lines.sort().join('\0'));
}

/** The files on disk that git does not ignore, each with an identity that changes when it does. */
export class Sources {
  private readonly hashes = new Map<string, { stamp: string; identity: string }>();

  constructor(private readonly roots: Root[]) {}

  /**
   * A small project is identified by its bytes. In a large one, a file that has not changed `since`
   * goes by its stamp, which may make a result stale needlessly, and never keeps one fresh.
   */
  async read(since: number, alsoIgnored: Iterable<string>): Promise<Listing> {
    const files = new Map<string, Stats>();
    for (const root of this.roots) {
      if (root.dir) await this.look(root.dir, pathOf(this.roots, { root, relative: '' }), files);
    }
    for (const path of alsoIgnored) {
      const stats = statOf(diskPath(this.roots, path) ?? '');
      if (stats && !stats.isDirectory() && !isToolCache(path)) files.set(path, stats);
    }
    const isSmall =
      files.size <= SMALL.files && sum([...files.values()].map(({ size }) => size)) <= SMALL.bytes;
    const listing: Listing = new Map();
    await inSlices(files, ([path, stats]) =>
      isSmall || stats.ctimeMs >= since
        ? this.identify(path, stats).then((identity) => listing.set(path, identity))
        : listing.set(path, stampOf(stats) + (stats.mode & 0o100 ? EXECUTABLE : '')),
    );
    return listing;
  }

  private async look(dir: string, folder: string, files: Map<string, Stats>): Promise<void> {
    await inSlices(await namesIn(dir), (name) => {
      const stats = isToolCache(name) ? undefined : statOf(`${dir}/${name}`);
      if (stats?.isDirectory()) return this.look(join(dir, name), joinPath(folder, name), files);
      return stats && files.set(joinPath(folder, name), stats);
    });
  }

  private async identify(path: string, stats: Stats): Promise<string> {
    const stamp = stampOf(stats);
    const known = this.hashes.get(path);
    if (known?.stamp === stamp) return known.identity;
    // A file that is too large, or cannot be read, goes by its stamp.
    const identity = await readState(diskPath(this.roots, path) ?? '', path).then(
      identityOf,
      () => stamp,
    );
    if (Date.now() - stats.ctimeMs > TICK_MS) this.hashes.set(path, { stamp, identity });
    return identity;
  }
}

import type { Content } from '../exec/place';
import { inSlices, Serial } from '../util/async';
import { sha256 } from '../util/hash';
import { sum } from '../util/lists';
import { readState, realLocation } from '../workspace/disk';
import { isToolCache } from '../workspace/file-kinds';
import type { Listing } from '../workspace/list-tree';
import { diskPath, pathOf } from '../workspace/paths';
import { contentHash, type FileState, modeOf, type Root } from '../workspace/workspace';
import { type Recording, type SourceFile, SourceFiles, sourceFileAt } from './source-files';

const SMALL = { files: 1000, bytes: 32 * 1024 * 1024 };
// Two writes this close together can leave the same stamp.
const TICK_MS = 2000;
const EXECUTABLE = ' x';

function identityOf(state: FileState, earlier = ''): string {
  const mode = modeOf(state);
  const isExecutable = mode === undefined ? earlier.endsWith(EXECUTABLE) : (mode & 0o100) !== 0;
  return contentHash(state) + (isExecutable && state.kind === 'file' ? EXECUTABLE : '');
}

// Hashing a large project's list takes a tenth of a second, and the same is asked several times.
const lastHashes = new WeakMap<Listing, { onTop: string; hash: string }>();

/** The hash that ties a result to content: every source file, with `content` on top. */
export function hashOf(sources: Listing, content: Content): string {
  const lines = [...content].flatMap(([path, state]) =>
    state.kind === 'absent' || isToolCache(path)
      ? []
      : `${path}\0${identityOf(state, sources.get(path))}`,
  );
  const onTop = JSON.stringify([[...content.keys()].sort(), lines.sort()]);
  const last = lastHashes.get(sources);
  if (last?.onTop === onTop) return last.hash;
  for (const [path, identity] of sources) {
    if (!content.has(path)) lines.push(`${path}\0${identity}`);
  }
  const hash = sha256(lines.sort().join('\0'));
  lastHashes.set(sources, { onTop, hash });
  return hash;
}

/** The workspace's source files, each with an identity that changes when it does. */
export class Sources {
  private readonly folders: [prefix: string, files: SourceFiles][];
  private readonly hashes = new Map<string, { stamp: string; identity: string }>();
  private readonly serial = new Serial();
  /** It still holds if no file has another stamp. */
  private last: { listing: Listing; ignored: string } | undefined;

  constructor(
    private readonly roots: Root[],
    home: string,
  ) {
    this.folders = roots.flatMap((root) => {
      const name = pathOf(roots, { root, relative: '' });
      return root.dir ? [[name && `${name}/`, new SourceFiles(root.dir, realLocation(home))]] : [];
    });
  }

  /**
   * A small project is identified by its bytes. In a large one, a file that has not changed `since`
   * goes by its stamp, which may make a result stale needlessly, and never keeps one fresh.
   */
  read(since: number, alsoIgnored: string[]): Promise<Listing> {
    return this.serial.run(async () => {
      let { last } = this;
      this.last = undefined;
      for (const [, folder] of this.folders) if (await folder.update()) last = undefined;
      const others = alsoIgnored.flatMap((path): [string, SourceFile][] => {
        const file = sourceFileAt(diskPath(this.roots, path) ?? '');
        return file && !isToolCache(path) ? [[path, file]] : [];
      });
      const ignored = JSON.stringify(others);
      if (last?.ignored === ignored) {
        this.last = last;
        return last.listing;
      }

      const files = new Map(others);
      for (const [prefix, folder] of this.folders)
        await inSlices(folder.all(prefix), ([path, file]) => files.set(path, file));
      const startedAt = Date.now();
      const listing = await this.identifyAll(files, since);
      const isSettled = [...files.values()].every(({ ctimeMs }) => startedAt - ctimeMs > TICK_MS);
      if (isSettled) this.last = { listing, ignored };
      return listing;
    });
  }

  /** Looks at the files again, without reading any. */
  update(): Promise<void> {
    return this.serial.run(async () => {
      const { last } = this;
      this.last = undefined;
      let hasChanged = false;
      for (const [, folder] of this.folders) hasChanged = (await folder.update()) || hasChanged;
      if (!hasChanged) this.last = last;
    });
  }

  /** From now on, these note what each update finds changed. */
  async record(): Promise<Recording[]> {
    await this.update();
    return this.folders.flatMap(([prefix, folder]) => [...folder.record(prefix)]);
  }

  private async identifyAll(files: Map<string, SourceFile>, since: number): Promise<Listing> {
    const isSmall =
      files.size <= SMALL.files && sum([...files.values()].map(({ size }) => size)) <= SMALL.bytes;
    const listing: Listing = new Map();
    await inSlices(files, ([path, file]) =>
      isSmall || file.ctimeMs >= since
        ? this.identify(path, file).then((identity) => listing.set(path, identity))
        : listing.set(path, file.mode & 0o100 ? file.stamp + EXECUTABLE : file.stamp),
    );
    return listing;
  }

  private async identify(path: string, { stamp, ctimeMs }: SourceFile): Promise<string> {
    const known = this.hashes.get(path);
    if (known?.stamp === stamp) return known.identity;
    const isSettled = Date.now() - ctimeMs > TICK_MS;
    // A file that is too large, or cannot be read, goes by its stamp.
    const identity = await readState(diskPath(this.roots, path) ?? '', path).then(
      identityOf,
      () => stamp,
    );
    if (isSettled) this.hashes.set(path, { stamp, identity });
    return identity;
  }
}

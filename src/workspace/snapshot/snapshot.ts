import { join } from 'node:path';
import { sha256 } from '../../util/hash';
import { traced } from '../../util/trace';
import { BlobStore } from '../blobs';
import { readState } from '../disk';
import { isToolCache } from '../file-kinds';
import { differing, type Listing } from '../list-tree';
import { ancestorsOf, diskPath, joinPath } from '../paths';
import { contentHash, type FileState, modeOf, type Root } from '../workspace';
import type { FileVersion, ScannedFolder } from './file';
import { readFromGit } from './from-git';

const MAX_COPIES = { files: 5000, bytes: 100 * 1024 * 1024 };
export const EXECUTABLE = ' x';

/** Stands for a file's content and whether it can be run. Without a mode, the `earlier` one holds. */
export function identityOf(state: FileState, earlier = ''): string {
  const mode = modeOf(state);
  const isExecutable = mode === undefined ? earlier.endsWith(EXECUTABLE) : (mode & 0o100) !== 0;
  return contentHash(state) + (isExecutable && state.kind === 'file' ? EXECUTABLE : '');
}

/** The project's content at one moment. It can be hashed, compared with a later one, and read. */
export class Snapshot {
  /** Hashing a large project takes a tenth of a second, and the same hash is asked for many times. */
  private lastHash: { onTop: string; hash: string } | undefined;

  constructor(
    readonly roots: Root[],
    /** This is Redline's own folder, which holds the copies. */
    private readonly home: string,
    readonly files: ReadonlyMap<string, FileVersion>,
    private readonly identities: Listing,
    /** This text stands for the installed dependencies. */
    readonly installed = '',
  ) {}

  has(path: string): boolean {
    return this.files.has(path);
  }

  /** Ties a result to content. It covers every file and install, with `content` laid on top. */
  hash(content: ReadonlyMap<string, FileState> = new Map()): string {
    const lines = [...content].flatMap(([path, state]) =>
      state.kind === 'absent' || isToolCache(path)
        ? []
        : `${path}\0${identityOf(state, this.identities.get(path))}`,
    );
    const onTop = JSON.stringify([[...content.keys()].sort(), lines.sort()]);
    if (this.lastHash?.onTop === onTop) return this.lastHash.hash;
    for (const [path, identity] of this.identities) {
      if (!content.has(path)) lines.push(`${path}\0${identity}`);
    }
    this.lastHash = { onTop, hash: sha256(lines.sort().join('\0') + this.installed) };
    return this.lastHash.hash;
  }

  /** Names the files whose content differs in the later snapshot. */
  diff(later: Snapshot): string[] {
    return later === this ? [] : differing(this.identities, later.identities);
  }

  /** Names the files that were written at all, even with the same content. */
  touchedIn(later: Snapshot): string[] {
    const paths: string[] = [];
    if (later === this) return paths;
    for (const [path, { stamp }] of this.files)
      if (later.files.get(path)?.stamp !== stamp) paths.push(path);
    for (const path of later.files.keys()) if (!this.has(path)) paths.push(path);
    return paths;
  }

  /**
   * Copies what git does not hold, so that `read` can give it back. Call this before the files
   * change.
   */
  async keep(): Promise<void> {
    const { copies } = this;
    const left = { ...MAX_COPIES };
    for (const [path, file] of this.files) {
      // The quota may have removed an earlier copy, or something may have damaged it.
      const isKept =
        file.inGit || (file.copy && file.copy.stamp === copies.stampOf(file.copy.state));
      if (isKept || left.files === 0 || file.size > left.bytes) continue;
      left.files--;
      left.bytes -= file.size;
      const state = await readState(diskPath(this.roots, path) ?? '', path).catch(
        traced(`Copying ${path}`),
      );
      const stored = state && (await copies.put(state));
      if (stored) file.copy = { state: stored, stamp: copies.stampOf(stored) };
    }
  }

  /** Gives what these files held. A file that was not there, or was not kept, is left out. */
  async read(paths: string[]): Promise<Map<string, FileState>> {
    const states = new Map<string, FileState>();
    const inGit = new Map<ScannedFolder, Map<string, FileVersion>>();
    const wanted = new Set(paths);
    // Git needs the attributes as they were then, to apply the same filters.
    const attributes = new Set(
      paths.flatMap((path) =>
        ['', ...ancestorsOf(path)].map((folder) => joinPath(folder, '.gitattributes')),
      ),
    );
    for (const path of new Set([...paths, ...attributes])) {
      const file = this.files.get(path);
      if (file?.inGit) {
        const { folder } = file.inGit;
        inGit.set(folder, (inGit.get(folder) ?? new Map()).set(path, file));
      } else if (file?.copy && wanted.has(path)) {
        const state = await this.copies.get(file.copy.state, path).catch(traced('Reading a copy'));
        if (state) states.set(path, state);
      }
    }
    for (const [folder, files] of inGit) {
      for (const [path, state] of await readFromGit(folder, files, join(this.home, 'from-git')))
        if (wanted.has(path)) states.set(path, state);
    }
    return states;
  }

  private get copies(): BlobStore {
    return new BlobStore(join(this.home, 'originals'));
  }
}

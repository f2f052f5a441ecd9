import pLimit from 'p-limit';
import { inSlices } from '../../util/async';
import { sum } from '../../util/lists';
import { readState, realLocation } from '../disk';
import { isToolCache } from '../file-kinds';
import { type Listing, statAt, TICK_MS } from '../list-tree';
import { diskPath, pathOf } from '../paths';
import type { Root } from '../workspace';
import { type FileVersion, versionOf } from './file';
import { installedIn, projectFolders } from './installs';
import { Scanner } from './scanner';
import { EXECUTABLE, identityOf, Snapshot } from './snapshot';

const SMALL_PROJECT = { files: 1000, bytes: 32 * 1024 * 1024 };

export interface SnapshotScope {
  /** In a large project, only the files that have changed since this time are hashed. */
  since(): number;
  /** These paths count even if git ignores them. */
  also(): Iterable<string>;
}

/**
 * Takes snapshots of one workspace. A small project is identified by its bytes. In a large one, an
 * old file goes by its stamp, which may make a result stale needlessly but never keeps one fresh.
 */
export class Snapshots {
  /** This snapshot was taken last. */
  latest: Snapshot | undefined;
  private readonly scanners: Scanner[];
  /** Holds the last version of each file that was asked for by name. */
  private readonly named = new Map<string, FileVersion>();
  private readonly serial = pLimit(1);
  /** This snapshot still holds if no file has a new stamp. */
  private last: { snapshot: Snapshot; others: string; projects: string[] } | undefined;

  constructor(
    private readonly roots: Root[],
    private readonly home: string,
    private readonly scope: SnapshotScope,
  ) {
    this.scanners = roots.flatMap((root) => {
      const name = pathOf(roots, { root, relative: '' });
      return root.dir
        ? new Scanner({ dir: root.dir, prefix: name && `${name}/` }, realLocation(home))
        : [];
    });
  }

  /** Covers every file that git does not ignore. */
  take(): Promise<Snapshot> {
    return this.serial(async () => {
      let { last } = this;
      this.last = undefined;
      for (const scanner of this.scanners) if (await scanner.scan()) last = undefined;
      const files = this.versionsOf([...this.scope.also()].filter((path) => !isToolCache(path)));
      const others = JSON.stringify([...files].map(([path, { stamp }]) => [path, stamp]));
      if (last?.others === others && last.snapshot.installed === installedIn(last.projects)) {
        this.last = last;
        return last.snapshot;
      }
      for (const scanner of this.scanners)
        await inSlices(scanner.all(), ([path, file]) => files.set(path, file));
      const startedAt = Date.now();
      const projects = projectFolders(this.roots, files.keys());
      const identities = await this.identifyAll(files);
      const snapshot = new Snapshot(
        this.roots,
        this.home,
        files,
        identities,
        installedIn(projects),
      );
      const isSettled = [...files.values()].every(({ ctimeMs }) => startedAt - ctimeMs > TICK_MS);
      this.latest = snapshot;
      if (isSettled) this.last = { snapshot, others, projects };
      return snapshot;
    });
  }

  /** Covers only these paths, by their stamps. It suits files that are no sources, such as `.env`. */
  of(paths: string[]): Snapshot {
    const files = this.versionsOf(paths);
    return new Snapshot(
      this.roots,
      this.home,
      files,
      new Map([...files].map(([path, { stamp }]) => [path, stamp])),
    );
  }

  private versionsOf(paths: string[]): Map<string, FileVersion> {
    const files = new Map<string, FileVersion>();
    for (const path of paths) {
      const [known, now] = [
        this.named.get(path),
        versionOf(statAt(diskPath(this.roots, path) ?? '')),
      ];
      if (!now) continue;
      const file = known?.stamp === now.stamp ? known : now;
      this.named.set(path, file);
      files.set(path, file);
    }
    return files;
  }

  private async identifyAll(files: Map<string, FileVersion>): Promise<Listing> {
    const since = this.scope.since() - TICK_MS;
    const isSmall =
      files.size <= SMALL_PROJECT.files &&
      sum([...files.values()].map(({ size }) => size)) <= SMALL_PROJECT.bytes;
    const identities: Listing = new Map();
    await inSlices(files, ([path, file]) =>
      isSmall || file.ctimeMs >= since
        ? this.identify(path, file).then((identity) => identities.set(path, identity))
        : identities.set(path, file.mode & 0o100 ? file.stamp + EXECUTABLE : file.stamp),
    );
    return identities;
  }

  private async identify(path: string, file: FileVersion): Promise<string> {
    if (file.identity) return file.identity;
    const isSettled = Date.now() - file.ctimeMs > TICK_MS;
    // A file that is too large, or cannot be read, goes by its stamp.
    const identity = await readState(diskPath(this.roots, path) ?? '', path).then(
      identityOf,
      () => file.stamp,
    );
    if (isSettled) file.identity = identity;
    return identity;
  }
}

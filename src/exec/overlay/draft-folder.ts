import { link, mkdir, readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { scrubbedEnvironment } from '../../util/environment';
import { removeTree } from '../../util/remove-tree';
import { runProgram } from '../../util/run-program';
import { traced } from '../../util/trace';
import { isBehindLink, readState, writeState } from '../../workspace/disk';
import { listTree } from '../../workspace/list-tree';
import { allInside, ancestorsOf, joinPath } from '../../workspace/paths';
import { fingerprint } from '../../workspace/workspace';
import { type Layer, stampAsNew } from '../layer';
import type { Content } from '../place';

const WHITEOUT = 'whiteout';

/** Maps each path to its file's fingerprint, or to `WHITEOUT`. */
type Fingerprints = Map<string, string>;

/** Whether every entry stays, as a file or as a whiteout. */
function canGrowInto(written: Fingerprints, wanted: Fingerprints): boolean {
  return [...written].every(
    ([path, key]) => wanted.has(path) && (key === WHITEOUT) === (wanted.get(path) === WHITEOUT),
  );
}

/** An overlay reads a device of number 0 as a deletion. Node cannot make one, but can link to one. */
async function markDeleted(files: string[]): Promise<void> {
  const make = (file: string): Promise<unknown> =>
    runProgram(['/bin/sh', '-c', 'mknod "$0" c 0 0', file], {
      env: scrubbedEnvironment(false),
    });
  let made: string | undefined;
  for (const file of files) {
    const isLinked =
      made !== undefined &&
      (await link(made, file).then(
        () => true,
        () => false,
      ));
    if (isLinked) continue;
    await make(file);
    made = file;
  }
}

/** A layer written out in the form that an overlay mounts. */
export class DraftFolder {
  private written: Fingerprints | undefined;
  /** Every path that has been drafted here, since output may have been built from it. */
  private everDrafted: Set<string> | undefined;

  constructor(
    readonly folder: string,
    private readonly root: string,
  ) {}

  /** Unless all are renewed, unchanged files keep their times, and so cause no rebuild. */
  async sync(layer: Layer, { renewsAll }: { renewsAll: boolean }): Promise<void> {
    const files = await this.withWithdrawn(layer);
    const wanted = await this.entriesFor(files, allInside(this.root, layer.hidden));
    const kept = this.written && canGrowInto(this.written, wanted) ? this.written : undefined;
    // Should this fail halfway, the next sync starts afresh.
    this.written = undefined;
    if (!kept) await removeTree(this.folder);
    await mkdir(this.folder, { recursive: true });

    const whiteouts: string[] = [];
    for (const [path, key] of wanted) {
      const [file, state] = [join(this.folder, path), files.get(path)];
      const isNew = kept?.get(path) !== key;
      if (isNew) await mkdir(dirname(file), { recursive: true });
      if (key === WHITEOUT || !state) {
        if (isNew) whiteouts.push(file);
        continue;
      }
      if (isNew) await removeTree(file).then(() => writeState(file, state));
      if (isNew || renewsAll) await stampAsNew(file, join(this.root, path));
    }
    await markDeleted(whiteouts);
    this.written = wanted;
  }

  /** Call this when no build output is left. */
  forgetWithdrawn(): void {
    this.everDrafted = new Set();
  }

  /** A file that has left the draft is written anew, since the real one is older than the output. */
  private async withWithdrawn(layer: Layer): Promise<Content> {
    const files = layer.filesIn(this.root);
    this.everDrafted ??= new Set((await listTree(this.folder)).keys());
    const all = new Map(files);
    for (const path of files.keys()) this.everDrafted.add(path);
    for (const path of this.everDrafted) {
      const file = join(this.root, path);
      if (files.has(path) || layer.hides(file) || isBehindLink(file)) continue;
      const state = await readState(file, path).catch(traced(`Reading ${path}`));
      if (state?.kind === 'file') all.set(path, state);
    }
    return all;
  }

  /** Nothing is written below a deleted folder, or below a file that replaces a folder. */
  private async entriesFor(files: Content, hidden: string[]): Promise<Fingerprints> {
    const all: Fingerprints = new Map();
    for (const path of [...hidden, ...(await this.deletedPaths(files))]) all.set(path, WHITEOUT);
    for (const [path, state] of files) {
      if (state.kind !== 'absent') all.set(path, fingerprint(state));
    }
    const isCovered = (path: string): boolean => ancestorsOf(path).some((above) => all.has(above));
    return new Map([...all].filter(([path]) => !isCovered(path)));
  }

  /**
   * Returns the deleted files, and the folders that accepting the draft would leave empty and so
   * remove.
   */
  private async deletedPaths(files: Content): Promise<Set<string>> {
    const paths = [...files.keys()];
    const inUse = new Set(
      paths
        .filter((path) => files.get(path)?.kind !== 'absent')
        .flatMap((path) => [path, ...ancestorsOf(path)]),
    );
    const deleted = new Set(paths.filter((path) => !inUse.has(path)));
    const deepestFirst = [...new Set([...deleted].flatMap(ancestorsOf))].sort(
      (a, b) => b.length - a.length,
    );
    for (const folder of deepestFirst.filter((candidate) => !inUse.has(candidate))) {
      const names = await readdir(join(this.root, folder)).catch(() => []);
      if (names.every((name) => deleted.has(joinPath(folder, name)))) deleted.add(folder);
    }
    return deleted;
  }
}

import { execFile } from 'node:child_process';
import { mkdir, readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { scrubbedEnvironment } from '../shell/environment';
import { removeTree } from '../util/remove-tree';
import { writeState } from '../workspace/disk';
import { ancestorsOf, joinPath } from '../workspace/paths';
import { fingerprint, type Layer } from './stage';

const MARK_DELETED = 'for file; do mknod "$file" c 0 0 || exit; done';
const FILES_PER_CALL = 500;
const WHITEOUT = 'whiteout';

/** For each path, its file's fingerprint or `WHITEOUT`. */
type Entries = Map<string, string>;

/** Whether every entry stays, as a file or as a whiteout. */
function canGrowInto(written: Entries, wanted: Entries): boolean {
  return [...written].every(
    ([path, key]) => wanted.has(path) && (key === WHITEOUT) === (wanted.get(path) === WHITEOUT),
  );
}

/** An overlay reads a device of number 0 as a deletion, and Node cannot make one. */
async function markDeleted(files: string[]): Promise<void> {
  for (let start = 0; start < files.length; start += FILES_PER_CALL) {
    const args = ['-c', MARK_DELETED, 'redline', ...files.slice(start, start + FILES_PER_CALL)];
    await promisify(execFile)('/bin/sh', args, { env: scrubbedEnvironment(false) });
  }
}

/** A layer written out in the form that an overlay mounts. */
export class LayerFolder {
  private written: Entries | undefined;

  constructor(
    readonly folder: string,
    private readonly root: string,
  ) {}

  /** Unchanged files keep their times, so that build tools see only what is new. */
  async sync(layer: Layer): Promise<void> {
    const wanted = await this.entriesFor(layer);
    const kept = this.written && canGrowInto(this.written, wanted) ? this.written : undefined;
    // Should this fail halfway, the next sync starts afresh.
    this.written = undefined;
    if (!kept) await removeTree(this.folder);
    await mkdir(this.folder, { recursive: true });

    const whiteouts: string[] = [];
    for (const [path, key] of wanted) {
      if (kept?.get(path) === key) continue;
      const [file, state] = [join(this.folder, path), layer.get(path)];
      await mkdir(dirname(file), { recursive: true });
      if (key === WHITEOUT || !state) whiteouts.push(file);
      else await removeTree(file).then(() => writeState(file, state));
    }
    await markDeleted(whiteouts);
    this.written = wanted;
  }

  /** Nothing is written below a deleted folder, or below a file that replaces a folder. */
  private async entriesFor(layer: Layer): Promise<Entries> {
    const all: Entries = new Map();
    for (const path of await this.deletedPaths(layer)) all.set(path, WHITEOUT);
    for (const [path, state] of layer) {
      if (state.kind !== 'absent') all.set(path, fingerprint(state));
    }
    const isCovered = (path: string): boolean => ancestorsOf(path).some((above) => all.has(above));
    return new Map([...all].filter(([path]) => !isCovered(path)));
  }

  /** Deleted files, and the folders that accepting the draft would leave empty and so remove. */
  private async deletedPaths(layer: Layer): Promise<Set<string>> {
    const paths = [...layer.keys()];
    const inUse = new Set(
      paths
        .filter((path) => layer.get(path)?.kind !== 'absent')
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

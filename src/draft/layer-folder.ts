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

/** A layer written out in the form that an overlay mounts. */
export class LayerFolder {
  private written: Map<string, string> | undefined;

  constructor(
    readonly folder: string,
    private readonly root: string,
  ) {}

  /** Unchanged files keep their times, so that build tools see only what is new. */
  async sync(layer: Layer): Promise<void> {
    const deleted = await this.deletedPaths(layer);
    const isCovered = (path: string): boolean =>
      ancestorsOf(path).some(
        (folder) => deleted.has(folder) || (layer.get(folder)?.kind ?? 'absent') !== 'absent',
      );
    const wanted = new Map<string, string>();
    for (const path of deleted) if (!isCovered(path)) wanted.set(path, 'absent');
    for (const [path, state] of layer)
      if (state.kind !== 'absent' && !isCovered(path)) wanted.set(path, fingerprint(state));

    let written = this.written;
    this.written = undefined;
    if (
      !written ||
      [...written].some(
        ([path, key]) =>
          !wanted.has(path) || (key === 'absent') !== (wanted.get(path) === 'absent'),
      )
    ) {
      await removeTree(this.folder);
      written = new Map();
    }
    await mkdir(this.folder, { recursive: true });
    const whiteouts: string[] = [];
    for (const [path, key] of wanted) {
      if (written.get(path) === key) continue;
      const [file, state] = [join(this.folder, path), layer.get(path)];
      await mkdir(dirname(file), { recursive: true });
      if (key === 'absent' || !state) whiteouts.push(file);
      else await removeTree(file).then(() => writeState(file, state));
    }
    while (whiteouts.length > 0) {
      const args = ['-c', MARK_DELETED, 'redline', ...whiteouts.splice(0, FILES_PER_CALL)];
      await promisify(execFile)('/bin/sh', args, { env: scrubbedEnvironment(false) });
    }
    this.written = wanted;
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

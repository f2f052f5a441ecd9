import { readdirSync } from 'node:fs';
import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../../util/errors';
import { traced } from '../../util/trace';
import { isBehindLink, readState } from '../disk';
import { statAt } from '../list-tree';
import { ancestorsOf, diskPath, locate, pathOf } from '../paths';
import { ABSENT, type Change, type FileState, type Root, sameState } from '../workspace';
import type { Snapshot } from './snapshot';

// File times come from a coarser clock than `Date.now()`.
const CLOCK_LAG_MS = 4;

export interface ObservedChanges {
  changes: Change[];
  /** These files changed, but are too large, or no copy of them was kept. */
  uncovered: string[];
}

async function stateNow(file: string, path: string): Promise<FileState | undefined> {
  const isGone = isBehindLink(file) || (await lstat(file).catch(ifMissing))?.isDirectory();
  return isGone ? ABSENT : readState(file, path).catch(traced(`Reading ${path}`));
}

function isNew(file: string, since: number): boolean {
  const stats = statAt(file);
  return !stats || (stats.birthtimeMs || stats.mtimeMs) > since - CLOCK_LAG_MS;
}

export function wasWrittenSince(file: string, since: number): boolean {
  return (statAt(file)?.ctimeMs ?? 0) > since - CLOCK_LAG_MS;
}

/** Finds the older folder that a new file lies in or below, if that folder was empty. */
function emptyFolderAbove(roots: Root[], path: string, since: number): string | undefined {
  const { root, relative } = locate(roots, path);
  const dir = root.dir ?? '';
  const folder = ancestorsOf(relative).findLast((above) => !isNew(join(dir, above), since));
  const wasEmpty =
    folder && readdirSync(join(dir, folder)).every((own) => isNew(join(dir, folder, own), since));
  return wasEmpty ? pathOf(roots, { root, relative: folder }) : undefined;
}

/** Compares these paths in a snapshot with the disk as it is now. `since` is when the snapshot was taken. */
export async function changesSince(
  before: Snapshot,
  paths: string[],
  since: number,
): Promise<ObservedChanges> {
  const earlier = await before.read(paths);
  const restorable = new Set([...earlier.keys()].map((path) => before.files.get(path)?.ino));
  // An older file was ignored or hidden until now, and removing it would lose it.
  const mayRemove = (file: string): boolean =>
    restorable.has(statAt(file)?.ino) || isNew(file, since);
  const observed: ObservedChanges = { changes: [], uncovered: [] };
  for (const path of paths) {
    const [file, existed] = [diskPath(before.roots, path) ?? '', before.has(path)];
    const base = existed ? earlier.get(path) : mayRemove(file) && ABSENT;
    const next = await stateNow(file, path);
    if (!base || !next) observed.uncovered.push(path);
    else if (!sameState(base, next)) {
      const emptyFolder = existed ? undefined : emptyFolderAbove(before.roots, path, since);
      observed.changes.push({ path, base, next, emptyFolder });
    }
  }
  return observed;
}

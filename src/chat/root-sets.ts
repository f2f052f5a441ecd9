import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { ifMissing } from '../util/errors';
import { uniqueBy } from '../util/lists';
import { readStored, writeWhole } from '../util/stored';
import { traced } from '../util/trace';
import type { Root } from '../workspace/workspace';
import { keyOfRoot, workspaceFolder } from './store';

const RECORD = 'roots.json';
const RootKeys = z.object({ version: z.literal(1), roots: z.array(z.string()) });

/**
 * Records the roots, since a workspace's folder is named by a hash and could not otherwise be found
 * from other sets of roots.
 */
export async function recordRoots(home: string, roots: Root[]): Promise<void> {
  const file = join(workspaceFolder(home, roots), RECORD);
  if (roots.length < 2 || existsSync(file)) return;
  await writeWhole(file, JSON.stringify({ version: 1, roots: roots.map(keyOfRoot) }));
}

/** The other sets of these roots, or orders of them, for which something is stored. */
export async function earlierRootSets<R extends Root>(home: string, roots: R[]): Promise<R[][]> {
  if (roots.length < 2) return [];
  // Two kinds of set need no record: a root alone, and the roots before one was added.
  const sets = roots.flatMap((root, index) => [[root], roots.slice(0, index + 1)]);
  for (const name of (await readdir(join(home, 'workspaces')).catch(ifMissing)) ?? []) {
    const file = join(home, 'workspaces', name, RECORD);
    const keys = (await readStored(file, RootKeys).catch(traced('Reading roots')))?.roots ?? [];
    const set = keys.flatMap((key) => roots.find((root) => keyOfRoot(root) === key) ?? []);
    if (set.length > 0 && set.length === keys.length) sets.push(set);
  }
  const folderOf = (set: R[]): string => workspaceFolder(home, set);
  return uniqueBy(sets, folderOf).filter(
    (set) => folderOf(set) !== folderOf(roots) && existsSync(folderOf(set)),
  );
}

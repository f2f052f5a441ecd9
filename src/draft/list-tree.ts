import * as fs from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../util/errors';
import type { GitIgnore } from '../workspace/gitignore';
import { joinPath } from '../workspace/paths';

/** For each file and link, a key that changes when it does. */
export type Listing = Map<string, string>;

export async function listTree(
  dir: string,
  ignore?: GitIgnore,
  folder = '',
  listing: Listing = new Map(),
): Promise<Listing> {
  const entries = await fs.readdir(join(dir, folder), { withFileTypes: true }).catch(() => []);
  const folders: string[] = [];
  const visits = entries.map(async (entry) => {
    const path = joinPath(folder, entry.name);
    if (await ignore?.ignores(path, entry.isDirectory())) return;
    if (entry.isDirectory()) folders.push(path);
    if (!entry.isFile() && !entry.isSymbolicLink()) return;
    const stats = await fs.lstat(join(dir, path)).catch(ifMissing);
    if (stats) listing.set(path, `${stats.ino} ${stats.size} ${stats.ctimeMs} ${stats.mode}`);
  });
  await Promise.all(visits);
  for (const inner of folders) await listTree(dir, ignore, inner, listing);
  return listing;
}

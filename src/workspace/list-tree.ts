import { type Dirent, lstatSync, readdirSync, type Stats } from 'node:fs';
import * as fs from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode, ifMissing } from '../util/errors';
import { traced } from '../util/trace';
import type { GitIgnore } from './gitignore';
import { joinPath } from './paths';

/** Maps each path to a stamp that changes when its file does. */
export type Listing = Map<string, string>;

export const EMPTY_FOLDER = 'empty folder';
/** File times lag the clock by up to this much on some disks, so two writes can leave the same stamp. */
export const TICK_MS = 2000;

export function stampOf({ ino, size, ctimeMs, mode }: Stats): string {
  return `${ino} ${size} ${ctimeMs} ${mode}`;
}

/** Returns undefined if nothing is at the path, or the path cannot be reached. */
export function statAt(file: string): Stats | undefined {
  try {
    return lstatSync(file, { throwIfNoEntry: false });
  } catch (error) {
    return traced(`Looking at ${file}`)(error);
  }
}

/** A file, or a folder that cannot be read, has no names in it. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    return hasCode(error, 'ENOENT', 'ENOTDIR') ? [] : traced(`Listing ${folder}`, [])(error);
  }
}

/** A folder that cannot be read has no entries. */
export function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    return traced(`Listing ${folder}`, [])(error);
  }
}

export function stampAt(file: string): string | undefined {
  const stats = statAt(file);
  return stats && stampOf(stats);
}

export function differing(a: Listing, b: Listing): string[] {
  return [...new Set([...a.keys(), ...b.keys()])].filter((path) => a.get(path) !== b.get(path));
}

/**
 * Lists the files and links that git would see or, without ignore rules, everything that is there.
 */
export async function listTree(
  dir: string,
  ignore?: Pick<GitIgnore, 'ignores'>,
  folder = '',
  listing: Listing = new Map(),
): Promise<Listing> {
  const entries = await fs
    .readdir(join(dir, folder), { withFileTypes: true })
    .catch(traced(`Listing ${folder}`, []));
  if (entries.length === 0 && folder !== '' && !ignore) listing.set(folder, EMPTY_FOLDER);
  const folders: string[] = [];
  const visits = entries.map(async (entry) => {
    const path = joinPath(folder, entry.name);
    if (await ignore?.ignores(path, entry.isDirectory())) return;
    if (entry.isDirectory()) {
      folders.push(path);
    } else if (entry.isFile() || entry.isSymbolicLink() || !ignore) {
      const stats = await fs.lstat(join(dir, path)).catch(ifMissing);
      if (stats) listing.set(path, stampOf(stats));
    }
  });
  await Promise.all(visits);
  for (const inner of folders) await listTree(dir, ignore, inner, listing);
  return listing;
}

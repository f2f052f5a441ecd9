import { closeSync, openSync, readdirSync, readSync } from 'node:fs';
import { dirname, join, parse } from 'node:path';
import { isCache, isCode } from '../workspace/file-kinds';
import { git } from '../workspace/git';
import { statAt } from '../workspace/list-tree';
import { allInside, fromDiskPath, pathOf } from '../workspace/paths';
import type { Root } from '../workspace/workspace';
import { filesAmong } from './secret-files';

const SMALL = { files: 1000, bytes: 1024 * 1024 };
const IGNORED = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];

function isText(file: string): boolean {
  const [descriptor, start] = [openSync(file, 'r'), Buffer.alloc(1024)];
  try {
    return !start.subarray(0, readSync(descriptor, start)).includes(0);
  } finally {
    closeSync(descriptor);
  }
}

/**
 * Lists small ignored files, such as local settings and notes. Build output is left out: once put
 * back, it would look newer than its source, and not be built again.
 */
async function smallIgnoredIn(dir: string): Promise<string[]> {
  const names = (await git(dir, IGNORED).catch(() => '')).split('\0');
  const ignored = new Set(
    names.filter((name) => /[^/]$/.test(name)).map((name) => join(dir, name)),
  );
  const stemOf = (file: string): string => join(dirname(file), parse(file).name);
  const beside = [...new Set([...ignored].map(dirname))].flatMap((folder) =>
    readdirSync(folder).map((name) => join(folder, name)),
  );
  const sources = new Set(beside.filter((file) => isCode(file) && !ignored.has(file)).map(stemOf));
  const isKept = (name: string): boolean => {
    const file = join(dir, name);
    if (name.endsWith('.log') || isCache(name) || sources.has(stemOf(file))) return false;
    const stats = statAt(file);
    try {
      return Boolean(stats?.isFile() && stats.size <= SMALL.bytes && isText(file));
    } catch {
      // A command could not read this file either.
      return false;
    }
  };
  return allInside(dir, ignored).filter(isKept).slice(0, SMALL.files);
}

/** Gives the files among these hidden files and folders, by their workspace paths. */
export function hiddenPaths(roots: Root[], hidden: string[]): string[] {
  return filesAmong(hidden).flatMap((file) => fromDiskPath(roots, file) ?? []);
}

/**
 * Lists the files that are not sources, and that a user would still miss: hidden ones, and small
 * ignored ones.
 */
export async function localFiles(roots: Root[], hidden: string[]): Promise<string[]> {
  const paths = hiddenPaths(roots, hidden);
  for (const root of roots) {
    for (const relative of root.dir ? await smallIgnoredIn(root.dir) : [])
      paths.push(pathOf(roots, { root, relative }));
  }
  return paths;
}

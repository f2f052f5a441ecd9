import { closeSync, openSync, readdirSync, readSync } from 'node:fs';
import { dirname, join, parse } from 'node:path';
import { type Recording, type SourceFile, sourceFileAt } from '../checks/source-files';
import { isCache, isCode } from '../workspace/file-kinds';
import { git } from '../workspace/git';
import { statAt } from '../workspace/list-tree';
import { allInside, pathOf } from '../workspace/paths';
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

/** Local settings and notes. Output that was put back would look newer than its source, and not be built again. */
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
      // A command cannot read it either.
      return false;
    }
  };
  return allInside(dir, ignored).filter(isKept).slice(0, SMALL.files);
}

/** Records the hidden files, and the small ignored ones, which are no sources. */
export async function recordUntracked(roots: Root[], hidden: string[]): Promise<Recording[]> {
  const recordings: Recording[] = [];
  for (const root of roots) {
    const { dir } = root;
    if (!dir) continue;
    const names = [...allInside(dir, filesAmong(hidden)), ...(await smallIgnoredIn(dir))];
    const files = names.flatMap((name): [string, SourceFile][] => {
      const file = sourceFileAt(join(dir, name));
      return file ? [[name, file]] : [];
    });
    const name = pathOf(roots, { root, relative: '' });
    const prefix = name && `${name}/`;
    recordings.push({
      dir,
      prefix,
      indexFile: undefined,
      notInGit: new Map(files),
      changed: new Map(),
    });
  }
  return recordings;
}

/** Notes what has changed since. Of new files, only hidden ones count. */
export function updateUntracked(recordings: Recording[], hidden: string[], since: number): void {
  for (const { dir, notInGit, changed } of recordings) {
    for (const name of new Set([...notInGit.keys(), ...allInside(dir, filesAmong(hidden))])) {
      const [was, now] = [notInGit.get(name), sourceFileAt(join(dir, name))];
      if (was ? was.stamp !== now?.stamp : now && now.ctimeMs > since) changed.set(name, was);
    }
  }
}

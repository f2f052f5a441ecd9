import { chmodSync, readdirSync, type Stats } from 'node:fs';
import { sep } from 'node:path';
import * as z from 'zod';
import { inSlices } from '../../util/async';
import { traced } from '../../util/trace';
import { statsOf } from '../../workspace/disk';
import { stampOf } from '../../workspace/list-tree';
import { joinPath } from '../../workspace/paths';

/** One file in a copy: what it was made from, and its stamp as we left it. */
export interface CopiedFile {
  origin: string;
  made: string;
}

export type CopiedFolder = Map<string, CopiedFile | CopiedFolder>;

/** Each folder's path, and three strings for each file in it. */
export const StoredFolders = z.array(z.tuple([z.string(), z.array(z.string())]));
export type StoredFolders = z.infer<typeof StoredFolders>;

export interface Difference {
  path: string;
  /** The stats are undefined for a path that is gone. */
  stats: Stats | undefined;
  /** A folder that cannot be read counts as a file. */
  isFolder: boolean;
}

export interface Comparison {
  /** A path that is gone comes before what takes its place, and a new folder before its files. */
  differences: Difference[];
  /** The names of these files are not UTF-8. */
  misnamed: string[];
}

export interface WalkOptions {
  dir: string;
  /** Says whether `dir` is the real tree or the copy. */
  side: keyof CopiedFile;
  below?: string;
  /** The walk asks this about each folder, and about each file that differs. */
  skips?(path: string, isFolder: boolean): boolean | Promise<boolean>;
  onFile?(stats: Stats): void;
  signal?: AbortSignal;
}

const OWNER_ALL = 0o700;

/** What we have put in the copy of one tree. */
export class CopyIndex {
  private readonly top: CopiedFolder = new Map();

  constructor(stored: StoredFolders = []) {
    for (const [path, fields] of stored) {
      const folder = this.makeFolder(path);
      for (let at = 0; at < fields.length; at += 3) {
        folder.set(fields[at] ?? '', { origin: fields[at + 1] ?? '', made: fields[at + 2] ?? '' });
      }
    }
  }

  toJSON(): StoredFolders {
    const queue: [string, CopiedFolder][] = [['', this.top]];
    const stored: StoredFolders = [];
    for (const [path, folder] of queue) {
      const fields: string[] = [];
      for (const [name, entry] of folder) {
        if (entry instanceof Map) queue.push([joinPath(path, name), entry]);
        else fields.push(name, entry.origin, entry.made);
      }
      stored.push([path, fields]);
    }
    return stored;
  }

  get(path: string): CopiedFile | CopiedFolder | undefined {
    let entry: CopiedFile | CopiedFolder | undefined = this.top;
    for (const name of path ? path.split('/') : [])
      entry = entry instanceof Map ? entry.get(name) : undefined;
    return entry;
  }

  file(path: string): CopiedFile | undefined {
    const entry = this.get(path);
    return entry instanceof Map ? undefined : entry;
  }

  set(path: string, made: CopiedFile): void {
    const [folder, name] = split(path);
    this.makeFolder(folder).set(name, made);
  }

  delete(path: string): void {
    const [folder, name] = split(path);
    const entry = this.get(folder);
    if (entry instanceof Map) entry.delete(name);
  }

  makeFolder(path: string): CopiedFolder {
    let folder = this.top;
    for (const name of path ? path.split('/') : []) {
      const entry = folder.get(name);
      const inner: CopiedFolder = entry instanceof Map ? entry : new Map();
      folder.set(name, inner);
      folder = inner;
    }
    return folder;
  }

  /**
   * Finds how a folder on disk differs from the index. The file calls are synchronous, which is
   * several times as fast.
   */
  async compare({
    dir,
    side,
    below = '',
    skips,
    onFile,
    signal,
  }: WalkOptions): Promise<Comparison> {
    const found: Comparison = { differences: [], misnamed: [] };
    const queue: [path: string, stats: Stats, known: CopiedFile | CopiedFolder | undefined][] = [];
    const reportGone = async (path: string, entry: CopiedFile | CopiedFolder): Promise<void> => {
      const isFolder = entry instanceof Map;
      if (await skips?.(path, isFolder)) return;
      for (const [name, inner] of isFolder ? entry : [])
        await reportGone(joinPath(path, name), inner);
      found.differences.push({ path, stats: undefined, isFolder });
    };
    const report = async (
      path: string,
      stats?: Stats,
      known?: CopiedFile | CopiedFolder,
    ): Promise<void> => {
      if (known && (!stats || known instanceof Map)) await reportGone(path, known);
      if (stats && !(await skips?.(path, false)))
        found.differences.push({ path, stats, isFolder: false });
    };

    const visit = async ([path, stats, known]: (typeof queue)[number]): Promise<void> => {
      signal?.throwIfAborted();
      if (path && (await skips?.(path, true))) return;
      const inner = listFolder(path ? dir + sep + path : dir, stats, side === 'made');
      if (!inner) return report(path, stats, known);
      const folder = known instanceof Map ? known : undefined;
      if (known && !folder) await reportGone(path, known);
      if (!folder) found.differences.push({ path, stats, isFolder: true });
      for (const [name, entry] of folder ?? []) {
        if (!inner.get(name)) await reportGone(joinPath(path, name), entry);
      }
      for (const [name, own] of inner) {
        const entry = folder?.get(name);
        if (!own) {
          if (name.includes('\ufffd')) found.misnamed.push(joinPath(path, name));
          continue;
        }
        if (own.isFile()) onFile?.(own);
        if (entry && !(entry instanceof Map) && entry[side] === stampOf(own)) continue;
        if (own.isDirectory()) queue.push([joinPath(path, name), own, entry]);
        else await report(joinPath(path, name), own, entry);
      }
    };

    const [stats, known] = [statsOf(below ? dir + sep + below : dir), this.get(below)];
    if (stats?.isDirectory()) queue.push([below, stats, known]);
    else if (!stats || this.file(below)?.[side] !== stampOf(stats))
      await report(below, stats, known);
    await inSlices(queue, visit);
    return found;
  }
}

function split(path: string): [folder: string, name: string] {
  const at = path.lastIndexOf('/');
  return [path.slice(0, Math.max(0, at)), path.slice(at + 1)];
}

/**
 * Returns undefined if the folder cannot be read. In the copy, a folder that a command has locked
 * is unlocked.
 */
function listFolder(
  dir: string,
  { mode }: Stats,
  isOurs: boolean,
): Map<string, Stats | undefined> | undefined {
  try {
    const isLocked = process.platform !== 'win32' && (mode & OWNER_ALL) !== OWNER_ALL;
    if (isOurs && isLocked) chmodSync(dir, mode | OWNER_ALL);
    const inner = new Map<string, Stats | undefined>();
    for (const name of readdirSync(dir)) inner.set(name, statsOf(dir + sep + name));
    return inner;
  } catch (error) {
    return traced(`Listing ${dir}`)(error);
  }
}

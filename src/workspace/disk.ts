import {
  type Dirent,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  type Stats,
} from 'node:fs';
import * as fs from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { ifMissing } from '../util/errors';
import { ABSENT, assertSize, type EntryKind, type FileState, notAFile } from './workspace';

export function kindOf(entry: Stats | Dirent): EntryKind {
  if (entry.isSymbolicLink()) return 'link';
  return entry.isDirectory() ? 'folder' : 'file';
}

// Small reads are synchronous: a trip through the thread pool takes longer than they do.
function unlessMissing<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    return ifMissing(error);
  }
}

/** Returns undefined only if nothing is at the path. */
export function statsOf(file: string): Stats | undefined {
  return unlessMissing(() => lstatSync(file, { throwIfNoEntry: false }));
}

export async function readState(
  file: string,
  shownAs: string,
  readBytes: () => Buffer | Promise<Buffer> = () => readFileSync(file),
): Promise<FileState> {
  const stats = statsOf(file);
  if (!stats) return ABSENT;
  if (stats.isSymbolicLink()) return { kind: 'link', target: readlinkSync(file) };
  if (!stats.isFile()) throw notAFile(shownAs);
  assertSize(shownAs, stats.size);
  return { kind: 'file', bytes: await readBytes(), mode: stats.mode & 0o7777 };
}

/** Writes in place, which keeps the owner, hard links and extended attributes. */
export async function writeState(
  file: string,
  state: FileState,
  writeBytes: (bytes: Buffer) => PromiseLike<void> = (bytes) => fs.writeFile(file, bytes),
): Promise<void> {
  const old = await fs.lstat(file).catch(ifMissing);
  const staysAFile = old?.isFile() && state.kind === 'file';
  if (old && !staysAFile) await (old.isDirectory() ? fs.rmdir(file) : fs.unlink(file));
  if (state.kind === 'absent') return;

  await fs.mkdir(dirname(file), { recursive: true });
  if (state.kind === 'link') return fs.symlink(state.target, file);
  await writeBytes(state.bytes);
  const keptMode = staysAFile && old ? old.mode & 0o7777 : undefined;
  if (state.mode !== undefined && state.mode !== keptMode) await fs.chmod(file, state.mode);
}

/** Removes the folders that a deletion left empty, as git does. */
export async function pruneEmptyFolders(file: string, root: string): Promise<void> {
  try {
    for (let dir = dirname(file); dir.length > root.length; dir = dirname(dir)) await fs.rmdir(dir);
  } catch {
    // The first folder that still holds something ends the climb.
  }
}

/**
 * Returns where a write to this path would land, even if the file or a link's target does not
 * exist.
 */
export function realLocation(file: string): string {
  const real = unlessMissing(() => realpathSync.native(file));
  if (real !== undefined) return real;
  if (dirname(file) === file) return file;
  const parent = realLocation(dirname(file));
  const isLink = statsOf(file)?.isSymbolicLink();
  return isLink ? realLocation(resolve(parent, readlinkSync(file))) : join(parent, basename(file));
}

/** Whether a folder on the way to the file is a link, which may lead anywhere. */
export function isBehindLink(file: string): boolean {
  return realLocation(dirname(file)) !== dirname(file);
}

/** Windows and macOS also find a file by another case or Unicode form of its path. */
export function isSpeltSo(file: string): boolean {
  if (process.platform === 'linux') return true;
  const [folder, name] = [dirname(file), basename(file)];
  const real = realLocation(folder);
  if (real !== folder && isSameName(real, folder)) return false;
  return unlessMissing(() => readdirSync(folder).includes(name)) ?? false;
}

/** Whether two names are the same on a disk that ignores case and Unicode form. */
export function isSameName(a: string, b: string): boolean {
  return a.normalize().toLowerCase() === b.normalize().toLowerCase();
}

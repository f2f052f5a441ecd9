import type { Stats } from 'node:fs';
import type { StoredState } from '../blobs';
import { stampOf } from '../list-tree';

/** A folder that is scanned as one: a root, or a repository inside one. */
export interface ScannedFolder {
  dir: string;
  /** The workspace paths of the folder's files start with this prefix. */
  prefix: string;
}

/** One version of one file. Snapshots share the record for as long as the file stays the same. */
export interface FileVersion extends Pick<Stats, 'ino' | 'size' | 'ctimeMs' | 'mode'> {
  stamp: string;
  /**
   * This is set if git holds the content. `entry` is the mode and the object's id, as the index
   * lists them.
   */
  inGit?: { folder: ScannedFolder; entry: string };
  /** This is set once Redline has copied the content. `stamp` is that of the copy. */
  copy?: { state: StoredState; stamp: string | undefined };
  /**
   * The identity is set once the content has been hashed, at a time when the stamp could be
   * trusted.
   */
  identity?: string;
}

export function versionOf(stats: Stats | undefined): FileVersion | undefined {
  if (!stats || stats.isDirectory()) return undefined;
  const { ino, size, ctimeMs, mode } = stats;
  return { stamp: stampOf(stats), ino, size, ctimeMs, mode };
}

import { Problem } from '../util/errors';
import { sha256 } from '../util/hash';

export const MAX_FILE_BYTES = 10 * 1024 * 1024;

export type FileState =
  | { kind: 'absent' }
  /** Without a mode, a new file gets the system's default and an old one keeps its own. */
  | { kind: 'file'; bytes: Buffer; mode?: number }
  | { kind: 'link'; target: string };

export const ABSENT: FileState = { kind: 'absent' };

export interface Change {
  path: string;
  base: FileState;
  next: FileState;
  /** The user changed the same lines meanwhile, so `next` would undo some of their work. */
  contested?: boolean;
  /** These lines of `base` are contested, if they are known. */
  contestedLines?: [start: number, end: number][];
  /** The file was written anew and not edited, which the reviewer should know. */
  replacesAll?: boolean;
  /** A new file went into this folder, which was empty. Taking the file back leaves the folder. */
  emptyFolder?: string;
}

export interface Root {
  name: string;
  /** This is the root's folder on disk, with links resolved. A virtual file system has none. */
  dir: string | undefined;
}

export type EntryKind = 'file' | 'folder' | 'link';

export interface Stat {
  kind: EntryKind;
  modified: number;
}

/** The user's files. Paths use `/`, and start with the root's name when there are several roots. */
export interface Workspace {
  readonly roots: Root[];
  stat(path: string): Promise<Stat | undefined>;
  list(folder: string): Promise<[name: string, kind: EntryKind][]>;
  /** Reads what the user sees: an unsaved buffer wins over the disk. */
  read(path: string): Promise<FileState>;
  write(change: Change): Promise<void>;
  unsaved(): string[];
  /**
   * Lists the files that the user has saved, or a chat has written, since `time`. Only an editor
   * knows them.
   */
  savedSince?(time: number): string[];
  /** Returns the encoding that the user's settings name for this file. */
  encoding(path: string): string | undefined;
}

/** Returns the first root's folder on disk, where commands run. */
export function rootDir({ roots }: Pick<Workspace, 'roots'>): string {
  const dir = roots[0]?.dir;
  if (!dir) throw new Problem('Commands cannot run here: the workspace is not on a disk.');
  return dir;
}

export function sameContent(a: FileState, b: FileState): boolean {
  if (a.kind === 'file' && b.kind === 'file') return a.bytes.equals(b.bytes);
  if (a.kind === 'link' && b.kind === 'link') return a.target === b.target;
  return a.kind === b.kind;
}

export function modeOf(state: FileState): number | undefined {
  return state.kind === 'file' ? state.mode : undefined;
}

export function sameState(a: FileState, b: FileState): boolean {
  const [modeA, modeB] = [modeOf(a), modeOf(b)];
  return sameContent(a, b) && (modeA === undefined || modeB === undefined || modeA === modeB);
}

export function contentHash(state: FileState): string {
  if (state.kind === 'absent') return 'absent';
  return sha256(state.kind === 'file' ? state.bytes : `link:${state.target}`);
}

export function fingerprint(state: FileState): string {
  return `${contentHash(state)} ${modeOf(state)}`;
}

export function assertSize(path: string, bytes: number): void {
  if (bytes <= MAX_FILE_BYTES) return;
  const size = (bytes / 1024 / 1024).toFixed(1);
  throw new Problem(`${path} is ${size} MB, over the 10 MB limit. Search it, or use a command.`);
}

export function notAFile(path: string): Problem {
  return new Problem(`${path} is a folder or a device, not a file. Use list_files to look inside.`);
}

export function doesNotExist(
  path: string,
  advice = 'Call list_files without arguments to see what does.',
): Problem {
  return new Problem(`${path} does not exist. ${advice}`);
}

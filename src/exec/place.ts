import type { Listing } from '../workspace/list-tree';
import type { Change, FileState } from '../workspace/workspace';
import type { Launch } from './process/process-tree';

/** The files that a command is to see in place of the disk, by workspace path. */
export type Content = Map<string, FileState>;

export type Isolation = 'none' | 'sandbox' | 'copy' | 'overlay';

export interface Command {
  text: string;
  argv: string[];
  /** Below the first root. */
  folder: string;
  network: boolean;
  background: boolean;
  /** Its result will be evidence, so it is worth a rebuild and a search for doubts. */
  isCheck: boolean;
}

export interface Effects {
  /** What the command changed, if that awaits review. */
  changes: Change[];
  /** Why the real checkout, with the content written to it, might give another result. */
  doubts: string[];
}

export interface Prepared {
  launch: Launch;
  /** Call it once the command has ended. */
  finish(): Promise<Effects>;
}

/** Where commands run: on the real files, in a sandbox, on an overlay, or in a copy. */
export interface Place {
  readonly isolation: Isolation;
  /** What the user should know before approving a command here. */
  readonly caveat: string;
  /** The first root, as commands see it. */
  readonly dir: string;
  prepare(content: Content, command: Command): Promise<Prepared>;
  /** What commands have left here that is neither on disk nor proposed: ignored files, mostly. */
  leftovers(): Promise<Listing>;
  /** Of these paths or, by default, all. */
  discardLeftovers(paths?: string[]): Promise<void>;
}

/** The files that the agent may not see. */
export interface Hidden {
  has(path: string): boolean;
  /** What a sandbox must cover, in the workspace and beyond it. */
  onDisk(): Promise<string[]>;
}

export const NO_EFFECTS: Effects = { changes: [], doubts: [] };

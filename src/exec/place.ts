import type { Listing } from '../workspace/list-tree';
import type { Change, FileState } from '../workspace/workspace';
import type { Launch } from './process/process-tree';

/** The files that a command is to see in place of the disk, by workspace path. */
export type Content = Map<string, FileState>;

/** `contained` can change only the draft. `copy` is on a draft too, but has no sandbox. */
export type Isolation = 'none' | 'sandbox' | 'copy' | 'contained';

export interface Command {
  text: string;
  argv: string[];
  /** Below the first root. */
  folder: string;
  network: boolean;
  background: boolean;
  /** Its result will be evidence, so it is worth a rebuild and a search for doubts. */
  isCheck: boolean;
  /** A folder that it may write to, as `$SCRATCH`. */
  scratchpad?: string;
  /** These two are for the time that it takes to make a place ready. */
  signal: AbortSignal;
  onProgress(text: string): void;
}

export interface Effects {
  /** What the command changed, if that awaits review. */
  changes: Change[];
  /** Why the real checkout, with the content written to it, might give another result. */
  doubts: string[];
  /** What the model and the user should both be told. */
  notices: string[];
  /** Why a failure that printed this may be the place's doing. */
  obstacleIn(output: string): string | undefined;
}

export interface Prepared {
  launch: Launch;
  /** For a job, who can reach its ports, if not everyone can. */
  reach?: string;
  /** Call it once the command has ended. */
  finish(): Promise<Effects>;
}

/** Where commands run: on the real files, in a sandbox, on an overlay, or in a copy. */
export interface Place {
  readonly isolation: Isolation;
  /** What commands change here joins a draft, and leaves the user's files and repository alone. */
  readonly holdsDraft: boolean;
  /** What the user should know before approving a command here. */
  readonly caveat: string;
  /** The first root, as commands see it. */
  readonly dir: string;
  prepare(content: Content, command: Command): Promise<Prepared>;
  /** What commands have left here that is neither on disk nor proposed: ignored files, mostly. */
  leftovers(folderOnDisk?: string): Promise<Listing>;
  /** Of these paths or, by default, all. Both name them from the first root. */
  discardLeftovers(paths?: string[]): Promise<void>;
  /** Lets other chats use what can be shared, until the next command. */
  rest(leftovers: Keeping): Promise<void>;
}

/** `needed` is for an install or a pending draft. `removed` frees the disk too. */
export type Keeping = 'needed' | 'spare' | 'removed';

/** The files and folders on disk that the agent may not see, in the checkout and beyond it. */
export type FindHidden = (age: 'this turn' | 'now') => Promise<string[]>;

export const NO_EFFECTS: Effects = {
  changes: [],
  doubts: [],
  notices: [],
  obstacleIn: () => undefined,
};

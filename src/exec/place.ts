import type { Listing } from '../workspace/list-tree';
import type { Change, FileState } from '../workspace/workspace';
import type { GitWork } from './git/work';
import type { Grants } from './grants';
import type { Launch } from './process/process-tree';

/** The files that a command is to see in place of the disk, by workspace path. */
export type Content = Map<string, FileState>;

/**
 * A `contained` command can change only the draft. A `copy` command runs on a draft too, but has no
 * sandbox.
 */
export type Isolation = 'none' | 'sandbox' | 'copy' | 'contained';

export interface Command {
  text: string;
  argv: string[];
  /** The folder is relative to the first root. */
  folder: string;
  network: boolean;
  background: boolean;
  /** A check's result will be evidence, so a check is worth a rebuild and a search for doubts. */
  isCheck: boolean;
  /**
   * The command sees these hidden files, by their paths on disk. That needs a sandbox, and takes the
   * network away. Its output must reach no model.
   */
  shownHidden?: string[];
  /** The user has granted these to the command. They count for nothing beside `shownHidden`. */
  grants?: Grants;
  /** The command may write to this folder, which it knows as `$SCRATCH`. */
  scratchpad?: string;
  /** On a draft, the command may write to this folder too, which outlasts it. */
  writable?: string;
  /** `signal` and `onProgress` cover the time that it takes to make a place ready. */
  signal: AbortSignal;
  onProgress(text: string): void;
}

export interface Connections {
  local: boolean;
  remote: boolean;
}

export interface Effects {
  /** Holds what the command changed, if that awaits review. */
  changes: Change[];
  /**
   * Each doubt says why the real checkout, with the content written to it, might give another
   * result.
   */
  doubts: string[];
  /** Both the model and the user should be given these notices. */
  notices: string[];
  /** Says which connections failed for want of a network. It is set only for a check that had none. */
  connections?: Connections;
  /** The command connected to these services, or may have where that cannot be seen. */
  reached?: string[];
  gitWork?: GitWork;
  /** Says why the place may have caused a failure that printed this output. */
  obstacleIn(output: string): string | undefined;
}

export interface Prepared {
  launch: Launch;
  /** What the command writes among the project's files lands below these folders on disk. */
  writesTo: string[];
  /** Says who can reach a job's ports, if not everyone can. */
  reach?: string;
  /** Opens a port of this machine that leads to one of the job's, and returns it. It is set where they differ. */
  expose?(port: number): Promise<number>;
  /** Gives a running job newer content. */
  follow?(content: Content): Promise<void>;
  /** Call this once the command has ended. */
  finish(): Promise<Effects>;
}

/** Where commands run: on the real files, in a sandbox, on an overlay, or in a copy. */
export interface Place {
  readonly isolation: Isolation;
  /**
   * Whether what commands change here joins a draft, and leaves the user's files and repository
   * alone.
   */
  readonly holdsDraft: boolean;
  /** The user should know this before approving a command here. */
  readonly caveat: string;
  /** This is the first root, as commands see it. */
  readonly dir: string;
  prepare(content: Content, command: Command): Promise<Prepared>;
  /**
   * Lists what commands have left here that is neither on disk nor proposed, which is mostly
   * ignored files.
   */
  leftovers(folderOnDisk?: string): Promise<Listing>;
  /**
   * Discards the leftovers at these paths, or all by default. As in `leftovers`, paths start from
   * the first root.
   */
  discardLeftovers(paths?: string[]): Promise<void>;
  /** Gives the path on disk of a file that commands have left at this path of the checkout, if any. */
  leftoverAt?(file: string): Promise<string | undefined>;
  /** Lets other chats use what can be shared, until the next command. */
  rest(leftovers: Retention): Promise<void>;
}

/** `needed` is for an install or a pending draft. `removed` frees the disk too. */
export type Retention = 'needed' | 'spare' | 'removed';

/**
 * Finds the files and folders on disk that the agent may not see, in the checkout and beyond it.
 */
export type FindHidden = (age: 'this turn' | 'now') => Promise<string[]>;

export const NO_EFFECTS: Effects = {
  changes: [],
  doubts: [],
  notices: [],
  obstacleIn: () => undefined,
};

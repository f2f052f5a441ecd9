import type { Environment } from '../util/environment';
import type { Listing } from '../workspace/list-tree';
import type { Checkout } from './checkout';
import type { Layer, Touched } from './layer';
import type { Obstacle } from './obstacles';
import type { Command, FindHidden } from './place';
import type { Access } from './sandbox/sandbox';

export interface PlaceContext {
  checkout: Checkout;
  /** This folder belongs to the place alone. */
  scratch: string;
  findHidden: FindHidden;
  /** Returns the ids of every version of a hidden file that a repository holds. */
  findHiddenInGit(top: string): Promise<string[]>;
  /** Whether a workspace path is hidden, even if no file exists there. */
  isHidden(path: string): boolean;
  isRestricted(): boolean;
}

/** One of a checkout's trees, as commands see it. Its paths are below that tree. */
export interface Tree {
  readonly real: string;
  /** What commands write lands below this folder. */
  readonly written: string;
  /** Returns what the last command changed, except ignored files. */
  touched(layer: Layer): Promise<Touched>;
  leftovers(below: string): Promise<Listing>;
  /** Discards whatever commands left at or below these paths. */
  discard(paths: string[]): Promise<void>;
}

/** How to start a program. `cwd` is the real folder. */
export interface Start
  extends Pick<
    Access,
    'cwd' | 'network' | 'shared' | 'hidden' | 'visible' | 'writable' | 'caches' | 'isRedlines'
  > {
  argv: string[];
  env: Environment;
  background: boolean;
  live?: LiveView;
}

/** The draft as one running job sees it. */
export interface LiveView {
  follow(layer: Layer, command: Command): Promise<void>;
  end(): Promise<void>;
}

/** What a back end knows of one command. */
export interface PreparedTrees {
  /** Call this once the command has ended. The doubts also explain any failure. */
  doubts(): string[];
  obstacles: Obstacle[];
  /** Runs once the command has ended, and returns notices. */
  tidy?(): Promise<string[]>;
}

import type { Grants } from '../exec/grants';
import type { Content, Isolation, Place } from '../exec/place';
import type { Finished, RunRequest } from '../exec/run';
import type { Candidate } from './candidate';

/** One run of a check's command. */
export interface CheckCommand
  extends Pick<
    RunRequest,
    'text' | 'folder' | 'seconds' | 'observer' | 'shownHidden' | 'writable' | 'signal'
  > {
  /** The user sees the run under this title. A run without one is not shown. */
  title?: string;
  /** The user asked for this command, so nobody is asked again. */
  approved: boolean;
  place: Place;
  content: Content;
}

/** A file or a folder of the checkout that a run does not see. */
export interface HiddenFile {
  name: string;
  /** This is the path on disk. */
  file: string;
  text(): string;
}

/** All that checks and proof need from outside: places to run in, and permission to run. */
export interface Executor {
  /** Says how well the places for drafts are isolated, and whether several runs can go on at once. */
  isolation(): Promise<{ isolation: Isolation; allowsParallelRuns: boolean; reachesOut: boolean }>;
  /** Offers the user to grant what a check lacks. Returns true if they do. */
  offer?(lacks: Grants, signal: AbortSignal): Promise<boolean>;
  /**
   * Does the work in a place that holds nothing from earlier runs. Each `lane` is a place of its own,
   * and nothing whose output a model reads ever runs in the `private` one.
   */
  inCleanPlace<T>(
    candidate: Candidate,
    lane: number | 'private',
    work: (place: Place) => Promise<T>,
  ): Promise<T>;
  run(command: CheckCommand): Promise<Finished>;
  hiddenFiles(): Promise<HiddenFile[]>;
  /** Lends the work a folder that a command can be allowed to write to, and removes it afterwards. */
  withFolder<T>(work: (folder: string) => Promise<T>): Promise<T>;
}

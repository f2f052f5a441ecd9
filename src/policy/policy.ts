import * as z from 'zod';

export const Mode = z.enum(['read-only', 'standard', 'restricted']);
export type Mode = z.infer<typeof Mode>;

/** Picks, from the modes that a chat has had, the one that it returns to after a plan. */
export function workingMode(modes: Mode[]): Mode {
  return modes.findLast((mode) => mode !== 'read-only') ?? 'standard';
}

/** The user's standing decisions. Nothing in a repository can set them. */
export interface Policy {
  mode: Mode;
  /** Word prefixes of commands, and whole command lines, that run without asking. */
  allow: string[];
  /** Commands that only look at the workspace run without asking. */
  allowsLooking: boolean;
  /** This is false where a draft is applied with nobody to read it first. */
  reviewsDrafts: boolean;
  /** Names of default denials that the user has lifted. */
  lifted: string[];
  /** An untrusted workspace is read-only, and its configuration is not loaded. */
  trusted: boolean;
  /** Who answers a question: a person, a blanket yes, or nobody. */
  answers: 'person' | 'yolo' | 'nobody';
}

import type { Review } from '../changes/review';
import type { Objection } from './ruling';

export interface ApprovalPrompt {
  /** The call that waits for the answer. */
  id: string;
  kind: 'command' | 'tool' | 'server' | 'site' | 'grant' | 'settings' | 'file';
  /** The exact command or address, or the tool with its arguments. */
  subject: string;
  reason: string;
  objections?: Objection[];
  /** What "always allow" would add, where rules could allow this. */
  allowRules?: string[];
  /** These are the scratchpad files that the command names. Nobody has reviewed them. */
  scripts?: { name: string; text: string }[];
  /** Files whose unsaved changes the command would not see. */
  unsaved: string[];
}

export interface Approval {
  approved: boolean;
  reason?: string;
  always?: { rules: string[]; scope: 'chat' | 'workspace' };
}

export interface Question {
  /** The call that waits for the answer. */
  id: string;
  question: string;
  choices: string[];
}

export const UNSANDBOXED_QUESTION =
  'There is no sandbox here. Proof runs your code with parts taken out, and such code can do what the whole never would, such as delete the wrong folder.';

export const REACHES_OUT_QUESTION =
  'Your checks can reach a service or the network. Proof runs your code with faults in it, and such code can do what the real code never would, such as empty a table.';

/** Whoever answers for the user: the chat, a terminal, or a program's callback. */
export interface Approver {
  approve(request: ApprovalPrompt, signal: AbortSignal): Promise<Approval>;
  /** Decides the review's hunks, and gives the reason, if any. Undecided hunks count as rejected. */
  review(review: Review, signal: AbortSignal): Promise<string | undefined>;
  /** The approver reviews each call's edit by itself, and not all of a reply's edits together. */
  reviewsEachCall?: boolean;
  /** A person gives these answers, and not a program. Only then is anything granted. */
  isPerson?: boolean;
  /** The approver shows conflicts and faults to a person, so an edit that could not be written is reviewed again. */
  reviewsAgain?: boolean;
  /** Resolves with undefined if the user gives no answer. Only a person can be asked. */
  ask?(question: Question, signal: AbortSignal): Promise<string | undefined>;
  /** Asks whether a proof may run altered code with no sandbox. Only a person can be asked. */
  allowUnsandboxed?(signal: AbortSignal, reachesOut?: boolean): Promise<boolean>;
}

import type { Review } from '../changes/review';

export interface ApprovalRequest {
  /** The call that waits for the answer. */
  id: string;
  kind: 'command' | 'tool' | 'server';
  /** The exact command, or the tool with its arguments. */
  subject: string;
  reason: string;
  /** A prefix to offer for "always allow", where a rule could allow this. */
  prefix?: string;
  /** Files whose unsaved changes the command would not see. */
  unsaved: string[];
}

export interface Approval {
  approved: boolean;
  reason?: string;
  always?: { prefix: string; scope: 'chat' | 'workspace' };
}

/** Whoever answers for the user: the chat, a terminal, or a program's callback. */
export interface Approver {
  approve(request: ApprovalRequest, signal: AbortSignal): Promise<Approval>;
  /** Decides the review's hunks, and gives the reason, if any. Undecided hunks count as rejected. */
  review(review: Review, signal: AbortSignal): Promise<string | undefined>;
}

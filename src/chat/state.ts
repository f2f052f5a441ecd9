import type { Outcome } from './events';
import type { WorkOutcome } from './work-outcome';

export type ChatState =
  | 'working'
  | 'waiting'
  | 'elsewhere'
  | 'interrupted'
  | 'job'
  | 'done'
  | Exclude<Outcome, 'finished'>
  | Exclude<WorkOutcome, 'unchanged'>;

export const STATE_WORDS: Record<ChatState, string> = {
  working: 'Working',
  waiting: 'Waiting for you',
  elsewhere: 'Running in another window',
  interrupted: 'Interrupted',
  job: 'Running a job',
  done: 'Done',
  stopped: 'Stopped',
  limit: 'At its limit',
  stuck: 'Stuck',
  failed: 'Failed',
  ready: 'Ready',
  failing: 'Checks failed',
  accepted: 'Accepted',
  partial: 'Partly accepted',
  rejected: 'Rejected',
  reverted: 'Reverted',
};

export const isAccepted = (state: ChatState): boolean =>
  state === 'accepted' || state === 'partial';

export const isUnfinished = (state: ChatState): boolean =>
  /^(working|waiting|interrupted|stopped|failed|limit|stuck)$/.test(state);

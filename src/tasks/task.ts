import * as z from 'zod';
import { Outcome } from '../chat/events';
import { Id } from '../util/stored';

export const Limits = z.object({
  maxSteps: z.int().min(1).optional(),
  maxTokens: z.int().min(1).optional(),
  maxMinutes: z.number().positive().max(10_000).optional(),
});
export type Limits = z.infer<typeof Limits>;

export const Spent = z.object({ steps: z.number(), tokens: z.number(), ms: z.number() });
export type Spent = z.infer<typeof Spent>;
export const NOTHING_SPENT: Spent = { steps: 0, tokens: 0, ms: 0 };

export const Task = z.object({
  version: z.literal(1),
  /** The task's chat has the same id. */
  id: Id,
  request: z.string(),
  priority: z.number(),
  limits: Limits,
  createdAt: z.number(),
  state: z.enum(['queued', 'running', 'ended', 'cancelled']),
  attempts: z.number(),
  /** A retry waits until this time. */
  notBefore: z.number(),
  /** The amounts add up over all attempts. */
  spent: Spent,
  outcome: Outcome.optional(),
  message: z.string().optional(),
});
export type Task = z.infer<typeof Task>;

export interface Attempt {
  outcome: Outcome;
  message?: string;
  /** The fault may be gone on the next try. */
  isTransient?: boolean;
  spent: Spent;
}

export interface Progress {
  spent: Spent;
  activity: string;
  /** A task that waits for the user leaves its place to the next. */
  isWaiting?: boolean;
}

export type TaskRunner = (
  task: Task,
  signal: AbortSignal,
  onProgress: (progress: Progress) => void,
) => Promise<Attempt>;

export const MAX_TRIES = 3;
export const FIRST_BACKOFF_MS = 30_000;

export const UNTRIED = {
  state: 'queued',
  attempts: 0,
  notBefore: 0,
  spent: NOTHING_SPENT,
  outcome: undefined,
  message: undefined,
} satisfies Partial<Task>;

/** The task ends, or after a passing fault waits for another try. */
export function afterAttempt(
  task: Task,
  { outcome, message, isTransient, spent }: Attempt,
  firstBackoffMs = FIRST_BACKOFF_MS,
): Task {
  const tried = { ...task, spent, message, attempts: task.attempts + 1 };
  if (!isTransient || tried.attempts >= MAX_TRIES) return { ...tried, state: 'ended', outcome };
  return { ...tried, state: 'queued', notBefore: Date.now() + firstBackoffMs * 2 ** task.attempts };
}

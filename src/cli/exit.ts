import type { Outcome } from '../chat/events';
import { messageOf, Problem } from '../util/errors';

export const EXIT_STATUS: Record<Outcome | 'usage' | 'checks', number> = {
  finished: 0,
  failed: 1,
  usage: 2,
  limit: 3,
  stuck: 3,
  checks: 4,
  stopped: 130,
};

export class UsageError extends Problem {}

/** Whatever goes wrong in `work` is the fault of the command line. */
export async function asUsage<T>(work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
}

export function onInterrupt(stop: () => void): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, stop);
}

export function interruption(): AbortSignal {
  const abort = new AbortController();
  onInterrupt(() => abort.abort());
  return abort.signal;
}

import { setTimeout as sleep } from 'node:timers/promises';
import { plural } from '../util/text';
import { ModelError } from './errors';

const MAX_RETRIES = 4;
const FIRST_WAIT_MS = 500;
const MAX_WAIT_MS = 60_000;

/** Tries again for as long as the faults are passing ones. */
export async function withRetries<T>(
  attempt: () => Promise<T>,
  signal: AbortSignal,
  onRetry: (message: string) => void,
): Promise<T> {
  for (let retry = 1; ; retry++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof ModelError) || error.kind !== 'passing') throw error;
      if (retry > MAX_RETRIES) {
        throw new ModelError(
          'passing',
          `${error.message} Gave up after ${retry} tries; try again later.`,
        );
      }
      const backoff = FIRST_WAIT_MS * 2 ** (retry - 1) * (1 + Math.random() / 4);
      const wait = error.detail.retryAfterMs ?? backoff;
      if (wait > MAX_WAIT_MS) {
        const minutes = plural(Math.ceil(wait / 60_000), 'minute');
        throw new ModelError(
          'passing',
          `${error.message} It asks for a wait of ${minutes}.`,
          error.detail,
        );
      }
      onRetry(`${error.message} Retry ${retry} of ${MAX_RETRIES} in ${Math.ceil(wait / 1000)} s.`);
      await sleep(wait, undefined, { signal });
    }
  }
}

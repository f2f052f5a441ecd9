import { setImmediate } from 'node:timers/promises';
import pMap from 'p-map';

const SLICE_MS = 10;

/** Calls the listener when the signal fires, or now if it has. Returns the way to stop listening. */
export function onAbort(signal: AbortSignal | undefined, listener: () => unknown): () => void {
  if (signal?.aborted) listener();
  signal?.addEventListener('abort', listener);
  return () => signal?.removeEventListener('abort', listener);
}

/** Stops waiting when the signal fires, even for work that cannot be cancelled. */
export function untilAborted<T>(work: PromiseLike<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => reject(signal.reason));
    Promise.resolve(work).then(resolve, reject).finally(stopListening);
  });
}

/** Returns the work's result, or undefined if the work takes too long. */
export async function within<T>(ms: number, work: PromiseLike<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), ms);
  });
  try {
    return await Promise.race([work, timeout]);
  } finally {
    clearTimeout(timer);
  }
}

export interface Deferred<T> {
  promise: Promise<T>;
  resolve(value: T): void;
}

export function deferred<T = void>(): Deferred<T> {
  let resolve: (value: T) => void = () => {};
  const promise = new Promise<T>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

/**
 * Does much synchronous work, such as small file calls, in slices so as not to block the editor.
 */
export async function inSlices<T>(items: Iterable<T>, work: (item: T) => unknown): Promise<void> {
  let until = performance.now() + SLICE_MS;
  for (const item of items) {
    const pending = work(item);
    if (pending instanceof Promise) await pending;
    if (performance.now() < until) continue;
    await setImmediate();
    until = performance.now() + SLICE_MS;
  }
}

/** Overlaps calls that mostly wait, as each of the editor's file calls does for its window. */
export function mapConcurrently<T, R>(
  items: T[],
  work: (item: T) => Promise<R>,
  concurrency = 100,
): Promise<R[]> {
  return pMap(items, work, { concurrency });
}

import { closeSync, constants, existsSync, openSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { load } from './lazy/load';
import { tryPidLock } from './pid-lock';
import { trace } from './trace';

export type Release = () => void;

const { O_CREAT, O_RDWR, O_NOFOLLOW = 0 } = constants;
const TRY_EVERY_MS = 10;

function loadLocks(): ReturnType<typeof load<'locks'>> | null {
  try {
    return load('locks');
  } catch (error) {
    trace("Loading the system's locks", error);
    return null;
  }
}

let locks: ReturnType<typeof loadLocks> | undefined;

/**
 * Returns the release, or undefined if someone holds the lock. The system frees it the moment that
 * its process dies, so it is never stale. The file stays: removing it would let in two holders.
 */
export function tryLock(file: string): Release | undefined {
  if (locks === undefined) locks = loadLocks();
  if (!locks) return tryPidLock(file);
  const { unlock } = locks;
  const descriptor = openSync(file, O_CREAT | O_RDWR | O_NOFOLLOW, 0o600);
  let isHeld = false;
  try {
    isHeld = locks.tryLock(descriptor);
  } finally {
    if (!isHeld) closeSync(descriptor);
  }
  if (!isHeld) return undefined;
  return () => {
    unlock(descriptor);
    closeSync(descriptor);
  };
}

export function isLocked(file: string): boolean {
  if (!existsSync(file)) return false;
  const release = tryLock(file);
  release?.();
  return !release;
}

/** Returns undefined if the lock is still held after `ms` milliseconds. */
export async function waitForLock(file: string, ms: number): Promise<Release | undefined> {
  const until = Date.now() + ms;
  for (;;) {
    const release = tryLock(file);
    if (release || Date.now() > until) return release;
    await sleep(TRY_EVERY_MS);
  }
}

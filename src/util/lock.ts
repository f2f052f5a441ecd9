import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { hasCode } from './errors';

const TIME_TO_WRITE_PID_MS = 2000;

function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return true;
  } catch (error) {
    return hasCode(error, 'EPERM');
  }
}

export function isLocked(file: string): boolean {
  try {
    const age = Date.now() - statSync(file).mtimeMs;
    const pid = Number(readFileSync(file, 'utf8'));
    if (!pid) return age < TIME_TO_WRITE_PID_MS;
    return age < uptime() * 1000 && isRunning(pid);
  } catch {
    return false;
  }
}

/**
 * Takes a lock and returns its release, or undefined if someone holds it. The lock names a
 * process, so that it is free the moment that process dies; a timed lock would make a user wait.
 */
export function tryLock(file: string): (() => void) | undefined {
  const create = (): boolean => {
    try {
      writeFileSync(file, String(process.pid), { flag: 'wx' });
      return true;
    } catch (error) {
      if (hasCode(error, 'EEXIST')) return false;
      throw error;
    }
  };
  if (!create()) {
    if (isLocked(file)) return undefined;
    rmSync(file, { force: true });
    if (!create()) return undefined;
  }
  return () => rmSync(file, { force: true });
}

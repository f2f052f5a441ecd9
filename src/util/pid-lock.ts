import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { hasCode } from './errors';

const TIME_TO_WRITE_PID_MS = 2000;

export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return true;
  } catch (error) {
    return hasCode(error, 'EPERM');
  }
}

function isLocked(file: string): boolean {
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
 * Locks by process id, on systems that the lock library has no build for. A reused process id can
 * keep the lock held.
 */
export function tryPidLock(file: string): (() => void) | undefined {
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

import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';

const MAX_BYTES = 1024 * 1024;

/** Appends to errors.log in the state folder. A full log is renamed to errors.log.old. */
export function errorFileIn(home: string): (entry: string) => void {
  const file = join(home, 'errors.log');
  return (entry) => {
    try {
      mkdirSync(home, { recursive: true, mode: 0o700 });
      appendFileSync(file, `${new Date().toISOString()} ${entry}\n`, { mode: 0o600 });
      if (statSync(file).size > MAX_BYTES) renameSync(file, `${file}.old`);
    } catch {
      // There is nowhere left to report this failure.
    }
  };
}

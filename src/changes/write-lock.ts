import { mkdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { Problem } from '../util/errors';
import { waitForLock } from '../util/lock';

const PATIENCE_MS = 60_000;

// All of a user's processes share one lock: workspaces can overlap, and the editor and the CLI keep
// their state, and often their temporary files, in different folders.
const SHARED = join(
  process.platform === 'win32' ? tmpdir() : '/tmp',
  `redline-writer-${process.getuid?.() ?? 0}.lock`,
);

const inThisProcess = pLimit(1);

/** Runs work that no other writer may overlap. `home` is for a system without a usable temp folder. */
export function whileOnlyWriter<T>(home: string, work: () => Promise<T>): Promise<T> {
  return inThisProcess(async () => {
    const release = await waitForLock(SHARED, PATIENCE_MS).catch(() => {
      mkdirSync(home, { recursive: true, mode: 0o700 });
      return waitForLock(join(home, 'writer.lock'), PATIENCE_MS);
    });
    if (!release) {
      throw new Problem(
        'Nothing was written: another Redline has been writing for a minute. If it is suspended, resume it or end it.',
      );
    }
    return work().finally(release);
  });
}

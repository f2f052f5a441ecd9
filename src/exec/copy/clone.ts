import { constants, copyFileSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { scrubbedEnvironment } from '../../util/environment';
import { runProgram } from '../../util/run-program';

const MODE = constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL;
// Below this size, a trip through the thread pool or another process takes longer than the copy.
const LARGE_BYTES = 512 * 1024;

/** Shares the file's blocks where the disk can. A hard link would let a write reach the real file. */
export function clone(source: string, file: string, bytes: number): Promise<unknown> | undefined {
  if (bytes < LARGE_BYTES) return void copyFileSync(source, file, MODE);
  if (process.platform !== 'darwin') return copyFile(source, file, MODE);
  // Node clones only on Linux.
  return runProgram(['/bin/cp', '-c', source, file], {
    env: scrubbedEnvironment(false),
  }).catch(() => copyFile(source, file));
}

import { accessSync, constants, existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import envPaths from 'env-paths';
import { hasCode, Problem } from './errors';

/** Returns the folder for Redline's own state, outside an editor. */
export function defaultHome(): string {
  return process.env.REDLINE_HOME || envPaths('redline', { suffix: '' }).data;
}

/**
 * Without this check, the first write would fail with the name of a file that the user has never
 * heard of.
 */
export function assertWritable(home: string): void {
  let nearest = resolve(home);
  while (!existsSync(nearest) && dirname(nearest) !== nearest) nearest = dirname(nearest);
  try {
    accessSync(nearest, constants.W_OK);
  } catch (error) {
    const cause = hasCode(error, 'EROFS') ? 'is on a read-only disk' : 'cannot be written to';
    throw new Problem(
      `Redline keeps its state in ${home}, which ${cause}. Set REDLINE_HOME to a folder that you can write to.`,
    );
  }
}

import { isUtf8 } from 'node:buffer';
import { chmod, readdir, rm } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { ifMissing } from './errors';

async function unlock(folder: string): Promise<void> {
  await chmod(folder, 0o700);
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) await unlock(join(folder, entry.name)).catch(ifMissing);
  }
}

/**
 * Removes one of Redline's own folders, even where an overlay or a build tool left parts that their
 * owner cannot enter.
 */
export async function removeTree(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 2 });
  // A removal that has failed in one folder still goes on in the others.
  await remove().catch(() => unlock(folder).catch(ifMissing).then(remove));
}

/** Removes the entries whose names are not UTF-8, which no string can name. */
export async function removeMisnamed(folder: string): Promise<void> {
  for (const name of await readdir(folder, { encoding: 'buffer' })) {
    if (isUtf8(name)) continue;
    await rm(Buffer.concat([Buffer.from(folder + sep), name]), { recursive: true, force: true });
  }
}

import { mkdir, open, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import * as z from 'zod';
import { mapConcurrently } from './async';
import { hasCode, ifMissing, Problem } from './errors';
import { newId } from './hash';
import { parseJson } from './text';

/** A stored id. It names a file or a folder, so it must not be a path. */
export const Id = z.string().regex(/^[\w-]+$/);

/** Writes one of Redline's own files so that a crash leaves the old content or the new. */
export async function writeWhole(file: string, content: string | Uint8Array): Promise<void> {
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  const temporary = `${file}.${newId()}.tmp`;
  try {
    await writeFile(temporary, content, { mode: 0o600 });
    await rename(temporary, file);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  }
}

export async function readStored<T>(file: string, schema: z.ZodType<T>): Promise<T | undefined> {
  const text = await readFile(file, 'utf8').catch(ifMissing);
  if (text === undefined) return undefined;
  const parsed = schema.safeParse(parseJson(text));
  if (parsed.success) return parsed.data;
  const cause = z.prettifyError(parsed.error);
  throw new Problem(
    `${file} is damaged or from a newer Redline. Update, or move it away.\n${cause}`,
  );
}

/** Resolves once these files, and their names in their folders, would outlast a power cut. */
export async function flush(files: string[]): Promise<void> {
  // Windows flushes only what is open for writing, and no folder.
  const isWindows = process.platform === 'win32';
  const folders = isWindows ? [] : [...new Set(files.map(dirname))];
  const flushOne = async (path: string): Promise<void> => {
    const handle = await open(path, isWindows ? 'r+' : 'r');
    await handle.sync().finally(() => handle.close());
  };
  // A file may have been deleted, and some file systems cannot flush.
  const unlessPointless = (error: unknown): undefined =>
    hasCode(error, 'EINVAL', 'ENOTSUP', 'EACCES', 'EPERM', 'ELOOP') ? undefined : ifMissing(error);
  await mapConcurrently(
    [...files, ...folders],
    (path) => flushOne(path).catch(unlessPointless),
    16,
  );
}

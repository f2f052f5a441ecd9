import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import * as z from 'zod';
import { flush, readStored, writeWhole } from '../util/stored';
import { StoredChange } from './blobs';

const Entry = z.object({ version: z.literal(1), files: z.array(StoredChange) });

/** The write that is under way in a workspace. One that is found under the lock was interrupted. */
export class Journal {
  constructor(private readonly file: string) {}

  get exists(): boolean {
    return existsSync(this.file);
  }

  async read(): Promise<StoredChange[] | undefined> {
    return (await readStored(this.file, Entry))?.files;
  }

  async begin(files: StoredChange[]): Promise<void> {
    await writeWhole(this.file, JSON.stringify({ version: 1, files }));
    await flush([this.file]);
  }

  end(): Promise<void> {
    return rm(this.file, { force: true });
  }
}

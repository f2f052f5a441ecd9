import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import * as z from 'zod';
import { flush, readStored, writeWhole } from '../util/stored';
import { StoredChange } from '../workspace/blobs';

const Entry = z.object({ version: z.literal(1), files: z.array(StoredChange) });

/**
 * Records the write that is under way in a workspace. An entry found under the lock belongs to an
 * interrupted write.
 */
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

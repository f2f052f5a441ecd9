import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { ifMissing } from '../util/errors';
import { sha256 } from '../util/hash';
import { writeWhole } from '../util/stored';
import { parseJson } from '../util/text';

/** The shape of the editor's secret storage. */
export interface SecretStore {
  get(key: string): PromiseLike<string | undefined>;
  store(key: string, value: string): PromiseLike<void>;
  delete(key: string): PromiseLike<void>;
}

export function secretsFolder(home: string): string {
  return join(home, 'secrets');
}

/** Stores secrets outside the editor, in files that only the user can read. */
export function secretFiles(home: string): SecretStore {
  const fileOf = (key: string): string => join(secretsFolder(home), sha256(key));
  return {
    get: (key) => readFile(fileOf(key), 'utf8').catch(ifMissing),
    store: (key, value) => writeWhole(fileOf(key), value),
    delete: (key) => rm(fileOf(key), { force: true }),
  };
}

/** One value in a store. What cannot be read counts as missing, since the user can give it again. */
export class StoredSecret<T> {
  constructor(
    private readonly store: SecretStore,
    private readonly key: string,
    private readonly schema: z.ZodType<T>,
  ) {}

  async read(): Promise<T | undefined> {
    const stored = z.object({ version: z.literal(1), value: this.schema });
    return stored.safeParse(parseJson((await this.store.get(this.key)) ?? '')).data?.value;
  }

  async write(value: T): Promise<void> {
    await this.store.store(this.key, JSON.stringify({ version: 1, value }));
  }

  async forget(): Promise<void> {
    await this.store.delete(this.key);
  }
}

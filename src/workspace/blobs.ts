import { readdir, readFile, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { ifMissing, Problem } from '../util/errors';
import { sha256 } from '../util/hash';
import { flush, writeWhole } from '../util/stored';
import { statAt } from './list-tree';
import type { Change, FileState } from './workspace';

const StoredState = z.lazy(() =>
  z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('absent') }),
    z.object({
      kind: z.literal('file'),
      hash: z.string().regex(/^[0-9a-f]{64}$/),
      mode: z.number().optional(),
    }),
    z.object({ kind: z.literal('link'), target: z.string() }),
  ]),
);
export type StoredState = z.infer<typeof StoredState>;

export const StoredChange = z.lazy(() =>
  z.object({
    path: z.string(),
    base: StoredState,
    next: StoredState,
    contested: z.boolean().optional(),
    emptyFolder: z.string().optional(),
  }),
);
export type StoredChange = z.infer<typeof StoredChange>;

/** File contents by hash, outside the workspace. */
export class BlobStore {
  constructor(private readonly folder: string) {}

  /** The contents are on the disk when this returns, so that a power cut loses none. */
  async store(changes: Change[]): Promise<StoredChange[]> {
    const stored: StoredChange[] = [];
    for (const { contestedLines: _, ...change } of changes) {
      stored.push({
        ...change,
        base: await this.put(change.base),
        next: await this.put(change.next),
      });
    }
    const hashes = stored
      .flatMap(({ base, next }) => [base, next])
      .flatMap((state) => (state.kind === 'file' ? state.hash : []));
    await flush([...new Set(hashes)].map((hash) => join(this.folder, hash)));
    return stored;
  }

  async load(stored: StoredChange[]): Promise<Change[]> {
    const changes: Change[] = [];
    for (const change of stored) {
      const base = await this.get(change.base, change.path);
      changes.push({ ...change, base, next: await this.get(change.next, change.path) });
    }
    return changes;
  }

  /** Removes the contents that were stored longest ago, until the rest fit. */
  async shrinkTo(quotaBytes: number): Promise<void> {
    const blobs: { file: string; size: number; mtimeMs: number }[] = [];
    for (const name of (await readdir(this.folder).catch(ifMissing)) ?? []) {
      const file = join(this.folder, name);
      const stats = await stat(file).catch(ifMissing);
      if (stats) blobs.push({ file, size: stats.size, mtimeMs: stats.mtimeMs });
    }
    let kept = 0;
    for (const blob of blobs.sort((a, b) => b.mtimeMs - a.mtimeMs)) {
      kept += blob.size;
      if (kept > quotaBytes) await rm(blob.file, { force: true });
    }
  }

  async put(state: FileState): Promise<StoredState> {
    if (state.kind !== 'file') return state;
    const hash = sha256(state.bytes);
    const file = join(this.folder, hash);
    const now = new Date();
    const isWhole = (await readFile(file).catch(() => undefined))?.equals(state.bytes);
    const write = (): Promise<void> => writeWhole(file, state.bytes);
    await (isWhole ? utimes(file, now, now).catch(write) : write());
    return { kind: 'file', hash, mode: state.mode };
  }

  /** Returns a stamp that changes whenever the stored content may have changed. */
  stampOf(state: StoredState): string | undefined {
    const stats = state.kind === 'file' ? statAt(join(this.folder, state.hash)) : undefined;
    return stats && `${stats.ino} ${stats.size} ${stats.mtimeMs}`;
  }

  /** Returns undefined if the content is missing or damaged. */
  async read(hash: string): Promise<Buffer | undefined> {
    const bytes = /^[0-9a-f]{64}$/.test(hash)
      ? await readFile(join(this.folder, hash)).catch(ifMissing)
      : undefined;
    return bytes && sha256(bytes) === hash ? bytes : undefined;
  }

  async get(state: StoredState, path: string): Promise<FileState> {
    if (state.kind !== 'file') return state;
    const bytes = await this.read(state.hash);
    if (bytes) return { kind: 'file', bytes, mode: state.mode };
    throw new Problem(`The stored copy of ${path} was cleaned up or damaged. Nothing was changed.`);
  }
}

/** Holds what files were before each write, for every chat. */
export function checkpointsIn(home: string): BlobStore {
  return new BlobStore(join(home, 'checkpoints'));
}

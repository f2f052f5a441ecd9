import { existsSync } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { LOG_NAME } from '../chat/chat';
import { shrinkPool } from '../exec/copy/pool';
import { MAX_COPY_BYTES } from '../exec/copy/workload';
import { ifMissing } from '../util/errors';
import { sum } from '../util/lists';
import { tryLock } from '../util/lock';
import { removeTree } from '../util/remove-tree';
import { writeWhole } from '../util/stored';
import { plural } from '../util/text';
import { BlobStore, checkpointsIn } from '../workspace/blobs';
import { statAt } from '../workspace/list-tree';
import type { Host } from './host';

export const SCRATCH_LOCK = 'scratch.lock';
export const PROOFS = 'proofs';
export const HOOKS = 'hooks';
export const HOOK_LOCK = 'hook.lock';

const MB = 1024 * 1024;
const DAY_MS = 24 * 60 * 60_000;
const EVERY_MS = DAY_MS / 24;
const KEEP_CHATS_MS = 30 * DAY_MS;

export interface Quotas {
  checkpoints: number;
  /** This quota covers logs, command output and rejected drafts. */
  chats: number;
  /** This quota covers what commands built on overlays, and the checkouts of batches. */
  scratch: number;
  /** This quota covers the copies of projects in which commands run. */
  copies: number;
  /** This quota covers the copies of files from before a command. */
  originals: number;
}

interface StoredChat {
  folder: string;
  usedAt: number;
  /** A process that uses the folder holds one of these locks. */
  locks: string[];
}

async function pathsIn(folder: string): Promise<string[]> {
  return ((await readdir(folder).catch(ifMissing)) ?? []).map((name) => join(folder, name));
}

/** A folder that cannot be entered, such as an overlay's work folder, counts as empty. */
async function sizeOf(path: string): Promise<number> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  return sum(await Promise.all((await pathsIn(path).catch(() => [])).map(sizeOf)));
}

/** Lists the stored chats, oldest first. */
async function storedChats(home: string): Promise<StoredChat[]> {
  const chats: StoredChat[] = [];
  for (const workspace of await pathsIn(join(home, 'workspaces'))) {
    for (const folder of await pathsIn(join(workspace, 'chats'))) {
      const stats = await lstat(join(folder, LOG_NAME)).catch(ifMissing);
      const locks = [`${LOG_NAME}.lock`, SCRATCH_LOCK].map((name) => join(folder, name));
      if (stats) chats.push({ folder, usedAt: stats.mtimeMs, locks });
    }
  }
  return chats.sort((a, b) => a.usedAt - b.usedAt);
}

/** Lists the folders in `parent` that have not been written to for this long. */
async function unusedIn(parent: string, ms: number, lock: string): Promise<StoredChat[]> {
  const folders = (await pathsIn(parent)).filter(
    (folder) => Date.now() - (statAt(folder)?.mtimeMs ?? 0) > ms,
  );
  return folders.map((folder) => ({ folder, usedAt: 0, locks: [join(folder, lock)] }));
}

/** Lists the tasks of batches that were interrupted. Their checkouts can be made again. */
async function batchTasks(home: string): Promise<StoredChat[]> {
  const tasks: StoredChat[] = [];
  for (const batch of await pathsIn(join(home, 'batches'))) {
    for (const folder of await pathsIn(batch))
      tasks.push({ folder, usedAt: 0, locks: [`${batch}.lock`] });
  }
  return tasks;
}

/**
 * Removes these parts of chats that no process is using, until `excess` bytes are freed. Returns
 * the excess that remains.
 */
async function free(chats: StoredChat[], parts: string[], excess: number): Promise<number> {
  let left = excess;
  for (const { folder, locks } of chats) {
    if (left <= 0) break;
    const releases = locks.map((lock) => tryLock(lock));
    try {
      for (const part of releases.every(Boolean) ? parts : []) {
        left -= await sizeOf(join(folder, part));
        await removeTree(join(folder, part));
      }
    } finally {
      for (const release of releases) release?.();
    }
  }
  return left;
}

async function excessOf(chats: StoredChat[], parts: string[], quota: number): Promise<number> {
  let total = 0;
  for (const { folder } of chats)
    for (const part of parts) total += await sizeOf(join(folder, part));
  return total - quota;
}

/**
 * Returns how many whole chats were removed. An undecided draft is never removed, nor is its chat.
 */
export async function keepToQuotas(home: string, quotas: Quotas): Promise<number> {
  await checkpointsIn(home).shrinkTo(quotas.checkpoints);
  await new BlobStore(join(home, 'originals')).shrinkTo(quotas.originals);
  await shrinkPool(home, quotas.copies);
  const unused = [
    // A proof removes its own folder unless it is killed, and takes its lock only with its first run.
    ...(await unusedIn(join(home, PROOFS), EVERY_MS, SCRATCH_LOCK)),
    ...(await unusedIn(join(home, HOOKS), KEEP_CHATS_MS, HOOK_LOCK)),
  ];
  await free(unused, [''], Number.POSITIVE_INFINITY);
  const chats = await storedChats(home);
  const withScratch = [...(await batchTasks(home)), ...chats];
  const scratch = ['draft/scratch', 'chat/draft/scratch', 'cloning', 'checkout'];
  await free(withScratch, scratch, await excessOf(withScratch, scratch, quotas.scratch));

  const extras = ['output', 'rejected'];
  const excess = await free(
    chats,
    extras,
    await excessOf(chats, [...extras, LOG_NAME], quotas.chats),
  );
  const hasDraft = (folder: string): boolean =>
    ['draft.json', 'draft.jsonl'].some((name) => existsSync(join(folder, 'draft', name)));
  const old = chats.filter(
    ({ folder, usedAt }) => Date.now() - usedAt > KEEP_CHATS_MS && !hasDraft(folder),
  );
  await free(old, [''], excess);
  return old.filter(({ folder }) => !existsSync(folder)).length;
}

/**
 * Cleans up at most once an hour, in whichever process comes first. Returns what to tell the user.
 */
export async function cleanUp(host: Host): Promise<string | undefined> {
  const mark = join(host.home, 'cleaned-up');
  const last = (await lstat(mark).catch(ifMissing))?.mtimeMs ?? 0;
  if (Date.now() - last < EVERY_MS) return undefined;
  await writeWhole(mark, '');
  const { checkpointQuotaMb, chatQuotaMb } = host.settings();
  const removed = await keepToQuotas(host.home, {
    checkpoints: checkpointQuotaMb * MB,
    chats: chatQuotaMb * MB,
    scratch: 5000 * MB,
    copies: 2 * MAX_COPY_BYTES,
    originals: 300 * MB,
  });
  if (removed === 0) return undefined;
  return `Removed ${plural(removed, 'chat')} of over 30 days ago, to keep chats within ${chatQuotaMb} MB.`;
}

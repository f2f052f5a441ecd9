import { existsSync, mkdirSync } from 'node:fs';
import { lstat, readdir, readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import envPaths from 'env-paths';
import * as z from 'zod';
import { ifMissing, Problem } from '../../util/errors';
import { newId, sha256 } from '../../util/hash';
import { type Release, tryLock } from '../../util/lock';
import { removeTree } from '../../util/remove-tree';
import { readStored, writeWhole } from '../../util/stored';
import { traced } from '../../util/trace';
import { realLocation } from '../../workspace/disk';
import { statAt } from '../../workspace/list-tree';

const KEEP_UNUSED_MS = 7 * 24 * 60 * 60_000;
// Windows allows 260 characters for a whole path.
const MAX_WINDOWS_CHARS = 64;
const SCRATCHPADS = 'scratchpads';
const LABEL = 'label.json';

const Label = z.object({
  version: z.literal(1),
  trees: z.array(z.string()),
  bytes: z.number(),
  /**
   * Says whose leftovers the copy holds. The value is the content of a file that goes with the
   * owner's draft.
   */
  owner: z.string().optional(),
  /** This is the path of the owner's file, if the owner still needs the leftovers. */
  neededBy: z.string().optional(),
});
type Label = z.infer<typeof Label>;

/** One copy of a checkout, locked for its user. */
export interface Claim {
  folder: string;
  /** Whether nobody else has used the copy since this owner did. */
  isOwn: boolean;
  /** Call this last. A copy that is not labelled, as after a crash, belongs to nobody. */
  label(state: { bytes: number | undefined; isNeeded: boolean }): Promise<void>;
  unlock: Release;
}

/**
 * Lists the folders where copies may be kept, the best first. A space in the path breaks a `#!`
 * line and many scripts.
 */
export function poolFolders(home: string): string[] {
  const name = sha256(home).slice(0, 6);
  const all = [
    join(home, 'copies'),
    join(envPaths('redline', { suffix: '' }).cache, name),
    join(tmpdir(), `redline-${name}`),
  ].map(realLocation);
  const isPlain = (folder: string): boolean =>
    /^[\p{L}\p{N}_.~:/\\-]+$/u.test(folder) &&
    (process.platform !== 'win32' || folder.length <= MAX_WINDOWS_CHARS);
  return [
    ...all.filter(isPlain),
    ...all.filter((folder) => !isPlain(folder)).sort((a, b) => a.length - b.length),
  ];
}

/**
 * The scratchpad lies beside the copies, since a command's `$SCRATCH/x` would break at a space too.
 */
export function scratchpadFolder(home: string, chatFolder: string): string {
  return join(poolFolders(home)[0] ?? home, SCRATCHPADS, sha256(chatFolder).slice(0, 12));
}

function labelOf(folder: string): Promise<Label | undefined> {
  return readStored(join(folder, LABEL), Label).catch(traced("Reading a copy's label"));
}

function ownerIn(file: string): Promise<string | undefined> {
  return readFile(file, 'utf8').catch(ifMissing);
}

async function isNeeded(label: Label | undefined): Promise<boolean> {
  return label?.neededBy !== undefined && (await ownerIn(label.neededBy)) === label.owner;
}

async function copiesIn(pool: string): Promise<string[]> {
  const names = (await readdir(pool).catch(traced(`Listing ${pool}`))) ?? [];
  return names.filter((name) => /^[0-9a-f]{6}\d+$/.test(name)).map((name) => join(pool, name));
}

/** In a shared temp folder, another user may have made the pool. */
function isOurs(pool: string): boolean {
  const stats = statAt(pool);
  return stats?.isDirectory() === true && stats.uid === (process.getuid?.() ?? stats.uid);
}

/** A copy takes long to make, so chats take turns with the existing copies. */
export async function claimCopy(
  pool: string,
  trees: string[],
  kind: string,
  ownerFile: string,
): Promise<Claim> {
  mkdirSync(pool, { recursive: true, mode: 0o700 });
  if (!isOurs(pool))
    throw new Problem(`${pool} belongs to another user. Remove it, or set TMPDIR.`);
  const known = await ownerIn(ownerFile);
  const owner = known ?? newId();
  if (!known) await writeWhole(ownerFile, owner);
  const start = join(pool, sha256([kind, ...trees].join('\0')).slice(0, 6));

  const take = async (
    folder: string,
    isWanted: (label?: Label) => Promise<boolean>,
  ): Promise<Claim | undefined> => {
    const unlock = tryLock(`${folder}.lock`);
    if (!unlock) return undefined;
    const label = await labelOf(folder);
    if (!(await isWanted(label))) return void unlock();
    const write = (more: Partial<Label>): Promise<void> =>
      writeWhole(
        join(folder, LABEL),
        JSON.stringify({ version: 1, trees, bytes: label?.bytes ?? 0, ...more }),
      );
    await write({}).catch(traced("Writing a copy's label"));
    return {
      folder,
      isOwn: label?.owner === owner,
      label: ({ bytes = label?.bytes ?? 0, isNeeded: needed }) =>
        write({ bytes, owner, neededBy: needed ? ownerFile : undefined }),
      unlock,
    };
  };
  const existing = (await copiesIn(pool)).filter((folder) => folder.startsWith(start));
  const isMine = async (label?: Label): Promise<boolean> => label?.owner === owner;
  const isFree = async (label?: Label): Promise<boolean> => !(await isNeeded(label));
  for (const isWanted of [isMine, isFree]) {
    for (const folder of existing) {
      const claim = await take(folder, isWanted);
      if (claim) return claim;
    }
  }
  for (let number = 0; ; number++) {
    const claim = await take(start + number, isFree);
    if (claim) return claim;
  }
}

/** Removes a copy, unless it is in use. */
export async function removeCopy(folder: string): Promise<void> {
  const unlock = tryLock(`${folder}.lock`);
  if (unlock) await removeTree(folder).finally(unlock);
}

/**
 * Removes copies of checkouts that are gone, copies unused for a week, and then the oldest that
 * exceed the quota.
 */
export async function shrinkPool(home: string, quota: number): Promise<void> {
  const copies: { folder: string; usedAt: number; label?: Label }[] = [];
  for (const pool of poolFolders(home).filter(isOurs)) {
    for (const name of (await readdir(join(pool, SCRATCHPADS)).catch(ifMissing)) ?? []) {
      const folder = join(pool, SCRATCHPADS, name);
      if (Date.now() - (statAt(folder)?.mtimeMs ?? 0) > KEEP_UNUSED_MS) await removeTree(folder);
    }
    for (const folder of await copiesIn(pool)) {
      const usedAt = (await lstat(join(folder, LABEL)).catch(ifMissing))?.mtimeMs ?? 0;
      copies.push({ folder, usedAt, label: await labelOf(folder) });
    }
  }
  let left = quota;
  for (const { folder, usedAt, label } of copies.sort((a, b) => b.usedAt - a.usedAt)) {
    const isUseful = label?.trees.every(existsSync) && Date.now() - usedAt < KEEP_UNUSED_MS;
    if (label && isUseful && label.bytes <= left) {
      left -= label.bytes;
    } else {
      await removeCopy(folder);
    }
  }
}

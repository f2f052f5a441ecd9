import { mapConcurrently } from '../util/async';
import { messageOf, Problem } from '../util/errors';
import { flush } from '../util/stored';
import { trace, traced } from '../util/trace';
import type { StoredChange } from '../workspace/blobs';
import { isSpeltSo } from '../workspace/disk';
import { statAt } from '../workspace/list-tree';
import { ancestorsOf, diskPath } from '../workspace/paths';
import { ABSENT, type Change, modeOf, sameState, type Workspace } from '../workspace/workspace';
import { currentState } from './changeset';
import { Conflict, describeConflict, Overtaken } from './conflict';
import { rebase } from './rebase';
import { finishInterrupted, type RepairTarget } from './repair';
import { whileOnlyWriter } from './write-lock';

const OWNER_WRITE = 0o200;
const MAX_TRIES_WHILE_TYPING = 20;

/** A write failed, and so did putting the old content back. The checkpoint still has it. */
export class PartlyWritten extends Problem {}

export interface ApplyTarget extends RepairTarget {
  /** Runs before the first write, so that the write can be undone. */
  onCheckpoint(files: StoredChange[]): Promise<void> | void;
}

/** The only function that changes the user's files. It writes all of the changes or none. */
export function applyChanges(accepted: Change[], target: ApplyTarget): Promise<Change[]> {
  const { workspace, journal } = target;
  return whileOnlyWriter(target.home, async () => {
    await repair(target);
    const changes = await onCurrentFiles(accepted, workspace);
    if (changes.length === 0) return [];
    const noted = await mapConcurrently(changes, async (change) => ({
      ...change,
      emptyFolder: await emptyFolderAbove(change, workspace),
    }));
    const stored = await target.checkpoints.store(noted);
    await target.onCheckpoint(stored);
    await journal.begin(stored);
    const written = await writeAll(changes, workspace).catch(async (error) => {
      // What is left half written stays in the journal, for the next start.
      if (!(error instanceof PartlyWritten)) await journal.end();
      throw error;
    });
    await journal.end().catch(traced('Closing the journal'));
    return written;
  });
}

/** Finishes an interrupted write. Call this at start-up, before reading the files. */
export async function repairFiles(target: RepairTarget): Promise<void> {
  if (target.journal.exists) await whileOnlyWriter(target.home, () => repair(target));
}

function repair(target: RepairTarget): Promise<void> {
  return finishInterrupted(target, (due) => writeAll(due.sort(deletionsFirst), target.workspace));
}

async function writeAll(changes: Change[], workspace: Workspace): Promise<Change[]> {
  const started: Change[] = [];
  try {
    for (const change of changes) await writeOne(change, workspace, started);
  } catch (error) {
    await rollBack(started, workspace, error);
    if (error instanceof Problem) throw error;
    throw new Problem(`The write failed, and the old content is in place: ${messageOf(error)}`);
  }
  // The journal may be removed only once the written files have reached the disk.
  const files = started.flatMap(({ path }) => diskPath(workspace.roots, path) ?? []);
  await flush(files.filter((file) => !statAt(file)?.isSymbolicLink())).catch(
    traced('Flushing the written files'),
  );
  return started;
}

/** The user may be typing elsewhere in the file, so the change is fitted to it at the last moment. */
async function writeOne(planned: Change, workspace: Workspace, started: Change[]): Promise<void> {
  await assertNoLinkAbove(workspace, planned.path);
  for (let tries = 0; tries < MAX_TRIES_WHILE_TYPING; tries++) {
    const change = await onCurrentFile(planned, workspace);
    if (change.contested) throw conflict([describeConflict(planned, change)]);
    if (change.base.kind === 'absent') await assertNoNamesake(workspace, change.path);
    started.push(change);
    try {
      return await workspace.write(change);
    } catch (error) {
      if (!(error instanceof Overtaken)) throw error;
      started.pop();
    }
  }
  throw conflict([`${planned.path} kept changing as it was written`]);
}

function conflict(causes: string[]): Conflict {
  return new Conflict(`Nothing was written: ${causes.join('; ')}.`);
}

async function onCurrentFile(
  { path, base, next, emptyFolder }: Change,
  workspace: Workspace,
): Promise<Change> {
  const change = { path, base, next, ...(emptyFolder && { emptyFolder }) };
  return rebase(change, await currentState(workspace, path), workspace.encoding(path));
}

async function emptyFolderAbove(
  { path, base }: Change,
  workspace: Workspace,
): Promise<string | undefined> {
  for (const folder of base.kind === 'absent' ? ancestorsOf(path).reverse() : []) {
    if ((await workspace.stat(folder))?.kind !== 'folder') continue;
    return (await workspace.list(folder)).length === 0 ? folder : undefined;
  }
  return undefined;
}

async function onCurrentFiles(accepted: Change[], workspace: Workspace): Promise<Change[]> {
  const changes: Change[] = [];
  const causes: string[] = [];
  for (const planned of accepted) {
    const change = await onCurrentFile(planned, workspace);
    if (sameState(change.base, change.next)) continue;
    if (isReadOnly(change)) {
      throw new Problem(
        `Nothing was written: ${change.path} is read-only. Make it writable first.`,
      );
    }
    if (change.contested) causes.push(describeConflict(planned, change));
    changes.push(change);
  }
  if (causes.length > 0) throw conflict(causes);
  return changes.sort(deletionsFirst);
}

/** Deletions go first, since a new file may take the place of a folder, or the reverse. */
function deletionsFirst(a: Change, b: Change): number {
  return Number(b.next.kind === 'absent') - Number(a.next.kind === 'absent');
}

function isReadOnly({ base, next }: Change): boolean {
  const writable = [base, next].map((state) => (modeOf(state) ?? OWNER_WRITE) & OWNER_WRITE);
  return !writable.some(Boolean);
}

// Paths were resolved when they were proposed, but a folder may have become a link since.
async function assertNoLinkAbove(workspace: Workspace, path: string): Promise<void> {
  for (const folder of ancestorsOf(path)) {
    if ((await workspace.stat(folder))?.kind !== 'link') continue;
    throw new Problem(`Nothing was written: ${folder} has become a link. Ask for the edit again.`);
  }
}

/** Where the disk ignores case, a new file would replace one of another spelling. */
async function assertNoNamesake(workspace: Workspace, path: string): Promise<void> {
  const file = diskPath(workspace.roots, path);
  if (!file || isSpeltSo(file) || statAt(file)?.isDirectory() !== false) return;
  throw conflict([`${path} exists under another spelling of its name`]);
}

async function rollBack(started: Change[], workspace: Workspace, cause: unknown): Promise<void> {
  const stuck: string[] = [];
  for (const { path, base } of started.reverse()) {
    try {
      const current = await currentState(workspace, path).catch(traced(`Reading ${path}`, ABSENT));
      if (!sameState(current, base)) await workspace.write({ path, base: current, next: base });
    } catch (error) {
      trace(`Putting ${path} back`, error);
      stuck.push(path);
    }
  }
  if (stuck.length === 0) return;
  throw new PartlyWritten(
    `The write failed (${messageOf(cause)}) and ${stuck.join(', ')} could not be put back. ` +
      'Fix the cause, then rewind the files: the old content is in a checkpoint.',
  );
}

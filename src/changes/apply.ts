import { messageOf, Problem } from '../util/errors';
import { trace, traced } from '../util/trace';
import { ancestorsOf } from '../workspace/paths';
import { ABSENT, type Change, modeOf, sameState, type Workspace } from '../workspace/workspace';
import type { BlobStore, StoredChange } from './blobs';
import { currentState } from './changeset';
import { rebase } from './rebase';

const OWNER_WRITE = 0o200;

export class Conflict extends Problem {
  constructor(readonly paths: string[]) {
    super(`Nothing was written: the same lines of ${paths.join(', ')} were changed meanwhile.`);
  }
}

/** A write failed, and so did putting the old content back. The checkpoint still has it. */
export class PartlyWritten extends Problem {}

export interface ApplyTarget {
  workspace: Workspace;
  checkpoints: BlobStore;
  /** Called before the first write, so that a crash halfway can be undone. */
  onCheckpoint(files: StoredChange[]): void;
}

/** The only function that changes the user's files. It writes all of the changes or none. */
export async function applyChanges(accepted: Change[], target: ApplyTarget): Promise<Change[]> {
  const { workspace } = target;
  const changes = await onCurrentFiles(accepted, workspace);
  if (changes.length === 0) return [];
  target.onCheckpoint(await target.checkpoints.store(changes));

  const started: Change[] = [];
  try {
    for (const change of changes) {
      await assertNoLinkAbove(workspace, change.path);
      const current = await currentState(workspace, change.path);
      if (!sameState(current, change.base)) throw new Conflict([change.path]);
      started.push(change);
      await workspace.write(change);
    }
  } catch (error) {
    // A write that reports a conflict has changed nothing, and the file is the user's.
    if (error instanceof Conflict && started.at(-1)?.path === error.paths[0]) started.pop();
    await rollBack(started, workspace, error);
    if (error instanceof Problem) throw error;
    throw new Problem(`The write failed, and the old content is in place: ${messageOf(error)}`);
  }
  return changes;
}

async function onCurrentFiles(accepted: Change[], workspace: Workspace): Promise<Change[]> {
  const changes: Change[] = [];
  for (const { path, base, next } of accepted) {
    const current = await currentState(workspace, path);
    const change = rebase({ path, base, next }, current, workspace.encoding(path));
    if (sameState(change.base, change.next)) continue;
    if (isReadOnly(change)) {
      throw new Problem(`Nothing was written: ${path} is read-only. Make it writable first.`);
    }
    changes.push(change);
  }
  const contested = changes.filter((change) => change.contested);
  if (contested.length > 0) throw new Conflict(contested.map(({ path }) => path));
  // Deletions go first, since a new file may take the place of a folder, or the reverse.
  return changes.sort(
    (a, b) => Number(b.next.kind === 'absent') - Number(a.next.kind === 'absent'),
  );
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

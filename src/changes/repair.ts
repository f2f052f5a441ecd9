import { messageOf } from '../util/errors';
import type { BlobStore } from '../workspace/blobs';
import { type Change, type FileState, sameState, type Workspace } from '../workspace/workspace';
import { currentState } from './changeset';
import type { Journal } from './journal';

export interface RepairTarget {
  workspace: Workspace;
  checkpoints: BlobStore;
  journal: Journal;
  home: string;
  /** Says what was done about a write that a crash had interrupted. */
  onRepair(message: string): void;
}

/** A file is written in place, so a crash leaves it with only the start of its content. */
function isStump(current: FileState, { base, next }: Change): boolean {
  if (current.kind === 'absent') return base.kind !== next.kind;
  // After a power cut, what never reached the disk can read as zeros.
  const written = current.kind === 'file' ? current.bytes.findLastIndex(Boolean) + 1 : 0;
  const begins = (state: FileState): boolean =>
    current.kind === 'file' &&
    state.kind === 'file' &&
    state.bytes.subarray(0, written).equals(current.bytes.subarray(0, written));
  return begins(next) || begins(base);
}

/**
 * Completes an interrupted write, since its changes were accepted. A file that someone has changed
 * since is left alone.
 */
export async function finishInterrupted(
  { workspace, checkpoints, journal, onRepair }: RepairTarget,
  write: (changes: Change[]) => Promise<unknown>,
): Promise<void> {
  if (!journal.exists) return;
  const found = {
    written: [] as string[],
    unwritten: [] as Change[],
    torn: [] as Change[],
    changed: [] as string[],
  };
  try {
    for (const change of await checkpoints.load((await journal.read()) ?? [])) {
      const current = await currentState(workspace, change.path);
      if (sameState(current, change.next)) found.written.push(change.path);
      else if (sameState(current, change.base)) found.unwritten.push(change);
      else if (isStump(current, change)) found.torn.push({ ...change, base: current });
      else found.changed.push(change.path);
    }
    const hadBegun = found.written.length + found.torn.length > 0;
    const due = hadBegun ? [...found.torn, ...found.unwritten] : [];
    await write(due);
    const unwritten = found.unwritten.map(({ path }) => path);
    onRepair(
      [
        'A write was interrupted.',
        due.length > 0 &&
          `Redline has now completed ${due.map(({ path }) => path).join(', ')}, as accepted.`,
        due.length === 0 &&
          (unwritten.length > 0
            ? `It had not reached ${unwritten.join(', ')}.`
            : 'No file is torn.'),
        found.changed.length > 0 &&
          `Check ${found.changed.join(', ')}, which changed since and is left as it is.`,
      ]
        .filter(Boolean)
        .join(' '),
    );
  } catch (error) {
    onRepair(
      `A write was interrupted, and a file may be torn. It cannot be repaired: ${messageOf(error)}`,
    );
  }
  await journal.end();
}

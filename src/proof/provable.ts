import { Review } from '../changes/review';
import type { CheckedProject } from '../checks/candidate';
import { Candidate } from '../checks/candidate';
import { Problem } from '../util/errors';
import { newId } from '../util/hash';
import { someOf } from '../util/text';
import type { Change } from '../workspace/workspace';
import { Parts } from './parts';
import type { Proof } from './proof';

/** A change in parts, and the content that has all of them. */
export interface Provable extends Pick<Proof, 'of' | 'base' | 'since' | 'leftOut'> {
  parts: Parts;
  candidate: Candidate;
}

export interface WorkingChanges {
  changes: Change[];
  /** These files differ and cannot be compared. */
  leftOut: Proof['leftOut'];
}

/**
 * Prepares a change that is on disk for proof. The snapshot comes first, so that a save in between
 * is noticed.
 */
export async function ofFiles(
  project: CheckedProject,
  find: () => Promise<WorkingChanges>,
  base?: string,
): Promise<Provable> {
  const { workspace, snapshots } = project;
  const unsaved = workspace.unsaved();
  if (unsaved.length > 0)
    throw new Problem(`Proof is about the saved files. Save ${someOf(unsaved)} first.`);
  const snapshot = await snapshots.take();
  const { changes, leftOut } = await find();
  const parts = Parts.of(await Review.open(newId(), changes, workspace), new Map());
  const candidate = Candidate.ofChangedFiles(project, snapshot, parts.only([]));
  return { of: 'files', base, parts, candidate, leftOut };
}

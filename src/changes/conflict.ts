import { Problem } from '../util/errors';
import type { Change } from '../workspace/workspace';

/** The user's work and the accepted change cannot both be kept. */
export class Conflict extends Problem {}

/** A key was pressed between reading a buffer and editing it. Nothing has changed, so try again. */
export class Overtaken extends Error {}

export function hasUnsavedChanges(path: string): Problem {
  return new Problem(`Nothing was written: ${path} has unsaved changes. Save or close it first.`);
}

/** Says what became of the file, given the change as it was accepted and as it fits the file now. */
export function describeConflict(accepted: Change, { path, base: current }: Change): string {
  if (current.kind === 'absent') return `${path} was deleted meanwhile`;
  if (accepted.base.kind === 'absent') return `${path} was created meanwhile`;
  if (accepted.next.kind === 'absent')
    return `${path} was to be deleted, and has changed meanwhile`;
  return `the same lines of ${path} were changed meanwhile`;
}

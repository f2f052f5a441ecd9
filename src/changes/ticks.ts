import * as z from 'zod';
import { findHunks } from '../text/hunks';
import { Decision } from './diff-view';
import type { FileReview } from './file-review';

/** One decision of the user's. It names a place and holds no content, so it can be logged. */
export const Tick = z.lazy(() =>
  z.object({
    path: z.string(),
    decision: Decision,
    /** The hash of the file that the change was made to, and of what was proposed. */
    base: z.string(),
    proposed: z.string(),
    /** The lines of that base. Without them, it is about the whole file. */
    lines: z.tuple([z.int(), z.int()]).optional(),
  }),
);
export type Tick = z.infer<typeof Tick>;

type Range = [start: number, end: number];

/** Where lines of an earlier base are in the present one. */
function movedTo([start, end]: Range, earlier: string[], now: string[]): Range {
  const edits = findHunks(earlier, now);
  const move = (line: number, side: 'newStart' | 'newEnd'): number => {
    const edit = edits.findLast(({ oldStart }) => oldStart <= line);
    if (!edit) return line;
    return line < edit.oldEnd ? edit[side] : line + edit.newEnd - edit.oldEnd;
  };
  return [
    move(start, 'newStart'),
    end > start ? move(end - 1, 'newEnd') + 1 : move(start, 'newEnd'),
  ];
}

/**
 * A no covers whatever is proposed at its place, now or later. A yes covers only what the user
 * saw, and lifts a no only from a hunk that lies within its place.
 */
export function applyTick(file: FileReview, tick: Tick, earlierBase: string[] | undefined): void {
  const { decision, lines } = tick;
  const isSameBase = tick.base === file.baseHash;
  const known = isSameBase
    ? lines
    : lines && earlierBase && movedTo(lines, earlierBase, file.before);
  const [start, end] = known ?? [0, Number.POSITIVE_INFINITY];
  // Hunks never touch each other, so one that touches the place is at it.
  const atPlace = file.decisions
    .map((_, index) => index)
    .filter((index) => {
      const { oldStart = start, oldEnd = start } = file.hunks[index] ?? {};
      return decision === 'rejected'
        ? oldStart <= end && start <= oldEnd
        : oldStart >= start && oldEnd <= end;
    });
  if (decision !== 'rejected' && lines && !known) return;
  // Among lines that repeat, a diff may show the same hunk a little further on.
  const alike = (): number[] =>
    [...file.hunks.keys()].filter((index) => file.hashOf(index) === tick.proposed);
  for (const index of atPlace.length === 0 && decision === 'rejected' ? alike() : atPlace) {
    // A conflict that arose since has to be decided anew.
    if (decision !== 'rejected' && !isSameBase && file.isInConflict(index)) continue;
    const wasSeen = file.hashOf(lines ? index : undefined) === tick.proposed;
    file.decisions[index] = decision === 'accepted' && !wasSeen ? 'pending' : decision;
  }
}

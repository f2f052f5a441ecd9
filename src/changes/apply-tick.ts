import { findHunks } from '../text/hunks';
import type { FileReview } from './file-review';
import type { Tick } from './tick';

type LineRange = [start: number, end: number];

/** Maps a range of lines in an earlier base to the present base. */
function movedTo([start, end]: LineRange, earlier: string[], now: string[]): LineRange {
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
 * A rejection covers whatever is proposed at its place, now or later. An acceptance covers only
 * what the user saw, and lifts a rejection only from a hunk that lies within its place.
 */
export function applyTick(file: FileReview, tick: Tick, earlierBase: string[] | undefined): void {
  const { decision, lines } = tick;
  const isSameBase = tick.base === file.baseHash;
  const known = isSameBase
    ? lines
    : lines && earlierBase && movedTo(lines, earlierBase, file.before);
  const [start, end] = known ?? [0, Number.POSITIVE_INFINITY];
  // Hunks never touch each other, so a hunk that touches the range is the one that was meant.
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

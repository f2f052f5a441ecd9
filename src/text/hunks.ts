import { diffArrays } from 'diff';

/** Old lines `[oldStart, oldEnd)` become new lines `[newStart, newEnd)`. Lines count from 0. */
export interface Hunk {
  oldStart: number;
  oldEnd: number;
  newStart: number;
  newEnd: number;
}

type Anchor = [oldLine: number, newLine: number];

// The exact diff is quadratic in the number of edits. A count bounds it, not a clock, so that the
// same files always give the same hunks.
const MAX_EXACT_EDITS = 400;
const MAX_EDITS_BETWEEN_ANCHORS = 40;
const MAX_SLIDE = 3;

/** Returns the range from the first line that differs to the last. */
export function differingRange(before: string[], after: string[]): Hunk {
  const everything = { oldStart: 0, oldEnd: before.length, newStart: 0, newEnd: after.length };
  return withoutCommonEnds(before, after, everything);
}

export function findHunks(before: string[], after: string[]): Hunk[] {
  const range = differingRange(before, after);
  const hunks =
    exactHunks(before, after, range, MAX_EXACT_EDITS) ??
    gapsBetween(uniqueAnchors(before, after, range), range)
      .map((gap) => withoutCommonEnds(before, after, gap))
      .flatMap((gap) => exactHunks(before, after, gap, MAX_EDITS_BETWEEN_ANCHORS) ?? [gap]);
  return withInsertionsJoined(hunks, after);
}

/** A diff may match an old blank line with one inside a new text, and so cut one insertion in two. */
function withInsertionsJoined(hunks: Hunk[], after: string[]): Hunk[] {
  const joined: Hunk[] = [];
  const inserts = ({ oldStart, oldEnd }: Hunk): boolean => oldStart === oldEnd;
  for (const hunk of hunks) {
    const last = joined.at(-1);
    const gap =
      last && hunk.newStart - last.newEnd <= MAX_SLIDE
        ? after.slice(last.newEnd, hunk.newStart)
        : [];
    const repeatsAt = (start: number): boolean =>
      gap.length > 0 && gap.every((line, index) => after[start + index] === line);
    if (last && inserts(hunk) && repeatsAt(hunk.newEnd - gap.length)) {
      last.newEnd = hunk.newEnd - gap.length;
    } else if (
      last &&
      inserts(last) &&
      repeatsAt(last.newStart) &&
      last.newStart + gap.length <= last.newEnd
    ) {
      Object.assign(last, hunk, { newStart: last.newStart + gap.length });
    } else {
      joined.push(hunk);
    }
  }
  return joined;
}

/** Returns the old text with just these hunks applied. */
export function applyHunks(before: string[], after: string[], hunks: Hunk[]): string {
  let text = '';
  let position = 0;
  for (const hunk of hunks) {
    text += before.slice(position, hunk.oldStart).join('');
    text += after.slice(hunk.newStart, hunk.newEnd).join('');
    position = hunk.oldEnd;
  }
  return text + before.slice(position).join('');
}

function withoutCommonEnds(before: string[], after: string[], range: Hunk): Hunk {
  let { oldStart, oldEnd, newStart, newEnd } = range;
  while (oldStart < oldEnd && newStart < newEnd && before[oldStart] === after[newStart]) {
    oldStart++;
    newStart++;
  }
  while (oldStart < oldEnd && newStart < newEnd && before[oldEnd - 1] === after[newEnd - 1]) {
    oldEnd--;
    newEnd--;
  }
  return { oldStart, oldEnd, newStart, newEnd };
}

function exactHunks(
  before: string[],
  after: string[],
  range: Hunk,
  maxEditLength: number,
): Hunk[] | undefined {
  const removed = before.slice(range.oldStart, range.oldEnd);
  const added = after.slice(range.newStart, range.newEnd);
  if (removed.length + added.length === 0) return [];
  if (removed.length === 0 || added.length === 0) return [range];
  const parts = diffArrays(removed, added, { maxEditLength });
  if (!parts) return undefined;

  const hunks: Hunk[] = [];
  let { oldStart: oldLine, newStart: newLine } = range;
  let open: Hunk | undefined;
  for (const part of parts) {
    const start = { oldStart: oldLine, newStart: newLine };
    if (!part.added) oldLine += part.count;
    if (!part.removed) newLine += part.count;
    const end = { oldEnd: oldLine, newEnd: newLine };
    if (!part.added && !part.removed) {
      open = undefined;
    } else if (open) {
      Object.assign(open, end);
    } else {
      open = { ...start, ...end };
      hunks.push(open);
    }
  }
  return hunks;
}

function uniqueLines(lines: string[], start: number, end: number): Map<string, number> {
  const positions = new Map<string, number>();
  const repeated: string[] = [];
  lines.slice(start, end).forEach((line, index) => {
    if (positions.has(line)) repeated.push(line);
    else positions.set(line, start + index);
  });
  for (const line of repeated) positions.delete(line);
  return positions;
}

/** Patience diff: the longest run, in order, of lines that occur once on each side. */
function uniqueAnchors(before: string[], after: string[], range: Hunk): Anchor[] {
  interface Card {
    anchor: Anchor;
    previous: Card | undefined;
  }
  const inAfter = uniqueLines(after, range.newStart, range.newEnd);
  const pileTops: Card[] = [];
  for (const [line, oldLine] of uniqueLines(before, range.oldStart, range.oldEnd)) {
    const newLine = inAfter.get(line);
    if (newLine === undefined) continue;
    let [low, high] = [0, pileTops.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((pileTops[middle]?.anchor[1] ?? 0) < newLine) low = middle + 1;
      else high = middle;
    }
    pileTops[low] = { anchor: [oldLine, newLine], previous: pileTops[low - 1] };
  }
  const anchors: Anchor[] = [];
  for (let card = pileTops.at(-1); card; card = card.previous) anchors.push(card.anchor);
  return anchors.reverse();
}

function gapsBetween(anchors: Anchor[], range: Hunk): Hunk[] {
  const gaps: Hunk[] = [];
  let { oldStart, newStart } = range;
  for (const [oldEnd, newEnd] of [...anchors, [range.oldEnd, range.newEnd] as Anchor]) {
    if (oldEnd > oldStart || newEnd > newStart) gaps.push({ oldStart, oldEnd, newStart, newEnd });
    [oldStart, newStart] = [oldEnd + 1, newEnd + 1];
  }
  return gaps;
}

/**
 * Finds the old line that each new line keeps or replaces. An inserted line gets the nearest old
 * line above it, which is -1 at the top.
 */
export function sourceLines(before: string[], after: string[]): number[] {
  const sources: number[] = [];
  let oldLine = 0;
  for (const hunk of findHunks(before, after)) {
    while (sources.length < hunk.newStart) sources.push(oldLine++);
    while (sources.length < hunk.newEnd) sources.push(Math.min(oldLine++, hunk.oldEnd - 1));
    oldLine = hunk.oldEnd;
  }
  while (sources.length < after.length) sources.push(oldLine++);
  return sources;
}

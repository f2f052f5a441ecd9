import { Problem } from '../util/errors';
import { endingOf, lineNumberAt, toLf, withoutEnding } from './lines';
import { describeMiss } from './nearest';
import { MATCH_PASSES, type Splice } from './passes';
import { type AnchoredSpan, anchoredBlocks } from './patch-anchors';
import type { PatchHunk } from './patch-format';
import { splice } from './replace';

export function sideOf({ lines }: PatchHunk, without: string): string {
  return lines.flatMap(({ mark, text }) => (mark === without ? [] : `${text}\n`)).join('');
}

const isLineStart = (text: string, at: number): boolean => at === 0 || text[at - 1] === '\n';

/** Finds the places of a hunk's old lines, by the strictest way of matching that finds any. */
function placesOf(seen: string, hunk: PatchHunk, isAllowed: (place: Splice) => boolean): Splice[] {
  const isWholeLines = ({ start, end }: Splice): boolean =>
    isLineStart(seen, start) && (isLineStart(seen, end) || seen[end] === '\n');
  // Where a model leaves out the mark of its context, the first space of that is indentation.
  const lines = hunk.lines.map(({ mark, text }) => ({
    mark,
    text: mark === ' ' && text ? ` ${text}` : text,
  }));
  for (const pass of MATCH_PASSES) {
    for (const reading of pass.exact ? [hunk, { ...hunk, lines }] : [hunk]) {
      const found = pass.find(seen, sideOf(reading, '+'), sideOf(reading, '-'));
      const places = found.filter((place) => isWholeLines(place) && isAllowed(place));
      if (places.length > 0) return places;
    }
  }
  return [];
}

/**
 * Finds where a hunk with no old lines may go. `pointer` is a hunk of context alone that comes just
 * before it.
 */
function insertionPoints(
  seen: string,
  hunk: PatchHunk,
  blocks: AnchoredSpan[],
  pointer: Splice | undefined,
): number[] {
  if (hunk.isAtEnd || seen === '') return [seen.length];
  if (blocks.length > 0) return blocks.map(({ start }) => seen.indexOf('\n', start) + 1);
  if (pointer) return [seen.indexOf('\n', pointer.end - 1) + 1];
  if (!hunk.isNumbered) return [seen.length];
  throw new Problem(
    'Line numbers do not place a hunk. Give a line of context above the new lines.',
  );
}

function candidates(
  seen: string,
  hunk: PatchHunk,
  blocks: AnchoredSpan[],
  earlier: Splice[],
): Splice[] {
  const after = earlier.at(-1)?.start ?? 0;
  const isFree = ({ start, end }: Splice): boolean =>
    earlier.every((other) => end <= other.start || start >= other.end) &&
    (!hunk.isAtEnd || seen.slice(end).trim() === '');
  const within = (from: number, to = Number.POSITIVE_INFINITY): Splice[] =>
    placesOf(seen, hunk, (place) => place.start >= from && place.start < to && isFree(place));
  // In a block that is named, the first place is meant, however it has to be matched.
  const inBlocks = blocks.flatMap(
    ({ start, end }) => within(Math.max(start, after), end)[0] ?? within(start, end)[0] ?? [],
  );
  if (inBlocks.length > 0) return inBlocks;
  // Hunks should come in the file's order, but one that is unique can be placed anyway.
  const below = within(blocks[0]?.start ?? after);
  return below.length > 0 || blocks.length > 0 ? below : within(0);
}

function locate(
  seen: string,
  hunk: PatchHunk,
  earlier: Splice[],
  previous: PatchHunk | undefined,
): Splice {
  const last = earlier.at(-1);
  const blocks =
    hunk.anchors.length > 0 ? anchoredBlocks(seen, hunk.anchors, last?.start ?? -1) : [];
  const pointer = previous?.lines.every(({ mark }) => mark === ' ') ? last : undefined;
  const places =
    sideOf(hunk, '+') === ''
      ? insertionPoints(seen, hunk, blocks, pointer).map((start) => ({
          start,
          end: start,
          replacement: () => sideOf(hunk, '-'),
        }))
      : candidates(seen, hunk, blocks, earlier);
  const [first, second] = hunk.isAtEnd ? places.slice(-1) : places;
  if (!first) {
    const isElsewhere = placesOf(seen, hunk, () => true).length > 0;
    throw new Problem(
      isElsewhere
        ? 'Its lines are in the file, but not where the patch puts them: it overlaps another hunk, lies before its @@ line, or is not at the end.'
        : describeMiss(seen, sideOf(hunk, '+'), 'Its text'),
    );
  }
  if (!second) return first;
  const lines = places.slice(0, 12).map(({ start }) => lineNumberAt(seen, start));
  throw new Problem(
    `It matches ${places.length} places, at lines ${lines.join(', ')}. Add more context, or @@ lines that name its class and function.`,
  );
}

/** Applies hunks with the matching of `replaceText`. Every character outside them stays as it is. */
export function patchText(text: string, hunks: PatchHunk[]): string {
  // A patch is made of whole lines, so the last line has an ending for as long as this takes.
  const isOpen = text !== '' && !endingOf(text);
  const closed = isOpen ? text + (/\r\n|\r|\n/.exec(text)?.[0] ?? '\n') : text;
  const seen = toLf(closed);
  const splices: Splice[] = [];
  for (const [index, hunk] of hunks.entries()) {
    try {
      splices.push(locate(seen, hunk, splices, hunks[index - 1]));
    } catch (error) {
      throw error instanceof Problem ? new Problem(`Hunk ${index + 1}: ${error.message}`) : error;
    }
  }
  const patched = splice(
    closed,
    splices.toSorted((a, b) => a.start - b.start || a.end - b.end),
  );
  return isOpen ? withoutEnding(patched) : patched;
}

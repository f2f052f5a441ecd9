import { Problem } from '../util/errors';
import { endingOf, toLf, withoutEnding } from './lines';
import { describeMiss } from './nearest';
import { MATCH_PASSES, type Splice } from './passes';
import type { PatchHunk } from './patch-format';
import { splice } from './replace';

function sideOf({ lines }: PatchHunk, without: string): string {
  return lines.flatMap(({ mark, text }) => (mark === without ? [] : `${text}\n`)).join('');
}

const isLineStart = (text: string, at: number): boolean => at === 0 || text[at - 1] === '\n';
const lineNumber = (text: string, at: number): number => text.slice(0, at).split('\n').length;

/** Where an anchor's line starts. Models give the whole line, or only its beginning. */
function findAnchor(seen: string, anchor: string, from: number): number {
  const lines = [...seen.matchAll(/[^\n]*\n/g)];
  const wanted = anchor.trim();
  const tests = [
    (line: string) => line.trim() === wanted,
    (line: string) => line.trim().startsWith(wanted),
  ];
  for (const test of tests) {
    const matches = lines.filter(([line]) => test(line)).map(({ index }) => index);
    // A second hunk in the same function repeats the anchor, which now lies behind.
    const found = matches.find((start) => start >= from) ?? matches.at(-1);
    if (found !== undefined) return found;
  }
  throw new Problem(`The line after @@ is not in the file: ${wanted}`);
}

/** The places of a hunk's old lines, by the strictest way of matching that finds any. */
function placesOf(seen: string, hunk: PatchHunk, isAllowed: (place: Splice) => boolean): Splice[] {
  const isWholeLines = ({ start, end }: Splice): boolean =>
    isLineStart(seen, start) && (isLineStart(seen, end) || seen[end] === '\n');
  for (const pass of MATCH_PASSES) {
    const found = pass.find(seen, sideOf(hunk, '+'), sideOf(hunk, '-'));
    const places = found.filter((place) => isWholeLines(place) && isAllowed(place));
    if (places.length > 0) return places;
  }
  return [];
}

function locate(seen: string, hunk: PatchHunk, earlier: Splice[]): Splice {
  const after = earlier.at(-1)?.start ?? 0;
  const anchor = hunk.anchors.reduce<number | undefined>(
    (from, line) => findAnchor(seen, line, from ?? after),
    undefined,
  );
  if (sideOf(hunk, '+') === '') {
    const start =
      anchor === undefined || hunk.isAtEnd ? seen.length : seen.indexOf('\n', anchor) + 1;
    return { start, end: start, replacement: () => sideOf(hunk, '-') };
  }
  const isFree = ({ start, end }: Splice): boolean =>
    earlier.every((other) => end <= other.start || start >= other.end);
  const from = (offset: number): Splice[] =>
    placesOf(
      seen,
      hunk,
      (place) =>
        place.start >= offset &&
        isFree(place) &&
        (!hunk.isAtEnd || seen.slice(place.end).trim() === ''),
    );
  // Hunks should come in the file's order, but one that is unique can be placed anyway.
  const inOrder = from(anchor ?? after);
  const places = inOrder.length > 0 || anchor !== undefined ? inOrder : from(0);
  const [first, second] = hunk.isAtEnd ? places.slice(-1) : places;
  if (!first) {
    const isElsewhere = placesOf(seen, hunk, () => true).length > 0;
    throw new Problem(
      isElsewhere
        ? 'Its lines are in the file, but not where the patch puts them: it overlaps another hunk, lies before its @@ line, or is not at the end.'
        : describeMiss(seen, sideOf(hunk, '+'), 'Its text'),
    );
  }
  if (second && anchor === undefined) {
    const lines = places.slice(0, 12).map(({ start }) => lineNumber(seen, start));
    throw new Problem(
      `It matches ${places.length} places, at lines ${lines.join(', ')}. Add more context, or an @@ line that names its function.`,
    );
  }
  return first;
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
      splices.push(locate(seen, hunk, splices));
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

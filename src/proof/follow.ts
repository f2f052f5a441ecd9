import { findHunks } from '../text/hunks';
import { bareLines } from '../text/lines';
import type { Proof } from './proof';

/** Gives the line, counted from 1, at which a line of an earlier text now stands. */
export type LineMap = (line: number) => number;

/** A line that has been replaced or deleted maps to what stands in its place, so that no mark is lost. */
export function lineMap(earlier: string, now: string): LineMap {
  const [before, after] = [bareLines(earlier), bareLines(now)];
  const moved: number[] = [];
  const keep = (until: number, shift: number): void => {
    while (moved.length < until) moved.push(moved.length + shift);
  };
  for (const { oldStart, oldEnd, newStart, newEnd } of findHunks(before, after)) {
    keep(oldStart, newStart - oldStart);
    for (let offset = 0; offset < oldEnd - oldStart; offset++)
      moved.push(Math.max(newStart, Math.min(newStart + offset, newEnd - 1)));
  }
  keep(before.length, after.length - before.length);
  return (line) => Math.max(1, Math.min((moved[line - 1] ?? after.length) + 1, after.length));
}

/** Gives the proof with its lines as they now stand. A file without a map has not changed. */
export function followed(proof: Proof, mapOf: (path: string) => LineMap | undefined): Proof {
  const move = <T extends { path: string; line: number; endLine?: number }>(place: T): T => {
    const to = mapOf(place.path);
    return to
      ? { ...place, line: to(place.line), ...(place.endLine && { endLine: to(place.endLine) }) }
      : place;
  };
  // A draft's hunks are numbered as they are proposed, whichever of them are ticked.
  const hunks = proof.of === 'draft' ? proof.hunks : proof.hunks.map(move);
  return { ...proof, lines: proof.lines.map(move), waivers: proof.waivers.map(move), hunks };
}

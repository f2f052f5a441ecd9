import type { Hunk } from '../../text/hunks';
import type { Part } from '../parts';
import type { ChangedCode, Statement } from './changed-code';
import type { Waiver } from './waivers';

/** A part of a change, with what it does to the code. */
export interface Placed {
  part: Part;
  added: Statement[];
  removed: ChangedCode['removed'];
  /** The part lies in tests that are among the code. */
  isOfTests: boolean;
  hasDirective: boolean;
  /** The part adds these waivers. */
  waivers: Waiver[];
  /** The part only deletes, beside a waiver. */
  isWaived: boolean;
}

/** A range of lines that count from 0, without its end. */
type Extent = [start: number, end: number];

/** Returns the indexes of the extents that hold any of the lines, or else that of the nearest. */
function holding(extents: Extent[], lines: number[]): number[] {
  const nearest = lines.map((line) => {
    let [low, high] = [0, extents.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((extents[middle]?.[0] ?? 0) < line) low = middle;
      else high = middle;
    }
    const [[start = 0, end = 0] = [], [next = Number.POSITIVE_INFINITY] = []] = [
      extents[low],
      extents[low + 1],
    ];
    const [behind, ahead] = [Math.max(line - end, start + 1 - line, 0), next + 1 - line];
    return ahead < behind ? { index: low + 1, distance: ahead } : { index: low, distance: behind };
  });
  const inside = nearest.filter(({ distance }) => distance === 0);
  const found =
    inside.length > 0 ? inside : nearest.sort((a, b) => a.distance - b.distance).slice(0, 1);
  return [...new Set(found.map(({ index }) => index))];
}

/** Code and its first tests may be added in one piece. `start` is the hunk's first line in the new text. */
function cutAtTests(hunk: Hunk, start: number, { tests }: ChangedCode): Hunk[] {
  const [first = 0] = tests.now.find(([line]) => line - 1 > start) ?? [];
  const at = hunk.newStart + first - 1 - start;
  const isWithin = tests.now.some(([from, to]) => from - 1 <= start && start < to);
  if (isWithin || at <= hunk.newStart || at >= hunk.newEnd) return [hunk];
  return [
    { ...hunk, newEnd: at },
    { ...hunk, oldStart: hunk.oldEnd, newStart: at },
  ];
}

/** Gives each changed statement of a file to the parts that change it. */
export function placeParts(parts: Part[], code: ChangedCode): Placed[] {
  const [placed, withLines]: [Placed[], Placed[]] = [[], []];
  const [old, now]: [Extent[], Extent[]] = [[], []];
  let shift = 0;
  for (const whole of parts) {
    const empty = { isOfTests: false, hasDirective: false, waivers: [], isWaived: false };
    if (!whole.hunk) placed.push({ ...empty, part: whole, added: [], removed: [] });
    for (const hunk of whole.hunk
      ? cutAtTests(whole.hunk, whole.hunk.oldStart + shift, code)
      : []) {
      const { oldStart, oldEnd, newStart, newEnd } = hunk;
      const [start, end] = [oldStart + shift, oldStart + shift + newEnd - newStart];
      shift += end - start - (oldEnd - oldStart);
      // A blank line beside a module of tests goes with it.
      const liesIn = (lines: string[], from: number, spans: [number, number][]): boolean =>
        spans.length > 0 &&
        lines.every(
          (text, index) =>
            !text.trim() ||
            spans.some(([first, last]) => first <= from + index + 1 && from + index < last),
        );
      const [gone, added] = [
        whole.file.before.slice(oldStart, oldEnd),
        whole.file.after.slice(newStart, newEnd),
      ];
      const isOfTests =
        (added.length === 0 || liesIn(added, start, code.tests.now)) &&
        (gone.length === 0 || liesIn(gone, oldStart, code.tests.old)) &&
        [...gone, ...added].some((text) => text.trim());
      const own: Placed = {
        part: { ...whole, hunk, line: newStart + 1 },
        added: [],
        removed: [],
        isOfTests,
        hasDirective:
          code.directives.now.some((line) => line > start && line <= end) ||
          code.directives.old.some((line) => line > oldStart && line <= oldEnd),
        waivers: code.waivers.filter(({ line }) => line > start && line <= end),
        isWaived: code.waivers.some(
          ({ line, text }) => line >= start && line <= end && text.includes('redline-ignore'),
        ),
      };
      placed.push(own);
      if (isOfTests) continue;
      withLines.push(own);
      old.push([oldStart, oldEnd]);
      now.push([start, end]);
    }
  }
  for (const statement of code.statements)
    for (const index of holding(
      now,
      statement.lines.length > 0 ? statement.lines : [statement.line],
    ))
      withLines[index]?.added.push(statement);
  for (const statement of code.removed)
    for (const index of holding(old, statement.lines)) withLines[index]?.removed.push(statement);
  return placed;
}

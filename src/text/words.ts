import { diffArrays } from 'diff';

/** Columns `[start, end)` of one line. */
export type Columns = [start: number, end: number];

/** The columns that differ from the other side, for each line of each side. */
export type ChangedWords = Record<'removed' | 'added', Columns[][]>;

const WORD = /[\p{L}\p{N}_]+|[^\S\n]+|./gsu;
const MAX_CHARS = 8000;
const MAX_EDITS = 120;
// A line that is nearly all new reads better without marks.
const MAX_MARKED_SHARE = 0.8;

function marksIn(lines: string[], parts: { text: string; isChanged: boolean }[]): Columns[][] {
  const marks = lines.map((): Columns[] => []);
  let [line, column] = [0, 0];
  for (const { text, isChanged } of parts) {
    for (const [index, piece] of text.split('\n').entries()) {
      if (index > 0) [line, column] = [line + 1, 0];
      if (isChanged && piece) marks[line]?.push([column, column + piece.length]);
      column += piece.length;
    }
  }
  return marks.map((own, index) => {
    const text = lines[index] ?? '';
    const marked = own.map(([start, end]) => text.slice(start, end).trim()).join('');
    return marked.length > MAX_MARKED_SHARE * text.replace(/\s/g, '').length ? [] : own;
  });
}

/** Compares a hunk's two sides as wholes, so that an added line does not put the others out of step. */
export function changedWords(removed: string[], added: string[]): ChangedWords {
  const [before, after] = [removed.join('\n'), added.join('\n')];
  const parts =
    before && after && before.length + after.length <= MAX_CHARS
      ? diffArrays(before.match(WORD) ?? [], after.match(WORD) ?? [], { maxEditLength: MAX_EDITS })
      : undefined;
  const side = (
    own: 'removed' | 'added',
    other: 'removed' | 'added',
    lines: string[],
  ): Columns[][] =>
    marksIn(
      lines,
      (parts ?? [])
        .filter((part) => !part[other])
        .map((part) => ({ text: part.value.join(''), isChanged: part[own] })),
    );
  return { removed: side('removed', 'added', removed), added: side('added', 'removed', added) };
}

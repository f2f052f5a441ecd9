import { diffWordsWithSpace } from 'diff';
import { Problem } from '../util/errors';
import { findHunks } from './hunks';

// Folding swaps one character for one, so that offsets in the folded text hold in the original.
const LOOK_ALIKES: [RegExp, string][] = [
  [/[\u2018-\u201b\u2032]/g, "'"],
  [/[\u201c-\u201f\u2033]/g, '"'],
  [/[\u2010-\u2015\u2212]/g, '-'],
  [/[\u00a0\u2002-\u200a\u202f\u205f\u3000]/g, ' '],
];
const MAX_WORD_EDITS = 400;
const TAB_WIDTH = 4;

export function foldLookAlikes(text: string): string {
  return LOOK_ALIKES.reduce((folded, [pattern, plain]) => folded.replace(pattern, plain), text);
}

/** `own` is the file's spelling of `oldText`. It stays wherever the old and new text agree. */
export function keepOwnCharacters(own: string, oldText: string, newText: string): string {
  if (own === oldText || own.length !== oldText.length) return newText;
  const parts = diffWordsWithSpace(oldText, newText, { maxEditLength: MAX_WORD_EDITS });
  if (!parts) return newText;
  let result = '';
  let position = 0;
  for (const { value, added, removed } of parts) {
    if (!removed) result += added ? value : own.slice(position, position + value.length);
    if (!added) position += value.length;
  }
  return result;
}

function indentOf(line: string): string {
  return line.slice(0, line.length - line.trimStart().length);
}

function trailOf(line: string): string {
  return line.trim() === '' ? '' : line.slice(line.trimEnd().length);
}

function widthOf(indent: string): number {
  return indent.replaceAll('\t', ' '.repeat(TAB_WIDTH)).length;
}

/** Returns the commonest step by which indentation grows, in columns. */
function indentStep(lines: string[]): number | undefined {
  const widths = lines.filter((line) => line.trim()).map((line) => widthOf(indentOf(line)));
  const counts = new Map<number, number>();
  widths.forEach((width, index) => {
    const step = width - (widths[index - 1] ?? width);
    if (step > 1) counts.set(step, (counts.get(step) ?? 0) + 1);
  });
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
}

function sharedWords(a: string, b: string): number {
  const words = new Set(a.match(/\w+/g));
  return (b.match(/\w+/g) ?? []).filter((word) => words.has(word)).length;
}

/** Translates the model's indentation into the file's, going by the lines that matched. */
function indentTranslator(
  file: string[],
  own: string[],
  oldLines: string[],
  newLines: string[],
): (indent: string, near: number) => string {
  const known = oldLines
    .map((line, index) => ({ index, model: indentOf(line), own: indentOf(own[index] ?? '') }))
    .filter(({ index }) => oldLines[index]?.trim());
  const usesTabs = [...own, ...file].map(indentOf).find(Boolean)?.startsWith('\t');
  const fileStep = usesTabs ? TAB_WIDTH : indentStep(file);
  const modelStep = indentStep(oldLines) ?? indentStep(newLines) ?? fileStep;
  const scale = fileStep && modelStep ? fileStep / modelStep : 1;

  return (indent, near) => {
    const byDistance = known.toSorted(
      (a, b) => Math.abs(a.index - near) - Math.abs(b.index - near),
    );
    const same = byDistance.find(({ model }) => model === indent);
    if (same) return same.own;
    const [nearest] = byDistance;
    if (!nearest) return indent;
    const shift = Math.round((widthOf(indent) - widthOf(nearest.model)) * scale);
    const width = Math.max(0, widthOf(nearest.own) + shift);
    if (!usesTabs) return ' '.repeat(width);
    return '\t'.repeat(Math.floor(width / TAB_WIDTH)) + ' '.repeat(width % TAB_WIDTH);
  };
}

export function unclearDepth(): Problem {
  return new Problem(
    "The text is in the file with other indentation, so the block that the new lines belong to is unclear. Copy its whole lines exactly, with the file's indentation.",
  );
}

/** Where only the first line differs in its indentation, the model's text starts in mid-line. */
function fromLineStart(
  own: string[],
  oldLines: string[],
  newLines: string[],
): [string[], string[]] {
  const [first = '', ...rest] = oldLines;
  const missing = indentOf(own[0] ?? '').slice(indentOf(first).length);
  const isRestExact = rest.every(
    (line, index) => !line.trim() || indentOf(line) === indentOf(own[index + 1] ?? ''),
  );
  if (!missing || !isRestExact || !rest.some((line) => line.trim())) return [oldLines, newLines];
  const completed = (lines: string[]): string[] =>
    lines.map((line, index) => (index === 0 && line.trim() ? missing + line : line));
  return [completed(oldLines), completed(newLines)];
}

/** Rewrites the model's new lines in the style of the file's `own` lines, which `givenOld` matched. */
export function restyleLines(
  file: string[],
  own: string[],
  givenOld: string[],
  givenNew: string[],
): string[] {
  const [oldLines, newLines] = fromLineStart(own, givenOld, givenNew);
  const depths = new Map(
    oldLines.flatMap((line, index) =>
      line.trim() ? [[`${indentOf(line)}|${indentOf(own[index] ?? '')}`, index] as const] : [],
    ),
  );
  // A line must lie deeper than, level with or outside each matched line, as the model wrote it.
  const keepsItsBlock = (line: string, indent: string): boolean =>
    [...depths.values()].every(
      (index) =>
        Math.sign(widthOf(indentOf(line)) - widthOf(indentOf(oldLines[index] ?? ''))) ===
        Math.sign(widthOf(indent) - widthOf(indentOf(own[index] ?? ''))),
    );
  const translateIndent = indentTranslator(file, own, oldLines, newLines);
  const restyle = (line: string, partner: number | undefined, near: number): string => {
    if (line.trim() === '') return line;
    const indent = translateIndent(indentOf(line), partner ?? near);
    const staysInPlace =
      partner !== undefined &&
      indentOf(line) === indentOf(oldLines[partner] ?? '') &&
      oldLines[partner]?.trim();
    if (!staysInPlace && !keepsItsBlock(line, indent)) throw unclearDepth();
    if (partner === undefined) return indent + line.trimStart();
    const [ownLine = '', oldLine = ''] = [own[partner], oldLines[partner]];
    const trail = trailOf(line) === trailOf(oldLine) ? trailOf(ownLine) : trailOf(line);
    return indent + keepOwnCharacters(ownLine.trim(), oldLine.trim(), line.trim()) + trail;
  };

  const result: string[][] = [];
  let position = 0;
  for (const { oldStart, oldEnd, newStart, newEnd } of findHunks(oldLines, newLines)) {
    const removed = oldLines.slice(oldStart, oldEnd);
    const added = newLines.slice(newStart, newEnd);
    const partners = pairLines(removed, added).map((at) => (at === undefined ? at : oldStart + at));
    result.push(own.slice(position, oldStart));
    result.push(added.map((line, index) => restyle(line, partners[index], oldStart - 0.6)));
    position = oldEnd;
  }
  return [...result.flat(), ...own.slice(position)];
}

/** Finds the removed line that each added line is a new version of, if any. */
function pairLines(removed: string[], added: string[]): (number | undefined)[] {
  if (removed.length === added.length) return added.map((_, index) => index);
  const partners: (number | undefined)[] = added.map(() => undefined);
  removed.forEach((line, index) => {
    const scores = added.map((other, at) =>
      partners[at] === undefined ? sharedWords(line, other) : 0,
    );
    const best = Math.max(0, ...scores);
    if (best > 0) partners[scores.indexOf(best)] = index;
  });
  return partners;
}

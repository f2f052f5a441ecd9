import { sourceLines } from './hunks';
import { endingOf, splitLines, toLf, withoutEnding } from './lines';

/**
 * Gives `text` the line endings of `original`: a kept or changed line keeps its own, and a new line
 * takes its neighbour's. `openEnding` stands in where the original's last line has none.
 */
export function withEndingsOf(original: string, text: string, openEnding?: string): string {
  const oldLines = splitLines(original);
  const fallback = openEnding ?? oldLines.map(endingOf).findLast(Boolean) ?? '\n';
  const endings = oldLines.map((line) => endingOf(line) || fallback);
  if (new Set(endings).size <= 1) return toLf(text).replaceAll('\n', endings[0] ?? fallback);

  const newLines = splitLines(text);
  const sources = sourceLines(oldLines.map(withoutEnding), newLines.map(withoutEnding));
  return newLines
    .map((line, index) => {
      const ending = endings[Math.max(0, sources[index] ?? 0)] ?? fallback;
      return endingOf(line) ? withoutEnding(line) + ending : line;
    })
    .join('');
}

/**
 * Works like `withEndingsOf` for replacing a whole file, and also makes the file end as it did
 * before.
 */
export function inStyleOf(original: string, text: string): string {
  if (original === '' || text === '') return text;
  return withEndingsOf(original, withoutEnding(text) + (endingOf(original) ? '\n' : ''));
}

import { foldLookAlikes, keepOwnCharacters, restyleLines } from './restyle';

export interface Splice {
  start: number;
  end: number;
  replacement(): string;
}

interface MatchPass {
  exact: boolean;
  find(text: string, oldText: string, newText: string): Splice[];
}

/** Overlapping places count, since `aa` in `aaa` is ambiguous. */
function occurrences(text: string, part: string): number[] {
  const starts: number[] = [];
  for (let at = text.indexOf(part); at !== -1; at = text.indexOf(part, at + 1)) starts.push(at);
  return starts;
}

const exactly: MatchPass = {
  exact: true,
  find: (text, oldText, newText) =>
    occurrences(text, oldText).map((start) => ({
      start,
      end: start + oldText.length,
      replacement: () => newText,
    })),
};

const despiteLookAlikes: MatchPass = {
  exact: false,
  find: (text, oldText, newText) =>
    occurrences(foldLookAlikes(text), foldLookAlikes(oldText)).map((start) => {
      const end = start + oldText.length;
      const own = text.slice(start, end);
      return { start, end, replacement: () => keepOwnCharacters(own, oldText, newText) };
    }),
};

function linesOf(text: string): string[] {
  return text === '' ? [] : text.replace(/\n$/, '').split('\n');
}

/** Matches whole lines that are equal once normalised. The normalised copy is never written. */
function byLines(normalise: (line: string) => string): MatchPass {
  const find = (text: string, oldText: string, newText: string): Splice[] => {
    if (oldText.trim() === '') return [];
    const lines = linesOf(text);
    const normal = lines.map(normalise);
    const oldLines = linesOf(oldText);
    const wanted = oldLines.map(normalise);
    const splices: Splice[] = [];
    let offset = 0;
    lines.forEach((line, first) => {
      const start = offset;
      offset += line.length + 1;
      if (!wanted.every((other, index) => normal[first + index] === other)) return;
      const own = lines.slice(first, first + wanted.length);
      const end = start + own.join('\n').length;
      const removesLines = newText === '' && oldText.endsWith('\n');
      splices.push({
        start,
        end: removesLines ? Math.min(end + 1, text.length) : end,
        replacement: () => restyleLines(lines, own, oldLines, linesOf(newText)).join('\n'),
      });
    });
    return splices;
  };
  return { exact: false, find };
}

/** From strict to forgiving. None of them accepts text that is merely similar. */
export const MATCH_PASSES: MatchPass[] = [
  exactly,
  byLines((line) => line.trimEnd()),
  byLines((line) => line.trim()),
  despiteLookAlikes,
  byLines((line) => foldLookAlikes(line).trim()),
];

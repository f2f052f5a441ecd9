import { escapeRegExp } from '../util/text';
import { bareLines } from './lines';
import { foldLookAlikes, keepOwnCharacters, restyleLines, unclearDepth } from './restyle';

const MAX_PATTERN_CHARS = 10_000;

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

/** A first line that is quoted with too little indentation does not say how deep new lines lie. */
function assertDepthIsClear(oldText: string, newText: string): void {
  const [lead = ''] = /^[ \t]+(?=\S)/.exec(oldText) ?? [];
  const oldLines = bareLines(oldText);
  const added = bareLines(newText)
    .slice(1)
    .filter((line) => line.trim());
  const isLevel = (line: string): boolean =>
    line.startsWith(lead) && /^\S/.test(line.slice(lead.length));
  const isUnclear = (line: string): boolean =>
    oldLines.length === 1 || (isLevel(line) && !oldLines.slice(1).includes(line));
  if (lead && added.some(isUnclear)) throw unclearDepth();
}

const exactly: MatchPass = {
  exact: true,
  find: (text, oldText, newText) =>
    occurrences(text, oldText).map((start) => {
      let lineStart = start;
      while (text[lineStart - 1] === ' ' || text[lineStart - 1] === '\t') lineStart--;
      const isInIndent = lineStart < start && (lineStart === 0 || text[lineStart - 1] === '\n');
      // Removing lines takes their indentation too, or what is left would join that of the next
      // line.
      const removesLines =
        isInIndent && newText === '' && /^[^\S\n]*\S.*\n/.test(oldText) && oldText.endsWith('\n');
      return {
        start: removesLines ? lineStart : start,
        end: start + oldText.length,
        replacement() {
          if (isInIndent) assertDepthIsClear(oldText, newText);
          return newText;
        },
      };
    }),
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

/** Matches whole lines that are equal once normalised. The normalised copy is never written. */
function byLines(normalise: (line: string) => string): MatchPass {
  const find = (text: string, oldText: string, newText: string): Splice[] => {
    if (oldText.trim() === '') return [];
    const lines = bareLines(text);
    const normal = lines.map(normalise);
    const oldLines = bareLines(oldText);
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
        replacement: () => restyleLines(lines, own, oldLines, bareLines(newText)).join('\n'),
      });
    });
    return splices;
  };
  return { exact: false, find };
}

/**
 * Matches text that starts or ends in mid-line, by adding the rest of those lines to both sides.
 */
const despiteSpaceAtLineBreaks: MatchPass = {
  exact: false,
  find(text, oldText, newText) {
    const core = oldText.trim();
    const [lead = '', trail = ''] = oldText.split(core);
    if (!core.includes('\n') || core.length > MAX_PATTERN_CHARS) return [];
    if (!newText.startsWith(lead) || !newText.slice(lead.length).endsWith(trail)) return [];
    const newCore = newText.slice(lead.length, newText.length - trail.length);
    const pattern = core.split('\n').map((line) => escapeRegExp(line.trim()));
    const lookAhead = new RegExp(`(?=(${pattern.join('[ \\t]*\\n[ \\t]*')})([^\\n]*))`, 'g');
    return [...text.matchAll(lookAhead)].map(({ index, 1: matched = '', 2: tail = '' }) => {
      const start = text.slice(0, index).lastIndexOf('\n') + 1;
      const completed = (middle: string): string[] =>
        (text.slice(start, index) + middle + tail).split('\n');
      const restyled = (): string[] =>
        restyleLines(bareLines(text), completed(matched), completed(core), completed(newCore));
      const end = index + matched.length + tail.length;
      return { start, end, replacement: () => restyled().join('\n') };
    });
  },
};

/** The passes go from strict to forgiving, and none accepts text that is merely similar. */
export const MATCH_PASSES: MatchPass[] = [
  exactly,
  byLines((line) => line.trimEnd()),
  byLines((line) => line.trim()),
  despiteLookAlikes,
  byLines((line) => foldLookAlikes(line).trim()),
  despiteSpaceAtLineBreaks,
];

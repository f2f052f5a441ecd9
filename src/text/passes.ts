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

/** One line, quoted with too little indentation, does not say how deep the lines after it lie. */
function assertDepthIsClear(text: string, start: number, oldText: string, newText: string): void {
  const before = text.slice(text.lastIndexOf('\n', start - 1) + 1, start);
  const isShort = start > 0 && /^[ \t]+$/.test(before) && /^[ \t]+\S[^\n]*\n?$/.test(oldText);
  if (isShort && /\n.*\S/.test(newText)) throw unclearDepth();
}

const exactly: MatchPass = {
  exact: true,
  find: (text, oldText, newText) =>
    occurrences(text, oldText).map((start) => ({
      start,
      end: start + oldText.length,
      replacement() {
        assertDepthIsClear(text, start, oldText, newText);
        return newText;
      },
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

/** For text that starts or ends in mid-line: the rest of those lines is added to both sides. */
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

/** From strict to forgiving. None of them accepts text that is merely similar. */
export const MATCH_PASSES: MatchPass[] = [
  exactly,
  byLines((line) => line.trimEnd()),
  byLines((line) => line.trim()),
  despiteLookAlikes,
  byLines((line) => foldLookAlikes(line).trim()),
  despiteSpaceAtLineBreaks,
];

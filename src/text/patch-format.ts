import { Problem } from '../util/errors';
import { bareLines } from './lines';

export interface PatchHunk {
  /** These lines come before the hunk, such as the head of its class and then of its function. */
  anchors: string[];
  lines: { mark: ' ' | '-' | '+'; text: string }[];
  isAtEnd: boolean;
  /**
   * Whether the hunk's heading has the line numbers of a unified diff, which are too often wrong to
   * go by.
   */
  isNumbered: boolean;
}

export type FilePatch =
  | { action: 'Add'; path: string; text: string }
  | { action: 'Delete'; path: string }
  | { action: 'Update'; path: string; movesTo?: string; hunks: PatchHunk[] };

const HEADING = /^\*\*\* (Add|Delete|Update) File: *(\S.*)$/;
const MOVE = /^\*\*\* Move to: *(\S.*)$/;
const ANCHOR = /^@@(?: -\d+(?:,\d+)? \+\d+(?:,\d+)? @@.*| ?(.*?)(?: @@)?)$/;

function badLine(line: string, expected: string): Problem {
  return new Problem(
    `The patch cannot be read at "${line.slice(0, 120)}". ${expected} Nothing was changed.`,
  );
}

function readHunks(body: string[]): PatchHunk[] {
  const hunks: PatchHunk[] = [];
  const begin = (): PatchHunk => {
    const hunk = { anchors: [], lines: [], isAtEnd: false, isNumbered: false };
    hunks.push(hunk);
    return hunk;
  };
  // An empty line between hunks belongs to neither.
  for (const line of bareLines(`${body.join('\n')}\n`.replace(/(?<!\n)\n\n+(?=@@)/g, '\n'))) {
    const last = hunks.at(-1);
    const anchor = ANCHOR.exec(line.trimEnd());
    // Models and editors drop the space of an empty line of context.
    const [mark = ' '] = line;
    if (anchor) {
      const hunk = last?.lines.length === 0 ? last : begin();
      hunk.isNumbered ||= anchor[1] === undefined;
      if (anchor[1]?.trim()) hunk.anchors.push(anchor[1]);
    } else if (line.trim() === '*** End of File' && last) {
      last.isAtEnd = true;
    } else if (mark === ' ' || mark === '-' || mark === '+') {
      (last && !last.isAtEnd ? last : begin()).lines.push({ mark, text: line.slice(1) });
    } else if (mark !== '\\') {
      throw badLine(line, 'Each line of a hunk starts with a space, - or +.');
    }
  }
  return hunks.filter(({ lines }) => lines.length > 0);
}

function readFile(heading: string, lines: string[]): FilePatch {
  const [, action, path = ''] = HEADING.exec(heading.trimEnd()) ?? [];
  const body = lines.slice(0, lines.findLastIndex((line) => line !== '') + 1);
  if (action === 'Update') {
    const movesTo = MOVE.exec(body[0]?.trimEnd() ?? '')?.[1];
    const rest = body.slice(movesTo ? 1 : 0);
    const hunks = rest.length > 0 ? readHunks(rest) : [];
    if (!movesTo && hunks.length === 0) throw badLine(heading, 'No hunk follows it.');
    return { action, path, movesTo, hunks };
  }
  if (action === 'Delete') {
    const stray = body.find((line) => !line.startsWith('-'));
    if (stray !== undefined) throw badLine(stray, 'A deleted file has no content.');
    return { action, path };
  }
  const content = body.filter((line) => line !== '*** End of File');
  const stray = content.find((line) => line !== '' && !line.startsWith('+'));
  if (stray) throw badLine(stray, 'Each line of a new file starts with +.');
  return { action: 'Add', path, text: content.map((line) => `${line.slice(1)}\n`).join('') };
}

/** Reads a patch in the format that GPT models are trained on. */
export function parsePatch(patch: string): FilePatch[] {
  const all = bareLines(patch.trim());
  const isMark = (name: string) => (line: string) =>
    line.trimEnd().replace(/ \*\*\*$/, '') === `*** ${name} Patch`;
  const [begin, end] = [all.findIndex(isMark('Begin')), all.findLastIndex(isMark('End'))];
  // Without its end, a patch may have been cut off in mid-file.
  if (begin === -1 || end < begin) {
    throw new Problem(
      'A patch starts with the line "*** Begin Patch", and ends with "*** End Patch". Nothing was changed.',
    );
  }
  const outside = [...all.slice(0, begin), ...all.slice(end + 1)].find((line) =>
    HEADING.test(line),
  );
  if (outside) throw badLine(outside, 'It lies outside Begin Patch and End Patch.');
  const files: [heading: string, lines: string[]][] = [];
  for (const line of all.slice(begin + 1, end)) {
    const open = files.at(-1);
    if (HEADING.test(line.trimEnd())) files.push([line, []]);
    else if (isMark('Begin')(line) || isMark('End')(line)) continue;
    else if (open) open[1].push(line);
    else if (line.trim())
      throw badLine(line, 'Start with "*** Update File: PATH", Add File or Delete File.');
  }
  if (files.length === 0) throw new Problem('The patch names no file.');
  return files.map(([heading, lines]) => readFile(heading, lines));
}

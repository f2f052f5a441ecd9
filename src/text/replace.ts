import { Problem } from '../util/errors';
import { withEndingsOf } from './endings';
import { endingOf, lineNumberAt, toLf } from './lines';
import { describeMiss } from './nearest';
import { MATCH_PASSES, type Splice } from './passes';

const MAX_LISTED_LINES = 12;
// No encoding stores this many characters in a file that may be written.
const MAX_EDITED_CHARS = 10 * 1024 * 1024;

/** Replaces `oldText` by offset. Every character outside the match stays as it is. */
export function replaceText(
  text: string,
  oldText: string,
  newText: string,
  replaceAll: boolean,
): string {
  // The model sees every file with LF endings, so that is where its text is located.
  const seen = toLf(text);
  const wanted = toLf(oldText);
  for (const pass of MATCH_PASSES) {
    const found = pass.find(seen, wanted, toLf(newText));
    if (found.length === 0) continue;
    if (found.length === 1 || (replaceAll && pass.exact)) return splice(text, found);
    throw ambiguity(seen, found, pass.exact);
  }
  throw new Problem(describeMiss(seen, wanted));
}

function ambiguity(seen: string, found: Splice[], exact: boolean): Problem {
  const lineOf = ({ start }: Splice): number => lineNumberAt(seen, start);
  const lines = [...new Set(found.slice(0, MAX_LISTED_LINES).map(lineOf))];
  const where = `${lines.length === 1 ? 'line' : 'lines'} ${lines.join(', ')}`;
  const advice = exact ? ', or set replace_all' : ', copied exactly';
  return new Problem(
    `old_string matches ${found.length} places, at ${where}. ` +
      `Include the surrounding text to make it unique${advice}.`,
  );
}

/** The splices are offsets into the text as the model sees it, in rising order. */
export function splice(text: string, splices: Splice[]): string {
  const toRawOffset = rawOffsets(text);
  const lastEnding = endingOf(text.slice(0, lastBreak(text) + 1)) || '\n';
  const nextEnding = /\r\n|\r|\n|$/g;
  let ending: RegExpExecArray | null = null;
  let result = '';
  let position = 0;
  let seenEnd = 0;
  for (const change of splices) {
    if (change.start < seenEnd) continue;
    seenEnd = change.end;
    const [start, end] = [toRawOffset(change.start), toRawOffset(change.end)];
    nextEnding.lastIndex = end;
    if (!ending || ending.index < end) ending = nextEnding.exec(text);
    result += text.slice(position, start);
    result += withEndingsOf(
      text.slice(start, end),
      change.replacement(),
      ending?.[0] || lastEnding,
    );
    position = end;
    if (result.length > MAX_EDITED_CHARS)
      throw new Problem(
        'That edit would take the file past the limit of 10 MB. Nothing was changed.',
      );
  }
  return result + text.slice(position);
}

function lastBreak(text: string): number {
  return Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r'));
}

/** Maps rising offsets in the LF view of the text to offsets in the text itself. */
function rawOffsets(text: string): (offset: number) => number {
  let passed = 0;
  let next = text.indexOf('\r\n');
  return (offset) => {
    while (next !== -1 && next < offset + passed) {
      passed++;
      next = text.indexOf('\r\n', next + 2);
    }
    return offset + passed;
  };
}

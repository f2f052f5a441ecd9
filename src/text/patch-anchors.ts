import { Problem } from '../util/errors';

/** Offsets into the text: an anchor's line, and the end of the block that it opens. */
export interface AnchoredSpan {
  start: number;
  end: number;
}

interface TextLine {
  start: number;
  text: string;
}

// These lines continue the block above them, though they are no deeper than its head.
const GOES_ON = /^\s*([)\]{}]|end\b|else\b|elif\b|except\b|finally\b)/;

const depthOf = ({ text }: TextLine): number => text.length - text.trimStart().length;

function blockAt(lines: TextLine[], head: TextLine): AnchoredSpan {
  const next = lines.find(
    (line) =>
      line.start > head.start &&
      line.text.trim() &&
      depthOf(line) <= depthOf(head) &&
      !GOES_ON.test(line.text),
  );
  return { start: head.start, end: next?.start ?? Number.POSITIVE_INFINITY };
}

/** Models give an anchor's whole line, or only its beginning. */
function linesLike(lines: TextLine[], anchor: string): TextLine[] {
  const whole = lines.filter(({ text }) => text.trim() === anchor.trim());
  return whole.length > 0
    ? whole
    : lines.filter(({ text }) => text.trim().startsWith(anchor.trim()));
}

/**
 * Returns the blocks that a hunk's anchors may mean, given where the previous hunk was: the next
 * block of that name, and the block that the previous hunk is in.
 */
export function anchoredBlocks(seen: string, anchors: string[], after: number): AnchoredSpan[] {
  const lines = [...seen.matchAll(/[^\n]*\n/gy)].map(({ index, 0: text }) => ({
    start: index,
    text,
  }));
  const [outer = '', ...inner] = anchors;
  const named = linesLike(lines, outer);
  if (named.length === 0)
    throw new Problem(`The line after @@ is not in the file: ${outer.trim()}`);
  const [behind, ahead] = [
    named.findLast(({ start }) => start <= after),
    named.find(({ start }) => start > after),
  ];
  const isOpen = behind && (!ahead || blockAt(lines, behind).end > after);
  let heads = [isOpen && behind, ahead].filter((head) => head !== undefined && head !== false);
  for (const anchor of inner) {
    heads = heads.flatMap(
      (head) =>
        linesLike(
          lines.filter(({ start }) => start > head.start),
          anchor,
        )[0] ?? [],
    );
    if (heads.length === 0)
      throw new Problem(`No such line follows ${outer.trim()}: ${anchor.trim()}`);
  }
  return [...new Set(heads)].map((head) => blockAt(lines, head));
}

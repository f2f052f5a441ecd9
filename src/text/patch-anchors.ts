import { Problem } from '../util/errors';

/** Offsets into the text: an anchor's line, and the end of the block that it opens. */
export interface Block {
  start: number;
  end: number;
}

interface Line {
  start: number;
  text: string;
}

// These go on with the block above them, though they are no deeper than its head.
const GOES_ON = /^\s*([)\]{}]|end\b|else\b|elif\b|except\b|finally\b)/;

const depthOf = ({ text }: Line): number => text.length - text.trimStart().length;

function blockAt(lines: Line[], head: Line): Block {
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
function linesLike(lines: Line[], anchor: string): Line[] {
  const whole = lines.filter(({ text }) => text.trim() === anchor.trim());
  return whole.length > 0
    ? whole
    : lines.filter(({ text }) => text.trim().startsWith(anchor.trim()));
}

/**
 * The blocks that a hunk's anchors may mean, given where the hunk before it was: the next one of
 * that name, and the one that it is still in.
 */
export function anchoredBlocks(seen: string, anchors: string[], after: number): Block[] {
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

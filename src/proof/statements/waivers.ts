import type { CodeNode } from '../../code/code-tree';
import type { Source } from './source';

const TOOL = String.raw`(?:c8|v8|istanbul|node:coverage)\s+`;
const WAIVES = new RegExp(
  String.raw`redline-ignore|${TOOL}ignore\s+(?:next|if|else)|pragma:?\s*no\s*(?:cover|mutate)|LCOV_EXCL_LINE|coverage:ignore|Stryker disable next-line`,
  'i',
);
const OPENS = new RegExp(`${TOOL}(?:ignore\\s+(?:start|file)|disable)|LCOV_EXCL_START`);
const CLOSES = new RegExp(`${TOOL}(?:ignore\\s+stop|enable)|LCOV_EXCL_STOP`);
const IN_COMMENT = /(?:\/\/|\/\*|#|<!--|--|;)\s*redline-ignore.*/;

/** A comment that says that some lines need no test. */
export interface Waiver {
  /** The comment is on this line. */
  line: number;
  text: string;
  /** It covers these lines. */
  first: number;
  last: number;
}

/** Returns the waiver on a line of a file that is not parsed. */
export function waiverOn(line: string | undefined): string | undefined {
  return IN_COMMENT.exec(line ?? '')?.[0].trim();
}

/** Gives the largest piece of code that starts on each line. */
function piecesByLine(source: Source): Map<number, CodeNode> {
  const pieces = new Map<number, CodeNode>();
  for (const node of source.root.all().slice(1)) {
    // A block without a brace starts with its first statement, and goes on past it.
    const isBare = node.is(...source.language.blocks) && node.children[0]?.isNamed;
    const line = source.lineAt(node.start);
    if (node.isNamed && !isBare && node.end > (pieces.get(line)?.end ?? 0)) pieces.set(line, node);
  }
  return pieces;
}

/** A waiver covers the code on its line or else on the next, with all that lies within that code. */
export function waiversIn(source: Source): Waiver[] {
  const { comments, root } = source;
  const found = comments.filter(({ text }) => WAIVES.test(text) || OPENS.test(text));
  const pieces = found.length > 0 ? piecesByLine(source) : new Map<number, CodeNode>();
  return found.map((comment) => {
    const { text, start } = comment;
    const [line, endLine] = source.linesOf(comment);
    const waiver = { line, text: text.trim() };
    if (OPENS.test(text)) {
      const close = comments.find((later) => later.start > start && CLOSES.test(later.text));
      const first = /ignore\s+file/.test(text) ? 1 : line;
      return { ...waiver, first, last: source.lineAt((close ?? root).end) };
    }
    const isAlone = !root.source.slice(root.source.lastIndexOf('\n', start) + 1, start).trim();
    const isBelow = isAlone && !pieces.has(endLine);
    let target = isBelow ? endLine + 1 : line;
    // The reason may go on in more lines of comment.
    while (
      isBelow &&
      !pieces.has(target) &&
      comments.some((one) => source.lineAt(one.start) === target)
    )
      target++;
    const branch = /ignore\s+(if|else)/.exec(text)?.[1];
    const piece = branch
      ? pieces.get(target)?.child(branch === 'if' ? 'consequence' : 'alternative')
      : pieces.get(target);
    const [first, last] = piece ? source.linesOf(piece) : [target, target];
    const count = Number(/ignore\s+next\s+(\d+)/.exec(text)?.[1] ?? 1);
    return { ...waiver, first, last: Math.max(last, target + count - 1) };
  });
}

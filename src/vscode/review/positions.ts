import type { CommentPlace } from '../../changes/comment-place';
import { withoutEnding } from '../../text/lines';
import { inlineLayout } from './inline-layout';
import type { ShownFile } from './shown';

type CommentPosition = Pick<CommentPlace, 'side' | 'line'>;

function runsOf({ file, side }: ShownFile): ReturnType<typeof inlineLayout>['runs'] {
  if (side === 'inline') return inlineLayout(file).runs;
  if (side === 'earlier') return [];
  const [own, lines] =
    side === 'base' ? (['old', file.before] as const) : (['new', file.after] as const);
  return [{ span: [0, Math.max(1, lines.length)], side: own, from: 0 }];
}

/**
 * Returns the line of the file that a line of a document shows, or the last line if it is past the
 * end.
 */
export function placeAt(shown: ShownFile, row: number): CommentPlace | undefined {
  const run = runsOf(shown).findLast(({ span: [start, end] }) => start <= row && start < end);
  if (!run) return undefined;
  const { span, side, from } = run;
  const index = from + Math.min(row, span[1] - 1) - span[0];
  const quote = withoutEnding(shown.file[side === 'old' ? 'before' : 'after'][index] ?? '');
  return { path: shown.file.path, side, line: index + 1, quote };
}

/**
 * Returns the line of a document that shows a line of the file. A line that a decision has hidden
 * is at its hunk.
 */
export function rowOf(shown: ShownFile, { side, line }: CommentPosition): number | undefined {
  const run = runsOf(shown).findLast((one) => one.side === side && one.from < line);
  return run && Math.min(run.span[0] + line - 1 - run.from, run.span[1]);
}

/** The last hunk that starts at or above a line of a document, or -1. */
export function hunkAbove({ file, side }: ShownFile, row: number): number {
  const starts =
    side === 'inline'
      ? inlineLayout(file).hunks.map(({ line }) => line)
      : file.hunks.map((hunk) => (side === 'base' ? hunk.oldStart : hunk.newStart));
  return starts.findLastIndex((start) => start <= row);
}

import type { CommentPlace } from '../../changes/comment-place';
import type { FileReview } from '../../changes/file-review';
import { toLf, withoutEnding } from '../../text/lines';
import { placeholderOf } from './shown';

/** Lines `[start, end)` of the inline document. */
export type Span = [start: number, end: number];

export interface InlineLayout {
  text: string;
  /** Each entry says where a hunk starts and which of its lines are shown. */
  hunks: { line: number; removed: Span; added: Span }[];
  /** Each entry says where a run of lines comes from: the side, and the first line there. */
  runs: { span: Span; side: CommentPlace['side']; from: number }[];
}

/**
 * Lays out one document, with a pending hunk's old and new lines together, and a decided hunk's
 * outcome.
 */
function layOut(file: FileReview): InlineLayout {
  const { before, after, hunks, decisions } = file;
  if (hunks.length === 0) {
    const runs: InlineLayout['runs'] = [{ span: [0, 1], side: 'new', from: 0 }];
    return {
      text: placeholderOf(file),
      hunks: [{ line: 0, removed: [0, 0], added: [0, 0] }],
      runs,
    };
  }
  let text = '';
  let lineCount = 0;
  const runs: InlineLayout['runs'] = [];
  const append = (side: CommentPlace['side'], from: number, end: number): Span => {
    const lines = (side === 'old' ? before : after).slice(from, end);
    if (lines.length > 0) text += `${toLf(withoutEnding(lines.join('')))}\n`;
    const span: Span = [lineCount, lineCount + lines.length];
    lineCount += lines.length;
    runs.push({ span, side, from });
    return span;
  };
  let position = 0;
  const placed = hunks.map((hunk, index) => {
    append('new', position, hunk.newStart);
    position = hunk.newEnd;
    const line = lineCount;
    const decision = decisions[index];
    const removed = append('old', hunk.oldStart, decision === 'accepted' ? 0 : hunk.oldEnd);
    const added = append('new', hunk.newStart, decision === 'rejected' ? 0 : hunk.newEnd);
    return { line, added, removed: decision === 'rejected' ? ([line, line] as Span) : removed };
  });
  append('new', position, after.length);
  return { text, hunks: placed, runs };
}

const layouts = new WeakMap<FileReview, { decided: string; layout: InlineLayout }>();

/** The layout is cached, since the text, the lenses and the colours each ask for it. */
export function inlineLayout(file: FileReview): InlineLayout {
  const decided = file.decisions.join();
  const known = layouts.get(file);
  const layout = known?.decided === decided ? known.layout : layOut(file);
  layouts.set(file, { decided, layout });
  return layout;
}

import type { FileReview } from '../../changes/file-review';
import { toLf, withoutEnding } from '../../text/lines';

/** Lines `[start, end)` of the inline document. */
export type Span = [start: number, end: number];

export interface InlineLayout {
  text: string;
  /** For each hunk, where it starts and which of its lines are shown. */
  hunks: { line: number; removed: Span; added: Span }[];
}

/** One document with a pending hunk's old and new lines together, and a decided one's outcome. */
function layOut({ before, after, hunks, decisions }: FileReview): InlineLayout {
  let text = '';
  let lineCount = 0;
  const append = (source: string[], start: number, end: number): Span => {
    const lines = source.slice(start, end);
    if (lines.length > 0) text += `${toLf(withoutEnding(lines.join('')))}\n`;
    lineCount += lines.length;
    return [lineCount - lines.length, lineCount];
  };
  let position = 0;
  const placed = hunks.map((hunk, index) => {
    append(before, position, hunk.oldStart);
    position = hunk.oldEnd;
    const line = lineCount;
    const decision = decisions[index];
    const removed = append(before, hunk.oldStart, decision === 'accepted' ? 0 : hunk.oldEnd);
    const added = append(after, hunk.newStart, decision === 'rejected' ? 0 : hunk.newEnd);
    return { line, added, removed: decision === 'rejected' ? ([line, line] as Span) : removed };
  });
  append(before, position, before.length);
  return { text, hunks: placed };
}

const layouts = new WeakMap<FileReview, { decided: string; layout: InlineLayout }>();

/** The text, the lenses and the colours each ask for it. */
export function inlineLayout(file: FileReview): InlineLayout {
  const decided = file.decisions.join();
  const known = layouts.get(file);
  const layout = known?.decided === decided ? known.layout : layOut(file);
  layouts.set(file, { decided, layout });
  return layout;
}

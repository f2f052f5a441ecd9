import { inLine, joinLines, plural } from '../util/text';
import type { FileDiff, HunkView } from './diff-view';

export function hunkText(hunk: HunkView): string {
  const context = hunk.above.length + hunk.below.length;
  const range = (line: number, count: number): string =>
    `${line - hunk.above.length},${count + context}`;
  return [
    `@@ -${range(hunk.oldLine, hunk.removed.length)} +${range(hunk.newLine, hunk.added.length)} @@`,
    ...hunk.above.map((line) => ` ${line}`),
    ...hunk.removed.map((line) => `-${line}`),
    ...hunk.added.map((line) => `+${line}`),
    ...hunk.below.map((line) => ` ${line}`),
  ].join('\n');
}

export function diffHeading({ path, kind, notes, added, removed }: FileDiff): string {
  return inLine(`${path} (${[kind, ...notes, `+${added} -${removed}`].join(', ')})`);
}

export function diffText(diff: FileDiff): string {
  const rest = diff.hiddenLines > 0 && `[${plural(diff.hiddenLines, 'more changed line')}]`;
  return joinLines(diffHeading(diff), ...diff.hunks.map(hunkText), rest);
}

import type { FileReview } from '../changes/file-review';
import { splitLines } from '../text/lines';
import { escapeRegExp } from '../util/text';
import { waiverOn } from './statements/waivers';
import { isOfWholeCheck } from './suite';
import { holds, textOfFile } from './test-files';
import type { TestRun } from './trial';

const IMPORT =
  /^\s*($|(import|from|use)\b|\} from\b|(const|let|var) .*= *require\([^()]*\)[\w.]*;?\s*$)/;

/** This is the test's own title, without those of its file, its class and its suites, or its case. */
function titleOf({ name }: TestRun): string {
  const own = name.replace(/(?<=\w)(\[.*\]|\(.*\)|\/\S*)$/s, '');
  return (/ |::/.test(own) ? own.split(/ › |::/) : own.split('.')).at(-1) ?? '';
}

/** Lists the lines of each place that declares a test of this title, from the comments above it on. */
function declarationsOf(test: TestRun, lines: string[]): string[][] {
  const title = escapeRegExp(titleOf(test));
  const declares = new RegExp(
    `['"\`]${title}['"\`]\\s*(,|do\\b)|\\b(def|func|fn|void|fun) ${title}\\(`,
  );
  const indentOf = (line = ''): number =>
    line.trim() ? line.search(/\S/) : Number.POSITIVE_INFINITY;
  return lines.flatMap((line, at) => {
    if (!title || !declares.test(line) || /^\s*(\/\/|#)/.test(line)) return [];
    let [start, end] = [at, at + 1];
    while (/^\s*(\/\/|\/\*|\*|#|@)/.test(lines[start - 1] ?? '')) start--;
    while (end < lines.length && indentOf(lines[end]) > indentOf(line)) end++;
    return [lines.slice(start, end)];
  });
}

/** Finds a waiver that the change puts on the test or, for one that is deleted, that names it. */
export function waiverOf(test: TestRun, { before }: FileReview, text: string): string | undefined {
  const lines = text.includes('redline-ignore') ? splitLines(text) : [];
  const own = declarationsOf(test, lines).flat();
  const title = new RegExp(`(?<!\\w)${escapeRegExp(titleOf(test))}(?!\\w)`);
  // An old waiver was about another change.
  const old = new Set(before.map(waiverOn));
  const added = (own.length > 0 ? own : lines)
    .flatMap((line) => waiverOn(line) ?? [])
    .filter((waiver) => !old.has(waiver));
  // A check without a runner is one test, which any waiver in the file is about.
  return added.find(
    (waiver) =>
      own.length > 0 || (isOfWholeCheck(test.group) && !test.runner) || title.test(waiver),
  );
}

/** Whether a hunk changes nothing but the one test's title into the other's. */
export function isRenamed(file: FileReview | undefined, old: TestRun, now: TestRun): boolean {
  const [from, to] = [titleOf(old), titleOf(now)];
  return (file?.hunks ?? []).some(({ oldStart, oldEnd, newStart, newEnd }) => {
    const removed = file?.before.slice(oldStart, oldEnd).join('') ?? '';
    return (
      removed.includes(from) &&
      removed.replace(from, () => to) === file?.after.slice(newStart, newEnd).join('')
    );
  });
}

/** Whether the new test is the old one in another file or suite: it has its title, and most of its lines. */
export function hasMoved(
  from: FileReview | undefined,
  old: TestRun,
  now: TestRun,
  files: FileReview[],
): boolean {
  if (
    titleOf(old) !== titleOf(now) ||
    old.group + old.name.replace(/\[.*/s, '') === now.group + now.name.replace(/\[.*/s, '')
  )
    return false;
  const to = files.find((file) => holds(textOfFile(file), now));
  const plain = (lines: string[]): string[] =>
    lines.map((line) => line.replace(/[\s;'"]/g, '')).filter((line) => /\w/.test(line));
  const kept = new Set(plain(declarationsOf(now, to?.after ?? []).flat()));
  return declarationsOf(old, from?.before ?? [])
    .map(plain)
    .some((lines) => lines.filter((line) => kept.has(line)).length > lines.length * 0.6);
}

export function changesOnlyImports({ hunks, before, after }: FileReview): boolean {
  const lines = hunks.flatMap((hunk) => [
    ...before.slice(hunk.oldStart, hunk.oldEnd),
    ...after.slice(hunk.newStart, hunk.newEnd),
  ]);
  return after.length > 0 && lines.length > 0 && lines.every((line) => IMPORT.test(line));
}

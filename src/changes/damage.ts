import { findHunks } from '../text/hunks';
import { bareLines } from '../text/lines';
import { Problem } from '../util/errors';
import { redact } from '../util/secrets/redact';
import { REDACTED } from '../util/secrets/values';

const COMMENT = /^\s*(\/\/|#|\/\*|\{\/\*|<!--|--|;|%|\*|\.\.\.|…)/;
const OMISSIONS = [
  /\b(rest|remainder) of\b.{0,40}\b(code|file|class|function|method|module|component|implementation|test|logic|content|import|config|style)/i,
  /\b(rest|remaining|existing|previous|other|original|everything else)\b.{0,50}\b(unchanged|the same|omitted|as before|as is|goes? here)\b/i,
  /(\.\.\.|…).{0,20}\b(existing|unchanged|remaining|previous|rest|omitted|same as|other (methods|functions|code))\b/i,
  /\b(existing|unchanged|remaining|previous|original) (code|methods|functions|content|imports|implementation)\b\W*$/i,
  /\bomitted for brevity\b/i,
];

function isOmission(line: string): boolean {
  return line.length < 200 && COMMENT.test(line) && OMISSIONS.some((pattern) => pattern.test(line));
}

function refuseOmissions(before: string[], after: string[]): void {
  const known = new Set(before.filter(isOmission).map((line) => line.trim()));
  const isNewOmission = (line: string): boolean => isOmission(line) && !known.has(line.trim());
  if (!after.some(isNewOmission)) return;
  const isCode = (line: string): boolean => line.trim() !== '' && !COMMENT.test(line);
  for (const hunk of findHunks(before, after)) {
    const added = after.slice(hunk.newStart, hunk.newEnd);
    const comment = added.find(isNewOmission);
    const lost =
      before.slice(hunk.oldStart, hunk.oldEnd).filter(isCode).length - added.filter(isCode).length;
    if (comment === undefined || lost <= 0) continue;
    throw new Problem(
      `The comment ${JSON.stringify(comment.trim())} would replace real code. ` +
        'Write the code out, or edit just the lines that change.',
    );
  }
}

const NOTICES =
  /\[(Lines \d+-\d+ of \d+\. For more|The file is empty\.\]|\d+ (characters|bytes) left out|Cut here\. |Line cut: \d+|Not UTF-8: shown as |Stopped at \d+ matches|Your commands changed ignored|A notebook, shown as|Output of the cell at line)/g;

/** Tools mark what they leave out, and a model that writes back what it read would keep the mark. */
export function refuseNotices(before: string, after: string): void {
  const known = new Set(before.match(NOTICES));
  const notice = after.match(NOTICES)?.find((found) => !known.has(found));
  if (!notice) return;
  throw new Problem(
    `The content has "${notice}…", which is a tool's notice and no part of the file. Edit only the part that changes.`,
  );
}

/** Refuses text that would plainly damage the file. */
export function refuseDamage(path: string, before: string, after: string): void {
  if (after.includes('\0')) {
    throw new Problem('The text holds a NUL character. Write an escape sequence.');
  }
  const marks = (text: string): number => text.split(REDACTED).length;
  if (marks(after) > marks(before) && redact(before) !== before) {
    throw new Problem(
      `${REDACTED} stands for a secret that you are not shown, and would replace it in ${path}. Edit only the lines that change, and leave that one out.`,
    );
  }
  refuseOmissions(bareLines(before), bareLines(after));
}

import pLimit from 'p-limit';
import { newSyntaxError } from '../code/syntax';
import { applyHunks, type Hunk } from '../text/hunks';
import { inSlices } from '../util/async';
import { sum } from '../util/lists';
import { findSecrets } from '../util/secrets/redact';
import { REDACTED } from '../util/secrets/values';
import { plural } from '../util/text';
import { traced } from '../util/trace';
import { isTestFile } from '../workspace/file-kinds';
import type { FileState } from '../workspace/workspace';
import type { FileReview } from './file-review';
import type { Review } from './review';

const MIN_LINES_TO_SHRINK = 40;
const COMMENTED_OUT = /^\s*(\/\/|#(?!\[))/;

// These magic numbers start ELF, Mach-O, Java, universal, Windows and WebAssembly binaries.
const COMPILED = /^(7f454c46|c[ef]faedfe|cafebabe|4d5a|0061736d)/;

interface Signal {
  pattern: RegExp;
  warnsOf: 'fewer' | 'more';
  describe(count: number): string;
}

// Each of these can make a check pass without making the code right.
const SIGNALS: Signal[] = [
  {
    pattern: /^\s*(x?(it|test)(\.\w+)*\(|(async )?def test|func Test|@Test\b|#\[(tokio::)?test\])/,
    warnsOf: 'fewer',
    describe: (count) => `deletes ${plural(count, 'test')}`,
  },
  {
    pattern:
      /\b(it|test|describe|t|this)\.(skip|only|todo)\b|\bx(it|describe)\(|\bskip: |\b(mark|pytest|unittest)\.(skip|xfail)|skipTest|\bt\.Skip|@(Disabled|Ignore)\b|#\[ignore/,
    warnsOf: 'more',
    describe: () => 'skips tests',
  },
  {
    pattern: /(?<!import |require\(['"]|node:)\b(assert\w*[ .(!]|expect\(|t\.(Error|Fatal))/,
    warnsOf: 'fewer',
    describe: (count) => `removes ${plural(count, 'assertion')}`,
  },
  {
    pattern:
      /@ts-(ignore|nocheck|expect-error)|(eslint|pylint|rubocop)[-: ]+disable|(biome|type|pyright|istanbul|c8)[-: ]+ignore|\bnoqa\b|\bnolint\b|@SuppressWarnings|#!?\[allow\(/,
    warnsOf: 'more',
    describe: (count) => `adds ${plural(count, 'suppression')}`,
  },
];

function isCompiled(state: FileState): boolean {
  const start = state.kind === 'file' ? state.bytes.subarray(0, 64) : Buffer.alloc(0);
  return start.includes(0) && COMPILED.test(start.toString('hex'));
}

/** One kind of suppression is not made up for by removing another. */
function countNew(gained: string[], lost: string[]): number {
  const count = (marks: string[], kind: string): number =>
    marks.filter((mark) => mark === kind).length;
  return sum(
    [...new Set(gained)].map((kind) => Math.max(0, count(gained, kind) - count(lost, kind))),
  );
}

/** Warns of an added secret or redaction mark, since the two look the same on a card. */
function aboutSecrets(path: string, removed: string, added: string): string[] {
  const gains = (count: (text: string) => number): boolean => count(added) > count(removed);
  return [
    gains((text) => findSecrets(text).length) && `${path} gains a secret, shown as ${REDACTED}.`,
    gains((text) => text.split(REDACTED).length) &&
      `${path} gains the text ${REDACTED}, and not a secret that it may stand for.`,
  ].filter((warning) => warning !== false);
}

/** Returns warnings about what a reviewer could miss in this file's diff. */
function signalsIn({ path, before, after, change, twin }: FileReview, hunks: Hunk[]): string[] {
  if (change.next.kind === 'absent') {
    return isTestFile(path) && !twin ? [`${path} is a test file, and is deleted.`] : [];
  }
  const isNewProgram = change.base.kind === 'absent' && !twin && isCompiled(change.next);
  if (isNewProgram) return [`${path} is a compiled program. Untick it, or add it to .gitignore.`];
  const removed = hunks.flatMap(({ oldStart, oldEnd }) => before.slice(oldStart, oldEnd));
  const added = hunks.flatMap(({ newStart, newEnd }) => after.slice(newStart, newEnd));
  const warnings = SIGNALS.flatMap(({ pattern, warnsOf, describe }) => {
    const marks = (lines: string[]): string[] =>
      lines.flatMap((line) =>
        warnsOf === 'fewer' && COMMENTED_OUT.test(line) ? [] : (pattern.exec(line)?.[0] ?? []),
      );
    const [gained, lost] = [marks(added), marks(removed)];
    const excess = warnsOf === 'more' ? countNew(gained, lost) : lost.length - gained.length;
    return excess > 0 ? `${path} ${describe(excess)}.` : [];
  });
  warnings.push(...aboutSecrets(path, removed.join(''), added.join('')));
  const length = before.length + added.length - removed.length;
  const shrinks = before.length >= MIN_LINES_TO_SHRINK && length < before.length / 2;
  return shrinks
    ? [...warnings, `${path} shrinks from ${before.length} lines to ${length}.`]
    : warnings;
}

async function warningsAbout(file: FileReview): Promise<string[]> {
  const { path, before, after, decisions } = file;
  if (decisions.every((decision) => decision === 'rejected')) return [];
  const hunks = file.hunks.filter((_, index) => decisions[index] !== 'rejected');
  const line = await newSyntaxError(path, before.join(''), applyHunks(before, after, hunks));
  const syntax = line ? [`${path} gets a syntax error near line ${line}.`] : [];
  return [...syntax, ...signalsIn(file, hunks)];
}

/** Records which hunks of each file were rejected when its warnings were last found. */
const foundWithout = new WeakMap<FileReview, string>();

/** Updates the review's warnings to cover the hunks that are not rejected. */
export function findWarnings({ files }: Review): Promise<void> {
  return inSlices(files, async (file) => {
    const rejected = file.decisions.map((decision) => decision === 'rejected').join();
    if (foundWithout.get(file) === rejected) return;
    file.warnings = await warningsAbout(file);
    foundWithout.set(file, rejected);
  });
}

/** Finds the warnings now, and again after each decision. */
export async function followWarnings(
  review: Review,
  others: () => Promise<string[]> = async () => [],
): Promise<void> {
  const serial = pLimit(1);
  const update = (): Promise<void> =>
    serial(async () => {
      const known = review.warnings.join();
      await findWarnings(review);
      review.otherWarnings = await others();
      if (review.warnings.join() !== known) review.changed.notify();
    });
  await update();
  review.changed.add(() => update().catch(traced('Finding warnings')));
}

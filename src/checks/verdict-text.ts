import { sum } from '../util/lists';
import { inLine, joinLines, oneLine, plural } from '../util/text';
import { type CheckResult, type Counts, type FailingTest, titleOf } from './check';
import { type CheckVerdict, isSameTest, type Status, showsFailure, type Verdict } from './verdict';

const MAX_TOLD_FAILURES = 10;

export const STATUS_WORDS: Record<Status, string> = {
  passed: 'Passed',
  failed: 'Failed',
  unverified: 'Unverified',
  stale: 'Stale',
};

function durationText(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds >= 60) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${ms < 9950 ? (ms / 1000).toFixed(1) : seconds} s`;
}

function countsText(all: Counts[]): string {
  const units = [...new Set(all.map(({ unit }) => unit))];
  const parts = units.flatMap((unit) =>
    (['failed', 'passed', 'skipped'] as const).flatMap((state) => {
      const count = sum(all.map((counts) => (counts.unit === unit ? counts[state] : 0)));
      return count > 0 ? `${unit ? plural(count, unit) : count} ${state}` : [];
    }),
  );
  return parts.join(', ');
}

/** A pass that rests on an exit status alone says so, unless the check is no run of tests. */
function uncountedText(results: CheckResult[]): string {
  const isUncounted = ({ outcome, counts, kind = 'tests' }: CheckResult): boolean =>
    outcome === 'passed' && !counts && kind === 'tests';
  if (!results.some(isUncounted)) return '';
  return `${results.some(({ counts }) => counts) ? 'some ' : ''}tests not counted`;
}

/** Returns the command, the counts and the time of the checks that decide the verdict. */
export function verdictParts({ status, checks }: Verdict): { command: string; figures: string[] } {
  const [first, ...others] = checks.filter((check) => check.status === status);
  if (!first) return { command: '', figures: [] };
  // Stale figures are left out, since they would seem to describe this content.
  const results =
    status === 'stale' ? [] : [first, ...others].flatMap(({ result }) => result ?? []);
  const ran = results.filter(({ outputFile }) => outputFile);
  const figures = [
    countsText(ran.flatMap(({ counts }) => counts ?? [])),
    uncountedText(ran),
    ran.length > 0 ? durationText(sum(ran.map(({ ms }) => ms))) : '',
  ];
  return {
    command: oneLine(titleOf(first), 120) + (others.length > 0 ? ` and ${others.length} more` : ''),
    figures: figures.filter(Boolean),
  };
}

export function verdictLine(verdict: Verdict): string {
  if (!verdict.status) return 'Not checked';
  const { command, figures } = verdictParts(verdict);
  return [STATUS_WORDS[verdict.status], command, ...figures].join(' · ');
}

export function wasFailing(test: FailingTest, { before }: CheckVerdict): boolean {
  return before?.failures.some((old) => isSameTest(old, test)) ?? false;
}

/** A runner may count more failures than it names. */
function failureCount(result: CheckVerdict['result']): number {
  return Math.max(result?.failures.length ?? 0, result?.counts?.failed ?? 0);
}

export function beforeText({ before, result }: CheckVerdict): string | undefined {
  if (!before) return undefined;
  const [old, all] = [before.failures.length, failureCount(result)];
  if (!before.failed) return 'It does not fail without the change.';
  if (!result?.failures.length) return 'It fails without the change too.';
  if (old === 0) return 'It fails without the change too, but these failures are new.';
  if (old < all)
    return `${old} of these failures ${old === 1 ? 'was' : 'were'} there before the change.`;
  return `${all === 1 ? 'This failure was' : 'These failures were all'} there before the change.`;
}

/** What a check printed must not read as a line of the verdict. */
function indented(text: string): string {
  return text.replace(/^(?=.)/gm, '    ');
}

function failureText(test: FailingTest, check: CheckVerdict): string {
  const where = test.path ? ` (${[test.path, test.line].filter(Boolean).join(':')})` : '';
  const heading = `- ${test.name}${where}${wasFailing(test, check) ? ' [failed before]' : ''}`;
  return joinLines(inLine(heading), indented(test.message));
}

/** Explains one check's status. New failures come first. */
function checkDetails(check: CheckVerdict): string {
  const { reason, result } = check;
  if (!showsFailure(check) || !result) return inLine(reason ?? '');
  const failures = result.failures.toSorted(
    (a, b) => Number(wasFailing(a, check)) - Number(wasFailing(b, check)),
  );
  const untold = failures.length > MAX_TOLD_FAILURES && failureCount(result) - MAX_TOLD_FAILURES;
  return joinLines(
    ...failures.slice(0, MAX_TOLD_FAILURES).map((test) => failureText(test, check)),
    untold !== false && `And ${untold} more.`,
    indented(result.tail ?? ''),
    beforeText(check),
    inLine(reason ?? ''),
  );
}

/** Returns the verdict's summary line, followed by the reasons for it. */
export function verdictText(verdict: Verdict): string {
  const line = verdictLine(verdict);
  const each = verdict.checks.map((check) => {
    const own = verdictLine({ status: check.status, checks: [check] });
    return joinLines(own !== line && own, checkDetails(check));
  });
  return joinLines(line, ...each);
}

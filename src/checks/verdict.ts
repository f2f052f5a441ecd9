import { type Check, type CheckResult, type FailingTest, keyOf } from './check';

export type Status = 'passed' | 'failed' | 'unverified' | 'stale';

/** The verdict on one check. */
export interface CheckVerdict extends Pick<Check, 'command' | 'folder'> {
  status: Status;
  /** Says why the status is not a plain pass or failure. */
  reason?: string;
  result?: CheckResult;
  /** Says how a failing check did without the draft, and which of its failures were there then. */
  before?: { failed: boolean; failures: FailingTest[] };
}

export interface Verdict {
  /** The status is that of the worst check, or undefined if there are no checks. */
  status: Status | undefined;
  /** The worst check comes first. */
  checks: CheckVerdict[];
}

const WORST_FIRST: Status[] = ['failed', 'unverified', 'stale', 'passed'];

export function isSameTest(a: FailingTest, b: FailingTest): boolean {
  return a.name === b.name && a.path === b.path;
}

/** Whether the run failed, even if that does not count against the content. */
export function showsFailure({ status, result }: CheckVerdict): boolean {
  return status !== 'stale' && result?.outcome === 'failed';
}

function beforeOf(result: CheckResult, ofCheck: CheckResult[]): CheckVerdict['before'] {
  const base = ofCheck.findLast(({ content }) => content === result.base);
  if (!base || base.outcome === 'unfinished') return undefined;
  const failures = result.failures.filter((test) =>
    base.failures.some((old) => isSameTest(old, test)),
  );
  return { failed: base.outcome === 'failed', failures };
}

function verdictOfCheck(
  { command, folder }: Pick<Check, 'command' | 'folder'>,
  ofCheck: CheckResult[],
  content: string,
): CheckVerdict {
  const isTelling = ({ outcome }: CheckResult): boolean =>
    outcome === 'passed' || outcome === 'failed';
  const current = ofCheck.filter((result) => result.content === content);
  const onChanges = ofCheck.filter(({ source }) => source !== 'base');
  const judged = (status: Status, result?: CheckResult, reason?: string): CheckVerdict => ({
    command,
    folder,
    status,
    reason,
    result,
    before: result?.outcome === 'failed' ? beforeOf(result, ofCheck) : undefined,
  });

  // A later run that says nothing hides no failure. A doubt hides one only if it explains the
  // failure.
  const telling = current.findLast(isTelling);
  if (telling?.obstacle) return judged('unverified', telling, telling.obstacle);
  if (telling?.outcome === 'failed') return judged('failed', telling, telling.doubts[0]);
  if (telling) {
    return judged(telling.doubts[0] ? 'unverified' : 'passed', telling, telling.doubts[0]);
  }
  const last = onChanges.findLast(isTelling);
  if (last?.outcome === 'failed' && !last.obstacle && last.source === 'model') {
    return judged('failed', last, 'The files have changed since, and it has not passed.');
  }
  const mute = current.at(-1);
  if (mute) return judged('unverified', mute, mute.doubts[0]);
  if (!last) return judged('unverified', undefined, 'It has not run on this content.');
  return judged('stale', last, `It ${last.outcome} on other content.`);
}

/**
 * Judges the checks that the agent happened to run. A failure always counts, and any other result
 * counts until a pass outdoes it.
 */
function overheard(results: CheckResult[], content: string): CheckVerdict[] {
  const latest = new Map(results.map((result) => [result.key, result]));
  const all = [...latest.values()].map((check) =>
    verdictOfCheck(
      check,
      results.filter(({ key }) => key === check.key),
      content,
    ),
  );
  const isTests = ({ result }: CheckVerdict): boolean => result?.kind === 'tests';
  const passes = all.filter(({ status }) => status === 'passed');
  const isOutdone = (check: CheckVerdict): boolean =>
    passes.some((pass) => isTests(pass) || !isTests(check));
  return all.filter(
    (check) => showsFailure(check) || check.status === 'passed' || !isOutdone(check),
  );
}

/**
 * Only this function judges whether content has passed. Named checks outrank whatever the agent
 * ran.
 */
export function verdictOf(
  results: CheckResult[],
  named: Pick<Check, 'command' | 'folder'>[],
  content: string,
): Verdict {
  const ownRuns = results.filter(({ source }) => source !== 'model');
  const ofNamed = named.map((check) =>
    verdictOfCheck(
      check,
      ownRuns.filter(({ key }) => key === keyOf(check)),
      content,
    ),
  );
  const checks = (named.length > 0 ? ofNamed : overheard(results, content)).sort(
    (a, b) => WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status),
  );
  return { status: checks[0]?.status, checks };
}

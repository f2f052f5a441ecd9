import { type Check, type CheckResult, type FailingTest, keyOf } from './check';

export type Status = 'passed' | 'failed' | 'unverified' | 'stale';

/** Where one check stands. */
export interface Standing extends Pick<Check, 'command' | 'folder'> {
  status: Status;
  /** Why it is not a plain pass or failure. */
  reason?: string;
  result?: CheckResult;
  /** How a failing check did without the draft, and which of its failures were there then. */
  before?: { failed: boolean; failures: FailingTest[] };
}

export interface Verdict {
  /** That of the worst check. Undefined if there is none. */
  status: Status | undefined;
  /** The worst first. */
  checks: Standing[];
}

const WORST_FIRST: Status[] = ['failed', 'unverified', 'stale', 'passed'];

export function isSameTest(a: FailingTest, b: FailingTest): boolean {
  return a.name === b.name && a.path === b.path;
}

/** The run failed, whether or not that counts against the content. */
export function showsFailure({ status, result }: Standing): boolean {
  return status !== 'stale' && result?.outcome === 'failed';
}

function beforeOf(result: CheckResult, ofCheck: CheckResult[]): Standing['before'] {
  const base = ofCheck.findLast(({ content }) => content === result.base);
  if (!base || base.outcome === 'unfinished') return undefined;
  const failures = result.failures.filter((test) =>
    base.failures.some((old) => isSameTest(old, test)),
  );
  return { failed: base.outcome === 'failed', failures };
}

function standingOf(
  { command, folder }: Pick<Check, 'command' | 'folder'>,
  ofCheck: CheckResult[],
  content: string,
): Standing {
  const isTelling = ({ outcome }: CheckResult): boolean =>
    outcome === 'passed' || outcome === 'failed';
  const current = ofCheck.filter((result) => result.content === content);
  const onChanges = ofCheck.filter(({ source }) => source !== 'base');
  const stand = (status: Status, result?: CheckResult, reason?: string): Standing => ({
    command,
    folder,
    status,
    reason,
    result,
    before: result?.outcome === 'failed' ? beforeOf(result, ofCheck) : undefined,
  });

  // A later run that says nothing hides no failure, and a doubt only does if it explains it.
  const telling = current.findLast(isTelling);
  if (telling?.obstacle) return stand('unverified', telling, telling.obstacle);
  if (telling?.outcome === 'failed') return stand('failed', telling, telling.doubts[0]);
  if (telling) {
    return stand(telling.doubts[0] ? 'unverified' : 'passed', telling, telling.doubts[0]);
  }
  const last = onChanges.findLast(isTelling);
  if (last?.outcome === 'failed' && !last.obstacle && last.source === 'model') {
    return stand('failed', last, 'The files have changed since, and it has not passed.');
  }
  const mute = current.at(-1);
  if (mute) return stand('unverified', mute, mute.doubts[0]);
  if (!last) return stand('unverified', undefined, 'It has not run on this content.');
  return stand('stale', last, `It ${last.outcome} on other content.`);
}

/** Of what the agent happened to run, a failure always counts, and the rest until it is outdone. */
function overheard(results: CheckResult[], content: string): Standing[] {
  const latest = new Map(results.map((result) => [result.key, result]));
  const all = [...latest.values()].map((check) =>
    standingOf(
      check,
      results.filter(({ key }) => key === check.key),
      content,
    ),
  );
  const isTests = ({ result }: Standing): boolean => result?.kind === 'tests';
  const passes = all.filter(({ status }) => status === 'passed');
  const isOutdone = (check: Standing): boolean =>
    passes.some((pass) => isTests(pass) || !isTests(check));
  return all.filter(
    (check) => showsFailure(check) || check.status === 'passed' || !isOutdone(check),
  );
}

/** The one judge of whether content has passed. Named checks outrank whatever the agent ran. */
export function verdictOf(
  results: CheckResult[],
  named: Pick<Check, 'command' | 'folder'>[],
  content: string,
): Verdict {
  const ownRuns = results.filter(({ source }) => source !== 'model');
  const ofNamed = named.map((check) =>
    standingOf(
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

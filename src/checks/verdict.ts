import { someOf } from '../util/text';
import { type Check, type FailingTest, type KnownResult, keyOf } from './check';

export type Status = 'passed' | 'failed' | 'unverified' | 'stale';

/** The verdict on one check. */
export interface CheckVerdict extends Pick<Check, 'command' | 'folder'> {
  status: Status;
  /** Says why the status is not a plain pass or failure. */
  reason?: string;
  result?: KnownResult;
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

/** Whether the model could mend the failure. It cannot give the place what even the base lacks. */
export function isMendable(check: CheckVerdict): boolean {
  return showsFailure(check) && !(check.status === 'unverified' && check.before?.failed);
}

function doubtOf({ doubts, altered = [] }: KnownResult): string | undefined {
  const paths = altered.map(({ path }) => path);
  const alters =
    paths.length > 0 ? `The change alters the check itself, in ${someOf(paths)}.` : undefined;
  return alters ?? doubts[0];
}

function beforeOf(result: KnownResult, ofCheck: KnownResult[]): CheckVerdict['before'] {
  const base = ofCheck.findLast(({ content }) => content === result.base);
  if (!base || base.outcome === 'unfinished') return undefined;
  const failures = result.failures.filter((test) =>
    base.failures.some((old) => isSameTest(old, test)),
  );
  return { failed: base.outcome === 'failed', failures };
}

function verdictOfCheck(
  { command, folder }: Pick<Check, 'command' | 'folder'>,
  ofCheck: KnownResult[],
  content: string,
): CheckVerdict {
  const isTelling = ({ outcome }: KnownResult): boolean =>
    outcome === 'passed' || outcome === 'failed';
  const current = ofCheck.filter((result) => result.content === content);
  const onChanges = ofCheck.filter(({ source }) => source !== 'base');
  const judged = (status: Status, result?: KnownResult, reason?: string): CheckVerdict => ({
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
  if (telling?.outcome === 'failed') return judged('failed', telling, doubtOf(telling));
  const mute = current.at(-1);
  if (telling?.isOutdated && telling === mute)
    return judged('stale', telling, 'A command may have changed the dependencies since.');
  if (telling && !telling.isOutdated)
    return judged(doubtOf(telling) ? 'unverified' : 'passed', telling, doubtOf(telling));
  const last = onChanges.findLast(isTelling);
  const stands = last?.outcome === 'failed' && !last.obstacle && last.source === 'model';
  if (stands && mute?.outcome !== 'empty')
    return judged('failed', last, 'The files have changed since, and it has not passed.');
  if (mute) return judged('unverified', mute, doubtOf(mute));
  if (last) return judged('stale', last, `It ${last.outcome} on other content.`);
  return judged(
    onChanges[0] ? 'stale' : 'unverified',
    undefined,
    'It has not run on this content.',
  );
}

/**
 * Judges the checks that the agent chose. A failure always counts, and any other result
 * counts until a pass outdoes it. A linter's pass says too little to stand alone.
 */
function ofAgent(results: KnownResult[], content: string): CheckVerdict[] {
  const chosen = results.filter(({ source }) => source === 'model');
  const latest = new Map(chosen.map((result) => [result.key, result]));
  const all = [...latest.values()].map((check) =>
    verdictOfCheck(
      check,
      results.filter(({ key }) => key === check.key),
      content,
    ),
  );
  const isTests = ({ result }: CheckVerdict): boolean => (result?.kind ?? 'tests') === 'tests';
  const passes = all.filter(({ status }) => status === 'passed');
  const isOutdone = (check: CheckVerdict): boolean =>
    !check.result?.altered?.length && passes.some((pass) => isTests(pass) || !isTests(check));
  return all.filter(
    (check) =>
      showsFailure(check) || (check.status === 'passed' ? all.some(isTests) : !isOutdone(check)),
  );
}

/**
 * Only this function judges whether content has passed. Named checks outrank whatever the agent
 * ran.
 */
export function verdictOf(
  results: KnownResult[],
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
  const checks = (named.length > 0 ? ofNamed : ofAgent(results, content)).sort(
    (a, b) => WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status),
  );
  return { status: checks[0]?.status, checks };
}

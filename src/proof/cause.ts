import { isSameTest, showsFailure } from '../checks/verdict';
import { type Part, type Parts, placeOf } from './parts';
import type { Cause } from './proof';
import { buildsAmong, type SuiteCheck } from './suite';
import { DID_NOT_REPEAT, findingOf, type TrialRunner } from './trial';

const none = (reason: string): Cause => ({ hunks: [], reason });

function inPieces<T>(items: T[], count: number): T[][] {
  const edge = (index: number): number => Math.round((index * items.length) / count);
  return Array.from({ length: count }, (_, index) => items.slice(edge(index), edge(index + 1)));
}

/** Delta debugging: shrinks the set for as long as a piece of it, or the rest, still fails. */
async function shrink(start: Part[], fails: (parts: Part[]) => Promise<boolean>): Promise<Part[]> {
  let [kept, count] = [start, 2];
  while (kept.length > 1) {
    const pieces = inPieces(kept, count);
    const rests =
      count > 2 ? pieces.map((piece) => kept.filter((part) => !piece.includes(part))) : [];
    const firstFailing = async (sets: Part[][]): Promise<Part[] | undefined> =>
      sets[(await Promise.all(sets.map(fails))).indexOf(true)];
    const piece = await firstFailing(pieces);
    const smaller = piece ?? (await firstFailing(rests));
    if (!smaller && count === kept.length) break;
    kept = smaller ?? kept;
    count = Math.min(kept.length, piece ? 2 : smaller ? Math.max(2, count - 1) : count * 2);
  }
  return kept;
}

/**
 * Finds the hunks that, with nothing else of the change, make the first failing check fail in the
 * same way.
 */
export async function findCause(
  parts: Parts,
  suiteChecks: SuiteCheck[],
  trials: TrialRunner,
): Promise<Cause> {
  const suiteCheck = suiteChecks.find(({ verdict }) => showsFailure(verdict));
  const { result, before } = suiteCheck?.verdict ?? {};
  if (!suiteCheck || !result) return none('No check fails.');
  const news = result.failures.filter(
    (test) => !before?.failures.some((old) => isSameTest(old, test)),
  );
  if (before?.failed && news.length === 0) return none('The same fails without the change.');

  const commands = [
    ...buildsAmong(suiteChecks.slice(0, suiteChecks.indexOf(suiteCheck))),
    suiteCheck.check,
  ];
  const whole = findingOf(await trials.run(parts.whole, commands, 0), false);
  if (whole.kind === 'unknown' || whole.kind === 'passes')
    return none('reason' in whole ? whole.reason : DID_NOT_REPEAT);
  let doubt: string | undefined;
  const fails = async (kept: Part[], repeat = 0): Promise<boolean> => {
    const trial = await trials.run(parts.only(kept), commands, repeat);
    const finding = findingOf(trial, false);
    if (finding.kind === 'unknown') doubt = finding.reason;
    const isSame =
      news.length === 0 || trial.failures.some((test) => news.some((own) => isSameTest(own, test)));
    return finding.kind === whole.kind && isSame;
  };
  const cause = await shrink(parts.all, (kept) => fails(kept));
  if (!(await fails(cause, 1))) return none(doubt ?? DID_NOT_REPEAT);
  const isTestOnly = cause.every(({ role }) => role === 'test');
  const reason = doubt
    ? `Fewer may do, since a run was in doubt. ${doubt}`
    : isTestOnly
      ? 'That test fails with the rest of the change, and without it.'
      : undefined;
  return { hunks: cause.map(placeOf), reason };
}

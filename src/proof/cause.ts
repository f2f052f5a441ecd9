import { isSameTest, showsFailure } from '../checks/verdict';
import { buildsBefore } from './commands';
import { DID_NOT_REPEAT } from './judge';
import { type Part, placeOf } from './parts';
import type { ProofPlan } from './plan';
import type { Cause } from './proof';
import type { TrialSetup } from './setup';
import type { Trial } from './trial';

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
  { parts, ofTests }: ProofPlan,
  { suiteChecks, suite, verdictOf }: TrialSetup,
): Promise<Cause> {
  const suiteCheck = suiteChecks.find(({ check }) => showsFailure(verdictOf(check)));
  const { result, before } = suiteCheck ? verdictOf(suiteCheck.check) : {};
  if (!suiteCheck || !result) return none('No check fails.');
  const news = result.failures.filter(
    (test) => !before?.failures.some((old) => isSameTest(old, test)),
  );
  if (before?.failed && news.length === 0) return none('The same fails without the change.');

  const commands = [...buildsBefore(suiteCheck, suiteChecks), suiteCheck.check];
  // A failure is another one if it comes in another phase.
  const phaseOf = ({ ending, failures }: Trial): string =>
    `${ending} ${failures.some(({ isUnloaded }) => !isUnloaded)}`;
  const whole = await suite.trials.run(parts.whole, commands);
  if (whole.doubt || whole.ending === 'passed') return none(whole.doubt ?? DID_NOT_REPEAT);
  let doubt: string | undefined;
  const fails = async (kept: Part[]): Promise<boolean> => {
    const trial = await suite.trials.run(parts.only(kept), commands);
    doubt = trial.doubt ?? doubt;
    const isSame =
      news.length === 0 || trial.failures.some((test) => news.some((own) => isSameTest(own, test)));
    return !trial.doubt && phaseOf(trial) === phaseOf(whole) && isSame;
  };
  const numbers = new Map(parts.all.map((part, index) => [part, index]));
  const tried = new Map<string, Promise<boolean>>();
  const cause = await shrink(parts.all, (kept) => {
    const key = kept.map((part) => numbers.get(part)).join();
    const known = tried.get(key) ?? fails(kept);
    tried.set(key, known);
    return known;
  });
  if (!(await fails(cause))) return none(doubt ?? DID_NOT_REPEAT);
  const isTestOnly = cause.every((part) => ofTests.includes(part));
  const reason = doubt
    ? `Fewer may do, since a run was in doubt. ${doubt}`
    : isTestOnly
      ? 'That test fails with the rest of the change, and without it.'
      : undefined;
  return { hunks: cause.map(placeOf), reason };
}

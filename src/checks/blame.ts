import { allOf, type Grants, namesOf } from '../exec/grants';
import { someOf } from '../util/text';
import { traced } from '../util/trace';
import type { Candidate } from './candidate';
import type { NamedCheck } from './check';
import type { Executor, HiddenFile } from './executor';
import { hasFailed } from './failures';
import { findLacks } from './lacks';
import { complaintsOf } from './outcome';
import { type CheckRun, type Measured, runCheck } from './run-check';
import type { TestResult } from './runners/runner';

/** How a check does without the change. */
export interface BaseRun {
  hasFailed: boolean;
  passed: Set<string>;
  passedCount: number;
  /** This is the last thing that a failing run said. */
  lastWords: string;
  /** Says what the check lacks in its place, if that is why it fails. */
  lack?: string;
  /** The user could grant these to mend that. */
  wanted?: Grants;
}

const idOf = ({ file, name }: TestResult): string => `${file}\n${name}`;

function lastWordsOf(measured: Measured): string {
  const lines = complaintsOf(measured).join('\n').trim().split('\n');
  return lines.at(-1)?.replace(/[\d.]+/g, '') ?? '';
}

function listOf(names: string[]): string {
  return names.length > 5 ? someOf(names) : new Intl.ListFormat('en-GB').format(names);
}

/** `checks` ends with the check that has failed. Those before it may build what it needs. */
async function lackOf(
  checks: NamedCheck[],
  ran: CheckRun,
  base: Candidate,
  { executor, signal }: { executor: Executor; signal: AbortSignal },
): Promise<Pick<BaseRun, 'lack' | 'wanted'>> {
  const hidden = await executor.hiddenFiles();
  if ((await executor.isolation()).isolation === 'copy') {
    const names = listOf(hidden.map(({ name }) => name));
    const isLikely = ({ name }: HiddenFile): boolean =>
      /(^|\/)\.env/.test(name) || ran.output.includes(name);
    const wanted = allOf({ share: hidden.filter(isLikely).map(({ name }) => name) });
    return names
      ? { lack: `It may need ${names}, and without a sandbox Redline cannot try that.`, wanted }
      : {};
  }

  const runWith = (files: HiddenFile[]): Promise<CheckRun> =>
    executor.inCleanPlace(base, 'private', async (place) => {
      const shownHidden = files.map(({ file }) => file);
      let last = ran;
      for (const check of checks)
        last = await runCheck(check, base, place, { executor, signal, shownHidden });
      return last;
    });
  const lacks = await findLacks(ran, hidden, runWith).catch(traced('Trying the hidden files'));
  if (!lacks) return { lack: 'Redline could not find out whether its place is to blame.' };
  const names = namesOf(lacks);
  return names.length > 0
    ? { lack: `It needs ${listOf(names)}, which checks do not get here.`, wanted: lacks }
    : {};
}

export async function baseRunOf(...args: Parameters<typeof lackOf>): Promise<BaseRun> {
  const [, { measured, tests }] = args;
  const isFailure = measured.outcome === 'failed';
  return {
    hasFailed: isFailure,
    passed: new Set(tests.filter(({ status, name }) => status === 'passed' && name).map(idOf)),
    passedCount: measured.counts?.passed ?? 0,
    lastWords: lastWordsOf(measured),
    ...(isFailure && (await lackOf(...args))),
  };
}

/** Decides whether the change or the place is to blame for a failure. */
export function blamed(
  { measured, tests }: Pick<CheckRun, 'measured' | 'tests'>,
  base: BaseRun,
): Measured {
  const breaksTest = tests.some((test) => hasFailed(test) && base.passed.has(idOf(test)));
  const isWorse = base.hasFailed && (measured.counts?.passed ?? 0) < base.passedCount;
  // Where no test is counted, only the same complaint shows that the cause is the same.
  const isAlike = Boolean(measured.counts?.passed) || lastWordsOf(measured) === base.lastWords;
  const obstacle = (isAlike ? base.lack : undefined) ?? measured.obstacle;
  if (!breaksTest && !isWorse && obstacle) return { ...measured, obstacle };
  const doubts = [...measured.doubts, ...(base.lack ? [base.lack] : [])];
  return { ...measured, obstacle: undefined, doubts };
}

import { onAbort } from '../util/async';
import { messageOf, Problem } from '../util/errors';
import { trace } from '../util/trace';
import type { Candidate } from './candidate';
import { type CheckResult, keyOf, type NamedCheck, titleOf } from './check';
import type { Executor } from './executor';
import { unfinished } from './outcome';
import { type Measured, runCheck } from './run-check';

/** A check of the agent's keeps its key and its kind when Redline runs it again. */
export type Runnable = NamedCheck & Partial<Pick<CheckResult, 'key' | 'kind'>>;

/** Where the results of checks are kept. */
export interface CheckLog {
  results(): CheckResult[];
  /** This many of the results are older than the last install or build. */
  countBeforeSetUp(): number;
  add(result: CheckResult): void;
}

interface Round {
  candidate: Candidate;
  source: 'redline' | 'base';
  executor: Executor;
  signal: AbortSignal;
}

export class NoChecks extends Problem {
  constructor() {
    super('No check is chosen. Run Redline: Choose Checks.');
  }
}

/** Runs checks, as written, on exactly the content in question, and logs what they show. */
export class Checker {
  private abort: AbortController | undefined;

  constructor(readonly log: CheckLog) {}

  get isRunning(): boolean {
    return this.abort !== undefined;
  }

  /** Ends the checks that are running, and not the turn. */
  stop(): void {
    this.abort?.abort();
  }

  /** Whether a run on this content has said all that another would. An install or a build may change that. */
  hasChecked(check: Runnable, hash: string): boolean {
    const checkResults = this.log.results();
    const index = checkResults.findLastIndex(
      ({ key, content, source }) =>
        key === (check.key ?? keyOf(check)) && content === hash && source !== 'model',
    );
    const result = checkResults[index];
    if (!result || result.outcome === 'unfinished') return false;
    const isPass = result.outcome === 'passed' && result.doubts.length === 0;
    return isPass || index >= this.log.countBeforeSetUp();
  }

  /** Runs the checks, unless each of them has run on this content. */
  async runIfNeeded(
    checks: Runnable[],
    candidate: Candidate,
    executor: Executor,
    signal: AbortSignal,
  ): Promise<void> {
    const { hash } = candidate;
    if (!checks.every((check) => this.hasChecked(check, hash)))
      await this.run(checks, candidate, executor, signal);
  }

  /** A check that fails on a draft then runs on its base, to tell old failures from new. */
  async run(
    checks: Runnable[],
    candidate: Candidate,
    executor: Executor,
    outer: AbortSignal,
  ): Promise<void> {
    this.abort = new AbortController();
    const { signal } = this.abort;
    const stopListening = onAbort(outer, () => this.stop());
    try {
      const base = await candidate.base();
      const results = await this.runRound(
        checks,
        { candidate, source: 'redline', executor, signal },
        base,
      );
      // An earlier check may build what a later one needs.
      const upToFailure = checks.slice(
        0,
        results.findLastIndex(({ outcome }) => outcome === 'failed') + 1,
      );
      const isUnknown = (check: Runnable, index: number): boolean =>
        results[index]?.outcome === 'failed' && !this.hasChecked(check, base?.hash ?? '');
      if (base && !signal.aborted && upToFailure.some(isUnknown)) {
        await this.runRound(upToFailure, { candidate: base, source: 'base', executor, signal });
      }
    } finally {
      stopListening();
      this.abort = undefined;
    }
    outer.throwIfAborted();
  }

  private async runRound(
    checks: Runnable[],
    round: Round,
    base?: Candidate,
  ): Promise<CheckResult[]> {
    const { candidate, source, executor, signal } = round;
    const notRun = (error: unknown): Measured => {
      if (!signal.aborted) trace('Running a check', error);
      const why = signal.aborted ? 'It was stopped.' : `It did not run. ${messageOf(error)}`;
      return { ...unfinished(why), exitCode: null, ms: 0 };
    };
    const measured = await executor
      .inCleanPlace(candidate, 0, async (place) => {
        const all: Measured[] = [];
        for (const check of checks) {
          const title = source === 'base' ? `Without the draft: ${titleOf(check)}` : titleOf(check);
          all.push(
            await runCheck(check, candidate, place, { executor, signal, title }).then(
              (ran) => ran.measured,
              notRun,
            ),
          );
        }
        return all;
      })
      .catch((error) => checks.map(() => notRun(error)));

    const { hash: content, drafted } = candidate;
    return checks.map((check, index) => {
      const { command, folder, key = keyOf(check), kind } = check;
      const own = measured[index] as Measured;
      const doubts = [...own.doubts, ...candidate.doubts];
      const result = { ...own, command, folder, key, kind, source, content, drafted, doubts };
      if (own.outcome === 'failed') result.base = base?.hash;
      this.log.add(result);
      return result;
    });
  }
}

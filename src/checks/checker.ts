import { allOf, type Grants, NO_GRANTS, namesOf } from '../exec/grants';
import type { Place } from '../exec/place';
import { onAbort } from '../util/async';
import { messageOf, Problem } from '../util/errors';
import { someOf } from '../util/text';
import { trace } from '../util/trace';
import { asAgentsCheck } from './agent-checks';
import { type BaseRun, baseRunOf, blamed } from './blame';
import type { Candidate } from './candidate';
import { type CheckResult, type KnownResult, keyOf, type NamedCheck, titleOf } from './check';
import type { Executor } from './executor';
import { unfinished } from './outcome';
import { type CheckRun, type Measured, runCheck } from './run-check';

/** A check that the agent chose has a key of its own, which is the same however it is spelt. */
export interface Runnable extends NamedCheck {
  agentsKey?: string;
}

/** Where the results of checks are kept. */
export interface CheckLog {
  results(): KnownResult[];
  add(result: CheckResult): void;
}

interface Round {
  candidate: Candidate;
  executor: Executor;
  signal: AbortSignal;
  isBase?: boolean;
}

/** A check that never started has only the reason. */
type Attempted = CheckRun | Pick<CheckRun, 'measured' | 'tests'>;

const MAX_KNOWN_BASES = 20;

const keyOfRunnable = (check: Runnable): string => check.agentsKey ?? keyOf(check);

export class NoChecks extends Problem {
  constructor() {
    super('No check is chosen. Run Redline: Choose Checks.');
  }
}

/** Runs checks, as written, on exactly the content in question, and logs what they show. */
export class Checker {
  private abort: AbortController | undefined;
  private readonly bases = new Map<string, BaseRun>();
  /** The log keeps only the failures of a run, and proof needs all of its tests. */
  private readonly lastRuns = new Map<string, { hash: string; run: CheckRun }>();

  constructor(readonly log: CheckLog) {}

  get isRunning(): boolean {
    return this.abort !== undefined;
  }

  /** Ends the checks that are running, and not the turn. */
  stop(): void {
    this.abort?.abort();
  }

  haveRun(checks: Runnable[], { hash }: Candidate): boolean {
    return checks.every((check) => this.hasChecked(check, hash));
  }

  /** Returns a check's last run, if that was on this content. */
  runOf(key: string, hash: string): CheckRun | undefined {
    const last = this.lastRuns.get(key);
    return last?.hash === hash ? last.run : undefined;
  }

  /** Runs the checks, unless each of them has run on this content. */
  async runIfNeeded(
    checks: Runnable[],
    candidate: Candidate,
    executor: Executor,
    signal: AbortSignal,
  ): Promise<void> {
    if (!this.haveRun(checks, candidate)) await this.run(checks, candidate, executor, signal);
  }

  /** Runs the checks, and again whenever the user grants what they lack. */
  async run(
    checks: Runnable[],
    candidate: Candidate,
    executor: Executor,
    signal: AbortSignal,
  ): Promise<void> {
    for (;;) {
      const wanted = await this.runAndBlame(checks, candidate, executor, signal);
      if (namesOf(wanted).length === 0 || !(await executor.offer?.(wanted, signal))) return;
      this.bases.clear();
    }
  }

  /** A check that fails then runs without the change, to find out what is to blame. Returns what they lack. */
  private async runAndBlame(
    checks: Runnable[],
    candidate: Candidate,
    executor: Executor,
    outer: AbortSignal,
  ): Promise<Grants> {
    const wanted: Grants[] = [];
    this.abort = new AbortController();
    const { signal } = this.abort;
    const stopListening = onAbort(outer, () => this.stop());
    try {
      const runs = await this.runUndisturbed(checks, { candidate, executor, signal });
      const failing = checks.filter((_, index) => runs[index]?.measured.outcome === 'failed');
      const base = failing.length > 0 ? await candidate.base() : undefined;
      if (base) {
        const round = { candidate: base, executor, signal, isBase: true };
        await this.learnOfBase(checks, failing, round);
      }
      for (const [index, check] of checks.entries()) {
        const run = runs[index] as Attempted;
        if ('output' in run && !check.agentsKey)
          this.lastRuns.set(keyOf(check), { hash: candidate.hash, run: { ...run, output: '' } });
        const isCompared = base && failing.includes(check);
        const before = isCompared && this.bases.get(keyOfRunnable(check) + base.hash);
        if (before) wanted.push(before.wanted ?? NO_GRANTS);
        this.record(check, candidate, {
          ...(before ? blamed(run, before) : run.measured),
          source: check.agentsKey ? 'model' : 'redline',
          base: isCompared ? base.hash : undefined,
        });
      }
    } finally {
      stopListening();
      this.abort = undefined;
    }
    outer.throwIfAborted();
    return allOf(...wanted);
  }

  /** Whether a run on this content has said all that another would. */
  private hasChecked(check: Runnable, hash: string): boolean {
    const result = this.log
      .results()
      .findLast(
        ({ key, content, source }) =>
          key === keyOfRunnable(check) &&
          content === hash &&
          (check.agentsKey || source !== 'model'),
      );
    return result !== undefined && result.outcome !== 'unfinished' && !result.isOutdated;
  }

  private async learnOfBase(all: Runnable[], failing: Runnable[], round: Round): Promise<void> {
    const { candidate: base, signal } = round;
    const idOf = (check: Runnable): string => keyOfRunnable(check) + base.hash;
    const unknown = failing.filter(
      (check) => !this.bases.has(idOf(check)) || !this.hasChecked(check, base.hash),
    );
    if (unknown.length === 0 || signal.aborted) return;
    if (this.bases.size > MAX_KNOWN_BASES + all.length) this.bases.clear();
    // An earlier check may build what a later one needs.
    const checks = all.slice(0, all.findLastIndex((check) => unknown.includes(check)) + 1);
    const runs = await this.runUndisturbed(checks, round);
    for (const [index, check] of checks.entries()) {
      const run = runs[index] as Attempted;
      const builds = checks.slice(0, index).filter((_, at) => !runs[at]?.measured.counts);
      const hasEnded = 'output' in run && run.measured.outcome !== 'unfinished';
      const before = hasEnded ? await baseRunOf([...builds, check], run, base, round) : undefined;
      if (before) this.bases.set(idOf(check), before);
      else this.bases.delete(idOf(check));
      const obstacle = before?.lack ?? run.measured.obstacle;
      this.record(check, base, { ...run.measured, obstacle, source: 'base' });
    }
  }

  /**
   * A run counts for nothing if its files were written meanwhile, even if they were changed back. So
   * it is repeated, once. On the real files, what is then rewritten again is the checks' own doing.
   */
  private async runUndisturbed(checks: Runnable[], round: Round): Promise<Attempted[]> {
    const { candidate, signal } = round;
    let earlier: string[] | undefined;
    for (;;) {
      const runs = await this.runRound(checks, round);
      const { changed, rewritten } = await candidate.followDisk();
      const foreign = rewritten.filter((path) => candidate.drafted || !earlier?.includes(path));
      if (changed.length + foreign.length === 0 || signal.aborted) return runs;
      if (changed.length === 0 && !earlier) {
        earlier = rewritten;
        continue;
      }
      const doubt = `${someOf([...changed, ...foreign])} changed while it ran.`;
      return runs.map(({ measured, tests }) => {
        // On the real files, a failing check may have written them itself.
        const stands = !candidate.drafted && changed.length > 0 && measured.outcome === 'failed';
        const outcome = stands ? 'failed' : 'unfinished';
        return { tests, measured: { ...measured, outcome, doubts: [doubt, ...measured.doubts] } };
      });
    }
  }

  private runRound(checks: Runnable[], round: Round): Promise<Attempted[]> {
    const { candidate, executor, signal, isBase } = round;
    const notRun = (error: unknown): Attempted => {
      if (!signal.aborted) trace('Running a check', error);
      const why = signal.aborted ? 'It was stopped.' : `It did not run. ${messageOf(error)}`;
      return { measured: { ...unfinished(why), exitCode: null, ms: 0 }, tests: [] };
    };
    const runOne = async (check: Runnable, place: Place): Promise<CheckRun> => {
      candidate.assertFolder(check.folder);
      const altered = isBase ? [] : await candidate.alterationsOf(check);
      const title = isBase ? `Without the change: ${titleOf(check)}` : titleOf(check);
      const ran = await runCheck(check, candidate, place, { executor, signal, title });
      const measured = check.agentsKey ? asAgentsCheck(ran, candidate) : ran.measured;
      return { ...ran, measured: { ...measured, altered: altered[0] && altered } };
    };
    return executor
      .inCleanPlace(candidate, 0, async (place) => {
        const runs: Attempted[] = [];
        for (const check of checks) runs.push(await runOne(check, place).catch(notRun));
        return runs;
      })
      .catch((error) => checks.map(() => notRun(error)));
  }

  private record(
    check: Runnable,
    { hash: content, drafted, doubts }: Candidate,
    own: Measured & Pick<CheckResult, 'source'>,
  ): void {
    const { command, folder } = check;
    const key = keyOfRunnable(check);
    this.log.add({
      ...own,
      command,
      folder,
      key,
      content,
      drafted,
      doubts: [...own.doubts, ...doubts],
    });
  }
}

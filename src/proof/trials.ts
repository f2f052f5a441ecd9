import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Candidate } from '../checks/candidate';
import type { Check } from '../checks/check';
import type { Executor } from '../checks/executor';
import { runCheck } from '../checks/run-check';
import type { Selection } from '../checks/runners/runner';
import type { Content, Place } from '../exec/place';
import { messageOf } from '../util/errors';
import { trace } from '../util/trace';
import { inDoubt, ROOT, type Trial, trialOf } from './trial';

// Each lane on a copy is another copy of the checkout.
const MAX_LANES = 4;
// Altered code may never end.
const PATIENCE = { seconds: 5, times: 3 };
// The checks may have found everything built, which altered code cannot.
const FIRST_BUILD_SECONDS = 60;
export const OUT_OF_TIME = 'The time budget ran out.';

export const OVERTAKEN = 'The files changed while it ran.';

export interface TrialConditions {
  candidate: Candidate;
  executor: Executor;
  /** Whether the checks, and so the commands made of them, need no more approval. */
  approved: boolean;
  /** Each run may write to this folder, which lasts as long as the proof. */
  folder: string;
  allowsParallelRuns: boolean;
  signal: AbortSignal;
}

export interface TrialOptions {
  selection?: Selection;
  /** The run has all of its check's time, since it is of all the tests. */
  isPatient?: boolean;
  /** Marks that are already made rest on this run, so it happens even once the budget is spent. */
  isFinal?: boolean;
}

/** Runs a proof's trials, each in a clean place, and as many at a time as cannot disturb each other. */
export class Trials {
  readonly spent = { runs: 0, runMs: 0 };
  readonly lanes: number;
  /** Says why altered code may not run here without a yes that the user has not given. */
  refusal: string | undefined;
  isOvertaken = false;
  /** The shortest run is mostly what any run costs, and the longest is that of all the tests. */
  readonly ms = { shortest: Number.POSITIVE_INFINITY, longest: 0 };
  private readonly limit: LimitFunction;
  private readonly freeLanes: number[];
  private readonly budget = new AbortController();
  private readonly closed = new AbortController();
  private readonly running = new Set<Promise<Trial>>();
  private hasBuilt = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(readonly conditions: TrialConditions) {
    this.lanes = conditions.allowsParallelRuns ? Math.min(MAX_LANES, availableParallelism()) : 1;
    this.limit = pLimit(this.lanes);
    // The checks themselves run in the first lane, so a trial that starts beside them takes another.
    this.freeLanes = [...Array(this.lanes).keys()].reverse();
  }

  /** Says why no further run will start. */
  get obstacle(): string | undefined {
    if (this.conditions.signal.aborted || this.closed.signal.aborted) return 'It was stopped.';
    if (this.refusal) return this.refusal;
    if (this.isOvertaken) return OVERTAKEN;
    return this.budget.signal.aborted ? OUT_OF_TIME : undefined;
  }

  /** Runs that share a service would disturb each other. */
  goInTurn(): void {
    this.limit.concurrency = 1;
  }

  /** Call this once the checks have run, with the time that they took. */
  startClock(minutes: number, checksMs: number): void {
    this.ms.longest = Math.max(this.ms.longest, checksMs);
    this.timer = setTimeout(() => this.budget.abort(), Math.min(minutes * 60_000, 2 ** 31 - 1));
  }

  async close(): Promise<void> {
    clearTimeout(this.timer);
    this.closed.abort();
    await Promise.all(this.running);
  }

  /** The commands before the last build what it needs. */
  run(content: Content, commands: Check[], options: TrialOptions = {}): Promise<Trial> {
    const trial = this.limit(() => this.inLane(content, commands, options));
    this.running.add(trial);
    return trial.finally(() => this.running.delete(trial));
  }

  private async inLane(content: Content, commands: Check[], options: TrialOptions): Promise<Trial> {
    const { executor, candidate: whole } = this.conditions;
    const obstacle = (): string | undefined =>
      options.isFinal && this.obstacle === OUT_OF_TIME ? undefined : this.obstacle;
    if (obstacle()) return inDoubt(obstacle() ?? '');
    const [lane, candidate] = [this.freeLanes.shift() ?? 0, whole.with(content)];
    try {
      const trial = await executor.inCleanPlace(candidate, lane, async (place) => {
        for (const build of commands.slice(0, -1)) {
          const built = await this.runOne(candidate, build, place, options);
          if (built.ending !== 'passed')
            return { ...built, ending: built.ending === 'cut' ? 'cut' : 'unbuilt' } as const;
        }
        return this.runOne(candidate, commands.at(-1) as Check, place, options);
      });
      this.isOvertaken ||= !(await candidate.isCurrent());
      const doubt =
        trial.doubt || this.isOvertaken ? (obstacle() ?? trial.doubt) : candidate.doubts[0];
      return { ...trial, doubt };
    } catch (error) {
      if (!obstacle()) trace('Running a trial', error);
      return inDoubt(obstacle() ?? `It did not run. ${messageOf(error)}`);
    } finally {
      this.freeLanes.unshift(lane);
    }
  }

  private async runOne(
    candidate: Candidate,
    check: Check,
    place: Place,
    { selection, isPatient, isFinal }: TrialOptions,
  ): Promise<Trial> {
    const { executor, approved, folder } = this.conditions;
    const patience = PATIENCE.seconds + (PATIENCE.times * this.ms.longest) / 1000;
    const seconds = Math.min(
      check.seconds,
      isPatient ? Number.POSITIVE_INFINITY : patience + (this.hasBuilt ? 0 : FIRST_BUILD_SECONDS),
    );
    const signals = [
      this.conditions.signal,
      this.closed.signal,
      ...(isFinal ? [] : [this.budget.signal]),
    ];
    const here = (groups: string[]): string[] =>
      groups.map((group) => group.replace(ROOT, () => place.dir));
    const ran = await runCheck({ ...check, seconds, approved }, candidate, place, {
      executor,
      signal: AbortSignal.any(signals),
      writable: folder,
      selection: selection && {
        ...selection,
        cache: join(folder, 'cache'),
        skipped: here(selection.skipped),
        only: selection.only && here(selection.only),
      },
    });
    const { ms, outcome } = ran.measured;
    this.spent.runs++;
    this.spent.runMs += ms;
    if (outcome !== 'unfinished') this.ms.longest = Math.max(this.ms.longest, ms);
    this.hasBuilt ||= ran.tests.length > 0 && candidate.hash !== this.conditions.candidate.hash;
    if (ran.tests.length > 0) this.ms.shortest = Math.min(this.ms.shortest, ms);
    return trialOf(ran, candidate.originOf(ran.dir, check.folder));
  }
}

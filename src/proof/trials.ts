import { availableParallelism } from 'node:os';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Candidate } from '../checks/candidate';
import { type Check, keyOf } from '../checks/check';
import type { Executor } from '../checks/executor';
import { unfinished } from '../checks/outcome';
import { runCheck } from '../checks/run-check';
import type { Content, Place } from '../exec/place';
import { plainOutput } from '../exec/process/output';
import { messageOf } from '../util/errors';
import { clipMiddle } from '../util/text';
import { trace } from '../util/trace';
import { CONTROL, type Trial, type TrialRunner } from './trial';

// Each lane on a copy is another copy of the checkout.
const MAX_LANES = 4;
const MAX_KEPT_CHARS = 100_000;
// Code with a hunk taken out may never end.
const PATIENCE = { seconds: 20, times: 8 };
const OUT_OF_TIME = 'The time budget ran out.';
const NO_SANDBOX = 'There is no sandbox. Prove again and agree, or pass --unsandboxed.';
const OVERTAKEN = 'The files changed while it ran.';

export interface TrialConditions {
  /** There is a sandbox, or the user has agreed to do without. */
  mayRun: boolean;
  candidate: Candidate;
  executor: Executor;
  /** Whether the checks, and so the commands made of them, need no more approval. */
  approved: boolean;
  /** The checks took this long on the whole change. */
  usualMs: number;
  deadline: number;
  signal: AbortSignal;
  /** Holds the trials of earlier proofs, by content. */
  known: Map<string, Trial>;
}

const inDoubt = (reason: string): Trial => ({ ...unfinished(reason), output: '' });

/** Runs a proof's trials, each in a clean place, and as many at a time as cannot disturb each other. */
export class Trials implements TrialRunner {
  readonly spent = { runs: 0, runMs: 0 };
  private readonly started = new Map<string, Promise<Trial>>();
  private readonly limit: LimitFunction;
  private readonly freeLanes: number[];
  private isOvertaken = false;

  constructor(
    private readonly setting: TrialConditions,
    allowsParallelRuns: boolean,
  ) {
    const lanes = allowsParallelRuns ? Math.min(MAX_LANES, availableParallelism()) : 1;
    this.limit = pLimit(lanes);
    this.freeLanes = [...Array(lanes).keys()];
  }

  run(content: Content, commands: Check[], repeat: number): Promise<Trial> {
    const { known, candidate: whole, mayRun } = this.setting;
    if (!mayRun) return Promise.resolve(inDoubt(NO_SANDBOX));
    const candidate = whole.with(content);
    const key = JSON.stringify([candidate.hash, commands.map(keyOf), repeat]);
    const runNow = async (): Promise<Trial> => {
      const trial = await this.limit(() =>
        this.inLane((lane) => this.runAll(candidate, commands, lane, repeat)),
      );
      if (trial.doubts.length === 0) known.set(key, trial);
      return trial;
    };
    const trial = this.started.get(key) ?? Promise.resolve(known.get(key) ?? runNow());
    this.started.set(key, trial);
    return trial;
  }

  private async inLane(work: (lane: number) => Promise<Trial>): Promise<Trial> {
    const lane = this.freeLanes.shift() ?? 0;
    try {
      return await work(lane);
    } catch (error) {
      if (this.setting.signal.aborted) return inDoubt('It was stopped.');
      trace('Running a trial', error);
      return inDoubt(`It did not run. ${messageOf(error)}`);
    } finally {
      this.freeLanes.unshift(lane);
    }
  }

  private async runAll(
    candidate: Candidate,
    commands: Check[],
    lane: number,
    repeat: number,
  ): Promise<Trial> {
    const { executor, signal } = this.setting;
    const deadline = repeat === CONTROL ? Number.POSITIVE_INFINITY : this.setting.deadline;
    signal.throwIfAborted();
    if (this.isOvertaken) return inDoubt(OVERTAKEN);
    let trial = inDoubt(OUT_OF_TIME);
    if (Date.now() >= deadline) return trial;
    await executor.inCleanPlace(candidate, lane, async (place) => {
      for (const command of commands) {
        trial = await this.runOne(candidate, command, place, deadline);
        if (trial.outcome !== 'passed') break;
      }
    });
    if (trial.outcome === 'unfinished' && Date.now() >= deadline) return inDoubt(OUT_OF_TIME);
    this.isOvertaken ||= !(await candidate.isCurrent());
    return {
      ...trial,
      doubts: [...(this.isOvertaken ? [OVERTAKEN] : []), ...trial.doubts, ...candidate.doubts],
    };
  }

  private async runOne(
    candidate: Candidate,
    check: Check,
    place: Place,
    deadline: number,
  ): Promise<Trial> {
    const { executor, approved, usualMs, signal } = this.setting;
    const patience = PATIENCE.seconds + (PATIENCE.times * usualMs) / 1000;
    const seconds = Math.min(check.seconds, patience, (deadline - Date.now()) / 1000 + 0.01);
    const { measured, output } = await runCheck({ ...check, seconds, approved }, candidate, place, {
      executor,
      signal,
    });
    this.spent.runs++;
    this.spent.runMs += measured.ms;
    // The obstacle is left out: the whole change passes here, so a missing file is the trial's own
    // doing.
    const { outcome, counts, failures, tail, doubts } = measured;
    return {
      outcome,
      counts,
      failures,
      tail,
      doubts,
      output: clipMiddle(plainOutput(output), MAX_KEPT_CHARS),
    };
  }
}

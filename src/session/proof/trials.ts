import { rm } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { TRIAL_ID } from '../../chat/events';
import { type Check, keyOf } from '../../checks/check';
import { Line } from '../../checks/line';
import { unfinished } from '../../checks/outcome';
import { CONTROL, type Lab, type Trial } from '../../checks/proof/trial';
import type { Content, Place } from '../../exec/place';
import { plainOutput } from '../../exec/process/output';
import type { Boundary } from '../../policy/boundary';
import { deferred } from '../../util/async';
import { messageOf } from '../../util/errors';
import { newId } from '../../util/hash';
import { clipMiddle } from '../../util/text';
import { trace } from '../../util/trace';
import { hasInstalls, inCleanPlace } from '../clean-place';
import { measure } from '../measure';
import { runAdmitted } from '../requested';
import type { Session } from '../session';
import type { Subject } from '../subject';

// Each lane on a copy is another copy of the checkout.
const MAX_LANES = 4;
const MAX_KEPT_CHARS = 100_000;
// Code with a hunk taken out may never end.
const PATIENCE = { seconds: 20, times: 8 };
const OUT_OF_TIME = 'The time budget ran out.';
const NO_SANDBOX = 'There is no sandbox. Prove again and agree, or pass --unsandboxed.';
const OVERTAKEN = 'The files changed while it ran.';

export interface TrialSetting {
  /** There is a sandbox, or the user has agreed to do without. */
  mayRun: boolean;
  subject: Subject;
  boundary: Boundary;
  /** Whether the checks, and so the commands made of them, need no more approval. */
  approved: boolean;
  /** How long the checks took on the whole change. */
  usualMs: number;
  deadline: number;
  signal: AbortSignal;
  /** Those of earlier proofs, by content. */
  known: Map<string, Trial>;
}

const inDoubt = (reason: string): Trial => ({ ...unfinished(reason), output: '' });

/** Runs a proof's trials, each in a clean place, and as many at a time as cannot disturb each other. */
export class Trials implements Lab {
  readonly spent = { runs: 0, runMs: 0 };
  private readonly started = new Map<string, Promise<Trial>>();
  private readonly waiting: ((lane: number) => void)[] = [];
  private isOvertaken = false;

  private constructor(
    private readonly session: Session,
    private readonly setting: TrialSetting,
    private readonly free: number[],
  ) {}

  static async open(session: Session, setting: TrialSetting): Promise<Trials> {
    const { isolation } = await session.places.get('checks', setting.boundary);
    // Elsewhere, runs would share their ports and temporary files.
    const areApart = isolation === 'contained' && !(await hasInstalls(session));
    const lanes = areApart ? Math.min(MAX_LANES, availableParallelism()) : 1;
    return new Trials(session, setting, [...Array(lanes).keys()]);
  }

  run(content: Content, commands: Check[], repeat: number): Promise<Trial> {
    const { known, subject: whole, mayRun } = this.setting;
    if (!mayRun) return Promise.resolve(inDoubt(NO_SANDBOX));
    const subject = whole.with(content);
    const key = JSON.stringify([subject.hash, commands.map(keyOf), repeat]);
    const runNow = async (): Promise<Trial> => {
      const trial = await this.inLane((lane) => this.runAll(subject, commands, lane, repeat));
      if (trial.doubts.length === 0) known.set(key, trial);
      return trial;
    };
    const trial = this.started.get(key) ?? Promise.resolve(known.get(key) ?? runNow());
    this.started.set(key, trial);
    return trial;
  }

  private async inLane(work: (lane: number) => Promise<Trial>): Promise<Trial> {
    const turn = deferred<number>();
    const free = this.free.shift();
    if (free === undefined) this.waiting.push(turn.resolve);
    const lane = free ?? (await turn.promise);
    try {
      return await work(lane);
    } catch (error) {
      if (this.setting.signal.aborted) return inDoubt('It was stopped.');
      trace('Running a trial', error);
      return inDoubt(`It did not run. ${messageOf(error)}`);
    } finally {
      const next = this.waiting.shift();
      if (next) next(lane);
      else this.free.unshift(lane);
    }
  }

  private async runAll(
    subject: Subject,
    commands: Check[],
    lane: number,
    repeat: number,
  ): Promise<Trial> {
    const { boundary, signal } = this.setting;
    const deadline = repeat === CONTROL ? Number.POSITIVE_INFINITY : this.setting.deadline;
    signal.throwIfAborted();
    if (this.isOvertaken) return inDoubt(OVERTAKEN);
    let trial = inDoubt(OUT_OF_TIME);
    if (Date.now() >= deadline) return trial;
    await inCleanPlace(this.session, { subject, boundary, lane }, async (place) => {
      for (const command of commands) {
        trial = await this.runOne(subject, command, place, deadline);
        if (trial.outcome !== 'passed') break;
      }
    });
    if (trial.outcome === 'unfinished' && Date.now() >= deadline) return inDoubt(OUT_OF_TIME);
    this.isOvertaken ||= !(await subject.isCurrent());
    return {
      ...trial,
      doubts: [...(this.isOvertaken ? [OVERTAKEN] : []), ...trial.doubts, ...subject.doubts],
    };
  }

  private async runOne(
    subject: Subject,
    check: Check,
    place: Place,
    deadline: number,
  ): Promise<Trial> {
    const { boundary, approved, usualMs, signal } = this.setting;
    const { command: text, folder } = check;
    const patience = PATIENCE.seconds + (PATIENCE.times * usualMs) / 1000;
    const finished = await runAdmitted(this.session, TRIAL_ID + newId(), {
      text,
      content: await subject.withoutOldOutput(),
      isCheck: true,
      folder,
      seconds: Math.min(check.seconds, patience, (deadline - Date.now()) / 1000 + 0.01),
      watch: (await Line.read(text)).checks,
      approved,
      place,
      boundary,
      signal,
    });
    const { measured, output } = await measure(finished, {
      subject,
      place,
      folder,
      definition: { runsNothing: false },
    });
    await rm(finished.job.output.file, { force: true });
    this.spent.runs++;
    this.spent.runMs += measured.ms;
    // The whole change passes here, so a file that is missing is the trial's own doing.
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

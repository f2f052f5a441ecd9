import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type CheckResult, keyOf, type NamedCheck, titleOf } from '../checks/check';
import { Line } from '../checks/line';
import { unfinished } from '../checks/outcome';
import type { Place } from '../exec/place';
import type { Boundary } from '../policy/boundary';
import { onAbort } from '../util/async';
import { messageOf, Problem } from '../util/errors';
import { trace } from '../util/trace';
import { rootDir } from '../workspace/workspace';
import { inCleanPlace } from './clean-place';
import { type Measured, measure } from './measure';
import { runRequested } from './requested';
import type { Session } from './session';
import type { Subject } from './subject';

/** A check of the agent's keeps its key and its kind when Redline runs it again. */
export type Runnable = NamedCheck & Partial<Pick<CheckResult, 'key' | 'kind'>>;

interface Round {
  subject: Subject;
  source: 'redline' | 'base';
  boundary: Boundary;
  signal: AbortSignal;
}

/** Runs checks, as written, on exactly the content in question, and logs what they show. */
export class Checker {
  private abort: AbortController | undefined;

  constructor(private readonly session: Session) {}

  get isRunning(): boolean {
    return this.abort !== undefined;
  }

  /** Ends the checks that are running, and not the turn. */
  stop(): void {
    this.abort?.abort();
  }

  /** Whether a run on this content has said all that another would. An install or a build may change that. */
  hasChecked(check: Runnable, hash: string): boolean {
    const { checkResults, resultsBeforeSetUp } = this.session.chat.ledger;
    const index = checkResults.findLastIndex(
      ({ key, content, source }) =>
        key === (check.key ?? keyOf(check)) && content === hash && source !== 'model',
    );
    const result = checkResults[index];
    if (!result || result.outcome === 'unfinished') return false;
    const isPass = result.outcome === 'passed' && result.doubts.length === 0;
    return isPass || index >= resultsBeforeSetUp;
  }

  /** Those that fail on a draft then run on its base, to tell old failures from new. */
  async run(
    checks: Runnable[],
    subject: Subject,
    boundary: Boundary,
    outer: AbortSignal,
  ): Promise<void> {
    this.abort = new AbortController();
    const { signal } = this.abort;
    const stopListening = onAbort(outer, () => this.stop());
    try {
      const base = subject.drafted ? await subject.base() : undefined;
      const results = await this.runRound(
        checks,
        { subject, source: 'redline', boundary, signal },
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
        await this.runRound(upToFailure, { subject: base, source: 'base', boundary, signal });
      }
    } finally {
      stopListening();
      this.abort = undefined;
    }
    outer.throwIfAborted();
  }

  private async runRound(checks: Runnable[], round: Round, base?: Subject): Promise<CheckResult[]> {
    const { subject, source } = round;
    const notRun = (error: unknown): Measured => {
      if (!round.signal.aborted) trace('Running a check', error);
      const why = round.signal.aborted ? 'It was stopped.' : `It did not run. ${messageOf(error)}`;
      return { ...unfinished(why), exitCode: null, ms: 0 };
    };
    const measured = await inCleanPlace(this.session, round, async (place) => {
      const all: Measured[] = [];
      for (const check of checks) all.push(await this.runOne(check, place, round).catch(notRun));
      return all;
    }).catch((error) => checks.map(() => notRun(error)));

    const { hash: content, drafted } = subject;
    return checks.map((check, index) => {
      const { command, folder, key = keyOf(check), kind } = check;
      const own = measured[index] as Measured;
      const doubts = [...own.doubts, ...subject.doubts];
      const result = { ...own, command, folder, key, kind, source, content, drafted, doubts };
      if (own.outcome === 'failed') result.base = base?.hash;
      this.session.chat.emit({ type: 'checked', result });
      return result;
    });
  }

  private async runOne(check: Runnable, place: Place, round: Round): Promise<Measured> {
    const { command, folder, seconds, approved } = check;
    const { subject, source, boundary, signal } = round;
    signal.throwIfAborted();
    if (!existsSync(join(rootDir(this.session.host.workspace), folder))) {
      throw new Problem(`Its folder, ${folder}, does not exist.`);
    }
    const { checks: watch } = await Line.read(command);
    const { definition, doubts: altered } = await subject.definitionOf(check);
    const finished = await runRequested(this.session, {
      text: command,
      title: source === 'base' ? `Without the draft: ${titleOf(check)}` : titleOf(check),
      content: await subject.withoutOldOutput(),
      isCheck: true,
      folder,
      seconds,
      approved,
      watch,
      place,
      boundary,
      signal,
    });
    const { measured } = await measure(finished, { subject, place, folder, definition, altered });
    return measured;
  }
}

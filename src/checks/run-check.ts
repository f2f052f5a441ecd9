import { rm } from 'node:fs/promises';
import type { Effects, Place } from '../exec/place';
import type { Candidate } from './candidate';
import type { CheckResult, NamedCheck } from './check';
import type { Definition } from './definition';
import type { CheckCommand, Executor } from './executor';
import { complaintsOf, outcomeOf } from './outcome';
import { RunObserver } from './reports/observer';
import type { RunnerReport } from './reports/report';
import type { Selection, TestResult } from './runners/runner';

// A runner's summary is at the end of its output.
const MAX_READ_BYTES = 8 * 1024 * 1024;

/** What one run showed, before it is tied to a check and to content. */
export type Measured = Omit<
  CheckResult,
  'command' | 'folder' | 'key' | 'source' | 'content' | 'drafted'
>;

export interface CheckRunOptions
  extends Pick<CheckCommand, 'title' | 'signal' | 'shownHidden' | 'writable'> {
  executor: Executor;
  selection?: Selection;
}

export interface CheckRun extends Pick<Effects, 'connections'> {
  measured: Measured;
  tests: TestResult[];
  reports: RunnerReport[];
  /** This is the first root, as the runners saw it. */
  dir: string;
  output: string;
  definition: Definition;
}

/** Runs one check on some content in some place. The output is kept only if the run has a title. */
export async function runCheck(
  check: NamedCheck,
  candidate: Candidate,
  place: Place,
  { executor, selection, ...how }: CheckRunOptions,
): Promise<CheckRun> {
  const { command: text, folder, seconds, approved } = check;
  how.signal.throwIfAborted();
  const definition = await candidate.definitionOf(check);
  const content = await candidate.withoutOldOutput();
  const observer = new RunObserver(definition, selection);
  const command = { ...how, text, folder, seconds, approved, observer, place, content };
  const { run, cause, job, ms, changes, doubts, connections, obstacleIn } =
    await executor.run(command);

  const output = await job.output.headAndTail(MAX_READ_BYTES);
  const isCut = (await job.output.size()) > MAX_READ_BYTES;
  if (!how.title) await rm(job.output.file, { force: true });
  const reports = observer.reportsWith({ text: output, isCut });
  const { exitCode, outputFile } = run;
  const outcome = outcomeOf(
    { cause, exitCode, reports, output, expected: [...definition.runners] },
    candidate.originOf(place.dir, folder),
  );
  // The place explains a failure only if it explains each failing test.
  const reasons = outcome.outcome === 'failed' ? complaintsOf(outcome).map(obstacleIn) : [];
  const measured = {
    ...outcome,
    doubts: [...outcome.doubts, ...doubts, ...candidate.doubtsAboutChanges(changes)],
    obstacle: reasons.every(Boolean) ? reasons[0] : undefined,
    kind: definition.kind,
    exitCode,
    ms,
    outputFile,
  };
  const tests = reports.flatMap((report) => report.tests);
  return { measured, tests, reports, dir: place.dir, output, definition, connections };
}

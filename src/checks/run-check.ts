import { rm } from 'node:fs/promises';
import type { Place } from '../exec/place';
import type { Exit } from '../exec/process/job';
import { type Finished, wholeOutput } from '../exec/run';
import type { Candidate } from './candidate';
import type { CheckResult, NamedCheck } from './check';
import { CommandLine } from './command-line';
import type { Definition } from './definition';
import type { Executor } from './executor';
import { obstacleTo, outcomeOf } from './outcome';
import type { SourceLocator } from './reports/report';

/** What one run showed, before it is tied to a check and to content. */
export type Measured = Omit<
  CheckResult,
  'command' | 'folder' | 'key' | 'source' | 'content' | 'drafted'
>;

export interface CheckRun {
  executor: Executor;
  signal: AbortSignal;
  /** A run with a title is shown. One without is a trial of a proof, and its output is not kept. */
  title?: string;
}

/** Reads what a command has shown, from its exit and its output. */
export function measure(
  exit: Exit,
  outputs: string[],
  { run, ms, obstacleIn }: Finished,
  { origin, definition }: { origin: SourceLocator; definition: Pick<Definition, 'runsNothing'> },
): Measured {
  const outcome = outcomeOf(exit, outputs, origin, definition);
  const obstacle = obstacleTo(outcome, obstacleIn);
  return { ...outcome, obstacle, exitCode: exit.exitCode, ms, outputFile: run.outputFile };
}

/** Runs one check on some content in some place. Returns what it showed, and all that it printed. */
export async function runCheck(
  check: NamedCheck,
  candidate: Candidate,
  place: Place,
  { executor, signal, title }: CheckRun,
): Promise<{ measured: Measured; output: string }> {
  const { command: text, folder, seconds, approved } = check;
  signal.throwIfAborted();
  if (title) candidate.assertFolder(folder);
  // A trial alters the content on purpose, so what that does to the check is no ground for doubt.
  const { definition, doubts: altered } = title
    ? await candidate.definitionOf(check)
    : { definition: { runsNothing: false }, doubts: [] };
  const content = await candidate.withoutOldOutput();
  const watch = new CommandLine(text).checks;
  const finished = await executor.run({
    text,
    title,
    folder,
    seconds,
    approved,
    watch,
    place,
    content,
    signal,
  });

  const { run, cause, job, watched, changes, doubts } = finished;
  const steps = [...watched.values()];
  const exitCode = run.exitCode || steps.find((step) => step.exitCode)?.exitCode || run.exitCode;
  const outputs = [steps.map(({ piped }) => piped).join(''), await wholeOutput(job)];
  if (!title) await rm(job.output.file, { force: true });
  const origin = candidate.originOf(place.dir, folder);
  const measured = measure({ cause, exitCode }, outputs, finished, { origin, definition });
  measured.doubts = [
    ...measured.doubts,
    ...altered,
    ...doubts,
    ...candidate.doubtsAboutChanges(changes),
  ];
  return { measured, output: outputs.join('') };
}

import { rm } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import * as z from 'zod';
import { onAbort } from '../util/async';
import { traced } from '../util/trace';
import type { Command, Content, Effects, Place, Prepared } from './place';
import type { ExitCause, Job } from './process/job';
import type { Jobs } from './process/jobs';
import { detectShell } from './shell/shell';
import type { Step } from './shell/steps';
import {
  BROKEN_PIPE,
  byLineStatus,
  canWatch,
  readRecord,
  type Watched,
  withWatch,
} from './shell/watch';

export const MAX_COMMAND_SECONDS = 600;
/** How much of a command's output is shown at a time. */
export const MAX_OUTPUT_BYTES = 12_000;
// A runner's summary is at the end of its output.
const MAX_READ_BYTES = 8 * 1024 * 1024;

/** A command that ran to its end, or was ended. */
export const Run = z.object({
  command: z.string(),
  exitCode: z.number().nullable(),
  startedAt: z.number(),
  /** The head and tail of what it printed, and the file in the chat's folder that has all of it. */
  output: z.string(),
  outputFile: z.string(),
  drafted: z.boolean().optional(),
  /** The part of it that installed dependencies, if that succeeded. */
  install: z.string().optional(),
  /** It built the project, and succeeded. */
  built: z.boolean().optional(),
  /** Version 1 of the log marked a run on a draft with these. */
  content: z.string().optional(),
  unverified: z.string().optional(),
});
export type Run = z.infer<typeof Run>;

export interface RunRequest extends Omit<Command, 'argv' | 'background'> {
  /** Steps whose own status is wanted, whatever the rest of the line makes of it. */
  watch?: Step[];
  seconds: number;
  maxOutputBytes: number;
  signal: AbortSignal;
  onTail(tail: string): void;
}

export interface Finished extends Effects {
  job: Job;
  cause: ExitCause;
  run: Run;
  ms: number;
  watched: Map<Step, Watched>;
}

async function prepare(place: Place, content: Content, command: Command): Promise<Prepared> {
  const { launch, finish } = await place.prepare(content, command);
  // Python trusts its cache for a file of the same size from the same second.
  return { finish, launch: { ...launch, env: { ...launch.env, PYTHONDONTWRITEBYTECODE: '1' } } };
}

export function wholeOutput({ output }: Job): Promise<string> {
  return output.headAndTail(MAX_READ_BYTES);
}

/** Gives a place content and a command, and gets back output, status, changes and doubts. */
export async function runCommand(
  place: Place,
  content: Content,
  request: RunRequest,
  jobs: Jobs,
): Promise<Finished> {
  const { text, signal, watch = [] } = request;
  const shell = detectShell();
  const isRecorded = watch.length > 0 && shell.name === 'bash' && canWatch(text);
  const argv = shell.argv(isRecorded ? withWatch(text, watch) : text);
  const { launch, finish } = await prepare(place, content, { ...request, argv, background: false });
  signal.throwIfAborted();
  const startedAt = Date.now();
  const job = await jobs.start(text, { ...launch, keepsRecord: isRecorded });

  const timer = setTimeout(() => job.end('timeout'), request.seconds * 1000);
  job.onTail.add(request.onTail);
  const stopListening = onAbort(signal, () => job.end('stopped'));
  const exit = await job.done.finally(() => {
    clearTimeout(timer);
    stopListening();
  });
  const ms = Date.now() - startedAt;

  const watched = isRecorded
    ? readRecord(await job.record.headAndTail(MAX_READ_BYTES), watch)
    : byLineStatus(text, watch, resolve(place.dir, request.folder), exit.exitCode);
  if (isRecorded) await rm(job.record.file);
  // A filter's success must not stand in for the failure of what it filters.
  const failure = [...watched].find(
    ([{ decides }, { exitCode }]) => decides && exitCode !== 0 && exitCode !== BROKEN_PIPE,
  );
  const exitCode = exit.exitCode === 0 && failure ? failure[1].exitCode : exit.exitCode;
  const output = await job.output.headAndTail(request.maxOutputBytes);
  const run = { command: text, exitCode, startedAt, output, outputFile: basename(job.output.file) };
  return { ...(await finish()), job, cause: exit.cause, run, ms, watched };
}

/** Starts a server or a watcher. On a draft, what it changes is not proposed. */
export async function startJob(
  place: Place,
  content: Content,
  { text, network, signal }: Pick<RunRequest, 'text' | 'network' | 'signal'>,
  jobs: Jobs,
): Promise<Job> {
  const argv = detectShell().argv(text);
  const command = { text, argv, folder: '', network, background: true, isCheck: false };
  const { launch, finish } = await prepare(place, content, command);
  const job = await jobs.start(text, launch);
  job.isBackground = true;
  job.done.then(finish).catch(traced('Ending a job'));
  if (signal.aborted) await job.end('stopped');
  return job;
}

import { basename } from 'node:path';
import * as z from 'zod';
import { onAbort } from '../util/async';
import { traced } from '../util/trace';
import type { Command, Content, Effects, Place, Prepared } from './place';
import type { ExitCause, Job } from './process/job';
import type { Jobs } from './process/jobs';
import { detectShell } from './shell/shell';

export const MAX_COMMAND_SECONDS = 600;
/** How much of a command's output is shown at a time. */
export const MAX_OUTPUT_BYTES = 12_000;

/** A command that ran to its end, or was ended. */
export const Run = z.object({
  command: z.string(),
  exitCode: z.number().nullable(),
  startedAt: z.number(),
  /** The head and tail of what it printed, and the file in the chat's folder that has all of it. */
  output: z.string(),
  outputFile: z.string(),
  /** In draft review, a hash of the content that it ran on. */
  content: z.string().optional(),
  /** Why it may have seen the real files in place of the draft. */
  unverified: z.string().optional(),
});
export type Run = z.infer<typeof Run>;

export interface RunRequest extends Omit<Command, 'argv' | 'background'> {
  seconds: number;
  maxOutputBytes: number;
  signal: AbortSignal;
  onTail(tail: string): void;
}

export interface Finished extends Effects {
  job: Job;
  cause: ExitCause;
  run: Run;
}

async function prepare(place: Place, content: Content, command: Command): Promise<Prepared> {
  const { launch, finish } = await place.prepare(content, command);
  // Python trusts its cache for a file of the same size from the same second.
  return { finish, launch: { ...launch, env: { ...launch.env, PYTHONDONTWRITEBYTECODE: '1' } } };
}

/** Gives a place content and a command, and gets back output, status, changes and doubts. */
export async function runCommand(
  place: Place,
  content: Content,
  request: RunRequest,
  jobs: Jobs,
): Promise<Finished> {
  const { text, signal } = request;
  const startedAt = Date.now();
  const argv = detectShell().argv(text);
  const { launch, finish } = await prepare(place, content, { ...request, argv, background: false });
  signal.throwIfAborted();
  const job = await jobs.start(text, launch);

  const timer = setTimeout(() => job.end('timeout'), request.seconds * 1000);
  job.onTail.add(request.onTail);
  const stopListening = onAbort(signal, () => job.end('stopped'));
  const { cause, exitCode } = await job.done.finally(() => {
    clearTimeout(timer);
    stopListening();
  });

  const effects = await finish();
  const output = await job.output.headAndTail(request.maxOutputBytes);
  const outputFile = basename(job.output.file);
  const run = { command: text, exitCode, startedAt, output, outputFile };
  return { ...effects, job, cause, run };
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

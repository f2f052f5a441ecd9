import { rm } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import * as z from 'zod';
import { onAbort } from '../util/async';
import { newId } from '../util/hash';
import { knownCount } from '../util/secrets/known';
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
/** This much of a command's output is shown at a time. */
export const MAX_OUTPUT_BYTES = 12_000;
// A runner's summary is at the end of its output.
const MAX_READ_BYTES = 8 * 1024 * 1024;

/** A command that ran to its end, or was ended. */
export const Run = z.lazy(() =>
  z.object({
    command: z.string(),
    exitCode: z.number().nullable(),
    startedAt: z.number(),
    /**
     * `output` holds the head and tail of what was printed, and `outputFile`, in the chat's folder,
     * holds all of it.
     */
    output: z.string(),
    outputFile: z.string(),
    drafted: z.boolean().optional(),
    /** This part of the command installed dependencies, and succeeded. */
    install: z.string().optional(),
    /** Whether the command built the project, and succeeded. */
    built: z.boolean().optional(),
  }),
);
export type Run = z.infer<typeof Run>;

export interface RunRequest extends Omit<Command, 'argv' | 'background'> {
  /** The status of each of these steps is recorded, whatever the rest of the line makes of it. */
  watch?: Step[];
  seconds: number;
  maxOutputBytes: number;
  onTail(tail: string): void;
  /** Runs when the command has ended, since the command may have made a secret. */
  findSecrets?(): Promise<unknown>;
}

export interface Finished extends Effects {
  job: Job;
  cause: ExitCause;
  run: Run;
  ms: number;
  watched: Map<Step, Watched>;
}

/** Makes the place ready, and starts the command there. */
async function start(
  place: Place,
  content: Content,
  command: Omit<Command, 'argv'>,
  { script = command.text, jobs }: { script?: string; jobs: Jobs },
): Promise<Omit<Prepared, 'launch'> & { job: Job }> {
  const file = join(jobs.folder, `${newId()}.script`);
  const forget = (): Promise<void> => rm(file, { force: true }).catch(traced('Removing a script'));
  let prepared: Prepared | undefined;
  try {
    const argv = await detectShell().argv(script, file);
    prepared = await place.prepare(content, { ...command, argv });
    command.signal.throwIfAborted();
    const { launch } = prepared;
    // Python trusts its cache for a file of the same size from the same second.
    const env = {
      ...launch.env,
      PYTHONDONTWRITEBYTECODE: '1',
      ...(command.scratchpad && { SCRATCH: command.scratchpad }),
    };
    const job = await jobs.start(command.text, {
      ...launch,
      env,
      keepsRecord: script !== command.text,
    });
    job.done.then(forget, forget);
    return { ...prepared, job };
  } catch (error) {
    await Promise.allSettled([forget(), prepared?.finish()]);
    throw error;
  }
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
  const known = knownCount();
  const shell = detectShell();
  const isRecorded = watch.length > 0 && shell.name === 'bash' && canWatch(text);
  const script = isRecorded ? withWatch(text, watch) : text;
  const { job, finish } = await start(
    place,
    content,
    { ...request, background: false },
    { script, jobs },
  );
  const startedAt = Date.now();

  const timer = setTimeout(() => job.end('timeout'), request.seconds * 1000);
  job.onTail.add(request.onTail);
  const stopListening = onAbort(signal, () => job.end('stopped'));
  const exit = await job.done.finally(() => {
    clearTimeout(timer);
    stopListening();
  });
  const ms = Date.now() - startedAt;
  await request.findSecrets?.();
  if (knownCount() > known) await job.output.redactAgain();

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
  request: Omit<Command, 'argv' | 'background' | 'isCheck'>,
  jobs: Jobs,
): Promise<{ job: Job; reach?: string }> {
  const command = { ...request, background: true, isCheck: false };
  const { job, finish, reach } = await start(place, content, command, { jobs });
  job.isBackground = true;
  job.done.then(finish, finish).catch(traced('Ending a job'));
  if (request.signal.aborted) await job.end('stopped');
  return { job, reach };
}

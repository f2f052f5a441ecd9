import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as z from 'zod';
import { onAbort } from '../util/async';
import type { Environment } from '../util/environment';
import { newId } from '../util/hash';
import { knownCount } from '../util/secrets/known';
import { traced } from '../util/trace';
import type { Command, Content, Effects, Place, Prepared } from './place';
import type { ExitCause, Job } from './process/job';
import type { Jobs } from './process/jobs';
import { detectShell } from './shell/shell';

export const MAX_COMMAND_SECONDS = 600;
/** This much of a command's output is shown at a time. */
export const MAX_OUTPUT_BYTES = 12_000;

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
    /** This part of the command installed dependencies. */
    install: z.string().optional(),
    /** Whether the command may have changed what is installed or built among the real files, or a service's data. */
    mayInstall: z.boolean().optional(),
  }),
);
export type Run = z.infer<typeof Run>;

/** Follows what a command starts. `folder` is the observer's own, and the command can write to it. */
export interface Observer {
  /** Returns the command's environment. */
  before(folder: string, env: Environment): Environment;
  /** What the command wrote among the project's files lies below `trees`. */
  after(folder: string, trees: string[], startedAt: number): Promise<void>;
}

export interface RunRequest extends Omit<Command, 'argv' | 'background'> {
  /** An observer needs a scratchpad. */
  observer?: Observer;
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
}

const observerFolder = ({ scratchpad = '' }: Pick<Command, 'scratchpad'>): string =>
  join(scratchpad, '.redline');

/** Makes the place ready, and starts the command there. */
async function start(
  place: Place,
  content: Content,
  command: Omit<Command, 'argv'> & Pick<RunRequest, 'observer'>,
  jobs: Jobs,
): Promise<Omit<Prepared, 'launch'> & { job: Job; startedAt: number }> {
  const file = join(jobs.folder, `${newId()}.script`);
  const forget = (): Promise<void> => rm(file, { force: true }).catch(traced('Removing a script'));
  let prepared: Prepared | undefined;
  try {
    const argv = await detectShell().argv(command.text, file);
    prepared = await place.prepare(content, { ...command, argv });
    command.signal.throwIfAborted();
    const { launch } = prepared;
    // Python trusts its cache for a file of the same size from the same second.
    const env = {
      ...launch.env,
      PYTHONDONTWRITEBYTECODE: '1',
      ...(command.scratchpad && { SCRATCH: command.scratchpad }),
    };
    const observed = command.observer?.before(observerFolder(command), env) ?? env;
    const startedAt = Date.now();
    const job = await jobs.start(command.text, { ...launch, env: observed });
    job.done.then(forget, forget);
    return { ...prepared, job, startedAt };
  } catch (error) {
    await Promise.allSettled([forget(), prepared?.finish()]);
    throw error;
  }
}

/** Gives a place content and a command, and gets back output, status, changes and doubts. */
export async function runCommand(
  place: Place,
  content: Content,
  request: RunRequest,
  jobs: Jobs,
): Promise<Finished> {
  const { text, signal, observer } = request;
  const known = knownCount();
  const command = { ...request, background: false };
  const { job, finish, writesTo, startedAt } = await start(place, content, command, jobs);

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

  await observer?.after(observerFolder(request), writesTo, startedAt);
  const { exitCode } = exit;
  const output = await job.output.headAndTail(request.maxOutputBytes);
  const run = { command: text, exitCode, startedAt, output, outputFile: basename(job.output.file) };
  return { ...(await finish()), job, cause: exit.cause, run, ms };
}

/** Starts a server or a watcher. On a draft, what it changes is not proposed. */
export async function startJob(
  place: Place,
  content: Content,
  request: Omit<Command, 'argv' | 'background' | 'isCheck'>,
  jobs: Jobs,
): Promise<{ job: Job; reach?: string }> {
  const command = { ...request, background: true, isCheck: false };
  const { job, finish, reach, follow, expose } = await start(place, content, command, jobs);
  Object.assign(job, { isBackground: true, follow, expose });
  jobs.changed.notify();
  job.done.then(finish, finish).catch(traced('Ending a job'));
  if (request.signal.aborted) await job.end('stopped');
  return { job, reach };
}

import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Job, UnrecoverableError, WaitingError, Worker } from 'bullmq';
import type { NodeOptions } from '../../library/node-host';
import { MAX_TRIES, NOTHING_SPENT, type Progress } from '../../tasks/task';
import { onAbort, within } from '../../util/async';
import { newId } from '../../util/hash';
import { defaultHome } from '../../util/home';
import { tryLock } from '../../util/lock';
import { removeTree } from '../../util/remove-tree';
import { traced } from '../../util/trace';
import { connect, GOODBYE_MS, QUEUE_NAME } from './connection';
import { runInRepo, type TaskResult } from './run-in-repo';
import { BatchTask, isUrl } from './tasks-file';

export interface WorkerSetting {
  url: string;
  /** The worker's own model, key and policy. A task cannot change them. */
  options: NodeOptions;
  concurrency: number;
  /** How long after a worker dies its task goes to another. */
  lockSeconds: number;
  signal: AbortSignal;
  log(line: string): void;
}

/** Claims a folder for this worker's tasks, and removes the folders of workers that were killed. */
async function claimFolder(): Promise<{ folder: string; release(): Promise<void> }> {
  const parent = join(defaultHome(), 'worker');
  await mkdir(parent, { recursive: true, mode: 0o700 });
  const claim = (folder: string): (() => Promise<void>) | undefined => {
    const unlock = tryLock(`${folder}.lock`);
    return (
      unlock &&
      (() =>
        removeTree(folder)
          .then(() => rm(`${folder}.lock`, { force: true }))
          .finally(unlock))
    );
  };
  const names = await readdir(parent);
  // A folder is made only once its lock is held.
  for (const name of names.filter((folder) => names.includes(`${folder}.lock`))) {
    await claim(join(parent, name))?.().catch(traced('Removing an old checkout'));
  }
  const folder = join(parent, newId());
  return { folder, release: claim(folder) ?? (async () => {}) };
}

async function handle(
  stored: Job,
  parent: string,
  { options, signal, log }: WorkerSetting,
): Promise<TaskResult> {
  const task = BatchTask.safeParse(stored.data).data;
  if (!task || !isUrl(task.repo)) {
    throw new UnrecoverableError('This is not a Redline task with a git URL.');
  }
  const folder = join(parent, newId());
  // A task may lower the worker's limit, and not raise it.
  const limits = [task.maxSteps, options.maxSteps].filter((limit) => limit !== undefined);
  const maxSteps = limits.length > 0 ? Math.min(...limits) : undefined;
  const onProgress = ({ activity }: Progress): void =>
    void stored.updateProgress(activity).catch(traced('Reporting progress'));
  log(`${task.name}: started`);
  const attempt = await runInRepo(
    { ...task, maxSteps },
    {
      options: { ...options, requestedChecks: task.checks },
      folder,
      spent: NOTHING_SPENT,
      signal,
      onProgress,
    },
  ).finally(() => removeTree(folder));
  log(`${task.name}: ${attempt.outcome}`);
  if (signal.aborted && attempt.outcome !== 'finished') {
    // The task goes to another worker, and this run does not count as a try.
    await within(GOODBYE_MS, stored.moveToWait(stored.token).catch(traced('Handing a task back')));
    throw new WaitingError();
  }
  // Throwing hands the task back, for a later try.
  if (attempt.isTransient) throw new Error(attempt.message);
  return { report: attempt.report, patch: attempt.patch };
}

/** Runs tasks until the signal fires. */
export async function work(setting: WorkerSetting): Promise<void> {
  const { url, concurrency, lockSeconds, signal, log } = setting;
  const connection = await connect(url);
  const lockDuration = lockSeconds * 1000;
  const { folder, release } = await claimFolder();
  const running = new Set<Promise<TaskResult>>();
  const start = (stored: Job): Promise<TaskResult> => {
    const result = handle(stored, folder, setting).finally(() => running.delete(result));
    running.add(result);
    return result;
  };
  const worker = new Worker(QUEUE_NAME, start, {
    connection,
    concurrency,
    lockDuration,
    stalledInterval: lockDuration,
    maxStalledCount: MAX_TRIES,
  });
  worker.on('error', (error) => log(error.message));
  log('Waiting for tasks.');
  await new Promise<void>((resolve) => onAbort(signal, resolve));
  const closed = worker.close().catch(traced('Leaving Redis'));
  await Promise.allSettled(running);
  await within(GOODBYE_MS, closed);
  connection.disconnect();
  await release();
}

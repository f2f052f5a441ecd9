import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Job, Queue, UnrecoverableError, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import type { NodeOptions } from '../../library/node-host';
import { FIRST_BACKOFF_MS, MAX_ATTEMPTS, NOTHING_SPENT, type Progress } from '../../tasks/task';
import { onAbort } from '../../util/async';
import { messageOf, Problem } from '../../util/errors';
import { newId } from '../../util/hash';
import { defaultHome } from '../../util/home';
import { removeTree } from '../../util/remove-tree';
import { traced } from '../../util/trace';
import type { Batch, TaskStatus } from './batch';
import { failedResult, runInRepo, TaskResult, writeResult } from './run-in-repo';
import { BatchTask, idOf, isUrl } from './tasks-file';

const QUEUE_NAME = 'redline-v1';
const POLL_MS = 300;
// BullMQ runs the lowest number first.
const NORMAL_PRIORITY = 1001;

async function connect(url: string): Promise<Redis> {
  if (!/^rediss?:\/\//.test(url) || !URL.canParse(url)) {
    throw new Problem('Give Redis as a URL like redis://host:6379.');
  }
  const redis = new Redis(url, { lazyConnect: true, maxRetriesPerRequest: null });
  let cause: unknown;
  redis.on('error', (error) => {
    cause = error;
  });
  try {
    await redis.connect();
    return redis;
  } catch (error) {
    redis.disconnect();
    throw new Problem(`Cannot use Redis at ${new URL(url).host}: ${messageOf(cause ?? error)}`);
  }
}

async function look(
  queue: Queue,
  task: BatchTask,
): Promise<{ status: TaskStatus; result?: TaskResult }> {
  const { name } = task;
  const state = await queue.getJobState(idOf(task));
  const stored = await queue.getJob(idOf(task));
  if (stored && state !== 'completed' && state !== 'failed') {
    const detail = typeof stored.progress === 'string' ? stored.progress : '';
    return { status: { name, state: state === 'active' ? 'running' : 'queued', detail } };
  }
  const result =
    TaskResult.safeParse(stored?.returnvalue).data ??
    failedResult(task, stored?.failedReason ?? 'The task is gone from Redis.');
  return {
    result,
    status: { name, state: result.report.outcome, detail: result.report.message ?? '' },
  };
}

/** Hands a batch to workers. A task's id comes from its content, so adding it again does nothing. */
export async function runOnRedis(
  { tasks, out, signal, onStatus }: Batch,
  url: string,
): Promise<void> {
  const local = tasks.find(({ repo, commit }) => !isUrl(repo) || !commit);
  if (local) {
    throw new Problem(
      `With --redis every task needs a git URL and a commit, and ${local.name} lacks one.`,
    );
  }
  const connection = await connect(url);
  const queue = new Queue(QUEUE_NAME, { connection });
  queue.on('error', traced('Using Redis'));
  try {
    const retries = {
      attempts: MAX_ATTEMPTS,
      backoff: { type: 'exponential', delay: FIRST_BACKOFF_MS },
    };
    await queue.addBulk(
      tasks.map((task) => ({
        name: task.name,
        data: task,
        opts: { ...retries, jobId: idOf(task), priority: NORMAL_PRIORITY - task.priority },
      })),
    );
    const open = new Set(tasks);
    while (open.size > 0 && !signal.aborted) {
      for (const task of open) {
        const { status, result } = await look(queue, task);
        if (result) {
          await writeResult(out, task.name, result);
          open.delete(task);
        }
        onStatus(status);
      }
      if (open.size > 0) await sleep(POLL_MS);
    }
    if (open.size === 0) await Promise.all(tasks.map((task) => queue.remove(idOf(task))));
  } finally {
    await queue.close();
    connection.disconnect();
  }
}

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

async function handle(stored: Job, { options, signal, log }: WorkerSetting): Promise<TaskResult> {
  const task = BatchTask.safeParse(stored.data).data;
  if (!task || !isUrl(task.repo)) {
    throw new UnrecoverableError('This is not a Redline task with a git URL.');
  }
  const folder = join(defaultHome(), 'worker', newId());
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
  // Throwing hands the task back, for a later try or another worker.
  if (signal.aborted || attempt.isTransient) {
    throw new Error(attempt.message ?? 'The worker was stopped.');
  }
  return { report: attempt.report, patch: attempt.patch };
}

/** Runs tasks until the signal fires. */
export async function work(setting: WorkerSetting): Promise<void> {
  const { url, concurrency, lockSeconds, signal, log } = setting;
  const connection = await connect(url);
  const lockDuration = lockSeconds * 1000;
  const worker = new Worker(QUEUE_NAME, (stored) => handle(stored, setting), {
    connection,
    concurrency,
    lockDuration,
    stalledInterval: lockDuration,
    maxStalledCount: MAX_ATTEMPTS,
  });
  worker.on('error', (error) => log(error.message));
  log('Waiting for tasks.');
  await new Promise<void>((resolve) => onAbort(signal, resolve));
  await worker.close();
  connection.disconnect();
}

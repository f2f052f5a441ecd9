import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Job, Queue, UnrecoverableError, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import type { NodeOptions } from '../library/node-host';
import { FIRST_BACKOFF_MS, MAX_ATTEMPTS, NOTHING_SPENT, type Progress } from '../tasks/task';
import { onAbort } from '../util/async';
import { messageOf, Problem } from '../util/errors';
import { newId } from '../util/hash';
import { defaultHome } from '../util/home';
import { removeTree } from '../util/remove-tree';
import type { Batch, JobStatus } from './batch';
import { BatchJob, idOf, isUrl } from './jobs-file';
import { failedResult, JobResult, runJob, writeResult } from './run-job';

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
  job: BatchJob,
): Promise<{ status: JobStatus; result?: JobResult }> {
  const { name } = job;
  const state = await queue.getJobState(idOf(job));
  const stored = await queue.getJob(idOf(job));
  if (stored && state !== 'completed' && state !== 'failed') {
    const detail = typeof stored.progress === 'string' ? stored.progress : '';
    return { status: { name, state: state === 'active' ? 'running' : 'queued', detail } };
  }
  const result =
    JobResult.safeParse(stored?.returnvalue).data ??
    failedResult(job, stored?.failedReason ?? 'The job is gone from Redis.');
  return {
    result,
    status: { name, state: result.report.outcome, detail: result.report.message ?? '' },
  };
}

/** Hands a batch to workers. A job's id comes from its content, so adding it again does nothing. */
export async function runOnRedis(
  { jobs, out, signal, onStatus }: Batch,
  url: string,
): Promise<void> {
  const local = jobs.find(({ repo, commit }) => !isUrl(repo) || !commit);
  if (local) {
    throw new Problem(
      `With --redis every task needs a git URL and a commit, and ${local.name} lacks one.`,
    );
  }
  const connection = await connect(url);
  const queue = new Queue(QUEUE_NAME, { connection });
  queue.on('error', () => {});
  try {
    const retries = {
      attempts: MAX_ATTEMPTS,
      backoff: { type: 'exponential', delay: FIRST_BACKOFF_MS },
    };
    await queue.addBulk(
      jobs.map((job) => ({
        name: job.name,
        data: job,
        opts: { ...retries, jobId: idOf(job), priority: NORMAL_PRIORITY - job.priority },
      })),
    );
    const open = new Set(jobs);
    while (open.size > 0 && !signal.aborted) {
      for (const job of open) {
        const { status, result } = await look(queue, job);
        if (result) {
          await writeResult(out, job.name, result);
          open.delete(job);
        }
        onStatus(status);
      }
      if (open.size > 0) await sleep(POLL_MS);
    }
    if (open.size === 0) await Promise.all(jobs.map((job) => queue.remove(idOf(job))));
  } finally {
    await queue.close();
    connection.disconnect();
  }
}

export interface WorkerSetting {
  url: string;
  /** The worker's own model, key and policy. A job cannot change them. */
  options: NodeOptions;
  concurrency: number;
  /** How long after a worker dies its job goes to another. */
  lockSeconds: number;
  signal: AbortSignal;
  log(line: string): void;
}

async function handle(stored: Job, { options, signal, log }: WorkerSetting): Promise<JobResult> {
  const job = BatchJob.safeParse(stored.data).data;
  if (!job || !isUrl(job.repo)) {
    throw new UnrecoverableError('The job is not a Redline task with a git URL.');
  }
  const folder = join(defaultHome(), 'worker', newId());
  // A job may lower the worker's limit, and not raise it.
  const limits = [job.maxSteps, options.maxSteps].filter((limit) => limit !== undefined);
  const maxSteps = limits.length > 0 ? Math.min(...limits) : undefined;
  const onProgress = ({ activity }: Progress): void =>
    void stored.updateProgress(activity).catch(() => {});
  log(`${job.name}: started`);
  const attempt = await runJob(
    { ...job, maxSteps },
    { options, folder, spent: NOTHING_SPENT, signal, onProgress },
  ).finally(() => removeTree(folder));
  log(`${job.name}: ${attempt.outcome}`);
  // Throwing hands the job back, for a later try or another worker.
  if (signal.aborted || attempt.isPassing) {
    throw new Error(attempt.message ?? 'The worker was stopped.');
  }
  return { report: attempt.report, patch: attempt.patch };
}

/** Runs jobs until the signal fires. */
export async function work(setting: WorkerSetting): Promise<void> {
  const { url, concurrency, lockSeconds, signal, log } = setting;
  const connection = await connect(url);
  const lockDuration = lockSeconds * 1000;
  const worker = new Worker(QUEUE_NAME, (job) => handle(job, setting), {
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

import { setTimeout as sleep } from 'node:timers/promises';
import { Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { FIRST_BACKOFF_MS, MAX_TRIES } from '../../tasks/task';
import { untilAborted, within } from '../../util/async';
import { Problem } from '../../util/errors';
import { newId } from '../../util/hash';
import { traced } from '../../util/trace';
import type { Batch } from './batch';
import { connect, GOODBYE_MS, QUEUE_NAME } from './connection';
import { writeResult } from './results';
import { failedResult, TaskResult } from './run-in-repo';
import { type BatchTask, idOf, isUrl } from './tasks-file';

const POLL_MS = 300;
// BullMQ runs the lowest number first.
const NORMAL_PRIORITY = 1001;
const ALIVE_SECONDS = 30;

/** One process that waits for results. Several may wait for the same task. */
class Submitter {
  private readonly key = `${QUEUE_NAME}:submitter:${newId()}`;

  constructor(
    private readonly redis: Redis,
    private readonly queue: Queue,
    private readonly batch: Batch,
  ) {}

  async run(): Promise<void> {
    const { tasks, signal } = this.batch;
    const open = new Set(tasks);
    await this.submit(tasks);
    while (open.size > 0) {
      for (const task of open) if (await this.collect(task)) open.delete(task);
      if (open.size > 0) await sleep(POLL_MS, undefined, { signal });
    }
    await this.redis.del(this.key);
    for (const task of tasks) await this.forget(task);
  }

  /** A task's id comes from its content, so adding it again does nothing. */
  private async submit(tasks: BatchTask[]): Promise<void> {
    await this.stayAlive();
    await Promise.all(tasks.map((task) => this.redis.sadd(waitersOf(task), this.key)));
    const retries = {
      attempts: MAX_TRIES,
      backoff: { type: 'exponential', delay: FIRST_BACKOFF_MS },
    };
    await this.queue.addBulk(
      tasks.map((task) => ({
        name: task.name,
        data: task,
        opts: { ...retries, jobId: idOf(task), priority: NORMAL_PRIORITY - task.priority },
      })),
    );
  }

  /** Returns true once the task has its result. */
  private async collect(task: BatchTask): Promise<boolean> {
    const { queue, batch } = this;
    const { name } = task;
    const [state] = await Promise.all([queue.getJobState(idOf(task)), this.stayAlive()]);
    const stored = await queue.getJob(idOf(task));
    // Redis has come back without its data.
    if (!stored) await this.submit([task]);
    if (!stored || (state !== 'completed' && state !== 'failed')) {
      const detail = typeof stored?.progress === 'string' ? stored.progress : '';
      batch.onStatus({ name, state: stored && state === 'active' ? 'running' : 'queued', detail });
      return false;
    }
    const result =
      TaskResult.safeParse(stored.returnvalue).data ?? failedResult(task, stored.failedReason);
    const { outcome, message = '' } = await writeResult(batch, name, result);
    batch.onStatus({ name, state: outcome, detail: message });
    return true;
  }

  /**
   * The last submitter to collect a result removes it, so that tomorrow's run of the same file
   * starts afresh.
   */
  private async forget(task: BatchTask): Promise<void> {
    const waiters = await this.redis.smembers(waitersOf(task));
    if (waiters.length > 0 && (await this.redis.exists(waiters)) > 0) return;
    await Promise.all([this.queue.remove(idOf(task)), this.redis.del(waitersOf(task))]);
  }

  private stayAlive(): Promise<unknown> {
    return this.redis.set(this.key, 1, 'EX', ALIVE_SECONDS);
  }
}

function waitersOf(task: BatchTask): string {
  return `${QUEUE_NAME}:waiters:${idOf(task)}`;
}

/** Hands a batch to workers, and collects the results. */
export async function runOnRedis(batch: Batch, url: string): Promise<void> {
  const { tasks, signal } = batch;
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
    await untilAborted(new Submitter(connection, queue, batch).run(), signal);
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await within(GOODBYE_MS, queue.close().catch(traced('Leaving Redis')));
    connection.disconnect();
  }
}

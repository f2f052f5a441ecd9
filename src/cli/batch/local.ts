import { mkdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { NodeOptions } from '../../library/node-host';
import { TaskQueue } from '../../tasks/queue';
import { Limits, type Task, type TaskRunner } from '../../tasks/task';
import { deferred } from '../../util/async';
import { Problem } from '../../util/errors';
import { sha256 } from '../../util/hash';
import { defaultHome } from '../../util/home';
import { tryLock } from '../../util/lock';
import { removeTree } from '../../util/remove-tree';
import type { Batch, TaskStatus } from './batch';
import { writeResult } from './results';
import { runInRepo } from './run-in-repo';
import { idOf } from './tasks-file';

function stateOf({ state, outcome }: Task): TaskStatus['state'] {
  return state === 'queued' || state === 'running' ? state : (outcome ?? 'stopped');
}

/** Returns the folder in which an unfinished batch is kept. */
export function folderOf(
  { tasks, out }: Pick<Batch, 'tasks' | 'out'>,
  home = defaultHome(),
): string {
  return join(home, 'batches', sha256([resolve(out), ...tasks.map(idOf)].join()).slice(0, 16));
}

/** Runs a batch in this process. After an interruption, the same command goes on with it. */
export async function runLocally(
  batch: Batch,
  options: NodeOptions,
  concurrency: number,
): Promise<void> {
  const folder = folderOf(batch);
  await mkdir(dirname(folder), { recursive: true, mode: 0o700 });
  const release = tryLock(`${folder}.lock`);
  if (!release) throw new Problem('This batch is running in another process.');
  await runQueue(batch, folder, options, concurrency).finally(release);
}

async function runQueue(
  batch: Batch,
  folder: string,
  options: NodeOptions,
  concurrency: number,
): Promise<void> {
  const { tasks, signal, onStatus } = batch;
  const byId = new Map(tasks.map((entry) => [idOf(entry), entry]));
  const run: TaskRunner = async ({ id, spent }, taskSignal, onProgress) => {
    const entry = byId.get(id);
    if (!entry) throw new Problem('The task is no longer in the file.');
    const result = await runInRepo(entry, {
      options: { ...options, checks: entry.checks },
      folder: join(folder, id),
      spent,
      signal: taskSignal,
      onProgress,
    });
    if (!taskSignal.aborted || result.outcome === 'finished') {
      const report = await writeResult(batch, entry.name, result);
      if (!result.isTransient) await removeTree(join(folder, id));
      if (report.outcome === result.outcome) return { ...result, message: report.message };
    }
    return result;
  };
  const queue = new TaskQueue({
    folder: join(folder, 'queue'),
    run,
    concurrency: () => concurrency,
  });
  await queue.load();
  const stored = new Set(queue.all.map(({ id }) => id));
  for (const [id, entry] of byId) {
    if (!stored.has(id)) {
      await queue.add({
        id,
        request: entry.task,
        priority: entry.priority,
        limits: Limits.parse(entry),
      });
    }
  }

  const ended = deferred();
  const report = (): void => {
    for (const task of queue.all) {
      const activity = task.state === 'running' ? queue.activityOf(task.id) : undefined;
      const name = byId.get(task.id)?.name ?? task.id;
      onStatus({ name, state: stateOf(task), detail: task.message ?? activity ?? '' });
    }
    if (queue.isIdle || signal.aborted) ended.resolve();
  };
  queue.changed.add(report);
  signal.addEventListener('abort', report);
  queue.start();
  report();
  await ended.promise;
  await queue.close();
  // A finished batch is forgotten, so that tomorrow's run of the same file starts afresh.
  if (queue.isIdle) await removeTree(folder);
}

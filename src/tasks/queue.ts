import { mkdirSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Serial } from '../util/async';
import { ifMissing, messageOf, Problem } from '../util/errors';
import { Listeners } from '../util/listeners';
import { isLocked, tryLock } from '../util/lock';
import { readStored, writeWhole } from '../util/stored';
import {
  type Attempt,
  FIRST_BACKOFF_MS,
  MAX_ATTEMPTS,
  NOTHING_SPENT,
  type Runner,
  Task,
} from './task';

export interface QueueOptions {
  folder: string;
  run: Runner;
  concurrency(): number;
  firstBackoffMs?: number;
}

interface Running {
  abort: AbortController;
  done: Promise<void>;
  activity: string;
}

const CANCELLED = 'cancelled';
const LOOK_AGAIN_MS = 2000;

/** Tasks as files, run a few at a time. A lock for each keeps two processes from running it twice. */
export class TaskQueue {
  readonly changed = new Listeners();
  readonly onEnd = new Listeners<Task>();
  private readonly tasks = new Map<string, Task>();
  private readonly running = new Map<string, Running>();
  private readonly writes = new Serial();
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(private readonly options: QueueOptions) {}

  /** Oldest first. */
  get all(): Task[] {
    return [...this.tasks.values()].sort((a, b) => a.createdAt - b.createdAt);
  }

  get isIdle(): boolean {
    return this.running.size === 0 && !this.all.some(({ state }) => state === 'queued');
  }

  activityOf(id: string): string | undefined {
    return this.running.get(id)?.activity;
  }

  /** Reads the stored tasks, and returns a message for each that is damaged. Call `start` after. */
  async load(): Promise<string[]> {
    const problems: string[] = [];
    const names = (await readdir(this.options.folder).catch(ifMissing)) ?? [];
    for (const name of names.filter((file) => file.endsWith('.json'))) {
      const task = await readStored(join(this.options.folder, name), Task).catch(
        (error) => void problems.push(messageOf(error)),
      );
      if (!task || this.running.has(task.id)) continue;
      const wasInterrupted = task.state === 'running' && !isLocked(this.lockOf(task.id));
      this.tasks.set(task.id, wasInterrupted ? { ...task, state: 'queued' } : task);
    }
    this.changed.notify();
    return problems;
  }

  /** Call `start` after. */
  add(task: Pick<Task, 'id' | 'request' | 'priority' | 'limits'>): Promise<void> {
    const createdAt = Math.max(Date.now(), (this.all.at(-1)?.createdAt ?? 0) + 1);
    return this.save({
      version: 1,
      ...task,
      createdAt,
      state: 'queued',
      attempts: 0,
      notBefore: 0,
      spent: NOTHING_SPENT,
    });
  }

  /** Starts as many waiting tasks as may run, the highest priority first. */
  start(): void {
    clearTimeout(this.timer);
    if (this.isClosed) return;
    const waiting = this.all.filter(({ id, state }) => state === 'queued' && !this.running.has(id));
    const now = Date.now();
    for (const task of waiting
      .filter(({ notBefore }) => notBefore <= now)
      .sort((a, b) => b.priority - a.priority)) {
      if (this.running.size < this.options.concurrency()) this.launch(task);
    }
    const nextDue = Math.min(
      ...waiting.map(({ notBefore }) => notBefore).filter((time) => time > now),
    );
    // The process that runs a task may end, as the old one does after a reload.
    const runsElsewhere = this.all.some(
      ({ id, state }) => state === 'running' && !this.running.has(id),
    );
    const wait = Math.min(nextDue - now, runsElsewhere ? LOOK_AGAIN_MS : Number.POSITIVE_INFINITY);
    const again = (): Promise<void> =>
      (runsElsewhere ? this.load() : Promise.resolve()).catch(() => {}).then(() => this.start());
    if (Number.isFinite(wait)) this.timer = setTimeout(again, wait);
  }

  async cancel(id: string): Promise<void> {
    const running = this.running.get(id);
    running?.abort.abort(CANCELLED);
    await (running?.done ?? this.save({ ...this.idle(id), state: 'cancelled' }));
  }

  /** Goes on from where the task ended, with a fresh budget. */
  async retry(id: string): Promise<void> {
    await this.save({
      ...this.idle(id),
      state: 'queued',
      attempts: 0,
      notBefore: 0,
      spent: NOTHING_SPENT,
      outcome: undefined,
      message: undefined,
    });
    this.start();
  }

  async runNext(id: string): Promise<void> {
    const priority = Math.max(...this.all.map((task) => task.priority)) + 1;
    await this.save({ ...this.idle(id), priority, notBefore: 0 });
    this.start();
  }

  async remove(id: string): Promise<void> {
    if (this.running.has(id)) await this.cancel(id);
    this.idle(id);
    this.tasks.delete(id);
    await this.writes.run(() => rm(this.fileOf(id), { force: true }));
    this.changed.notify();
  }

  /** Running tasks go back into the queue, for the next process. */
  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.timer);
    for (const { abort } of this.running.values()) abort.abort();
    await Promise.all([...this.running.values()].map(({ done }) => done));
  }

  private idle(id: string): Task {
    const task = this.tasks.get(id);
    if (!task) throw new Problem('That task no longer exists.');
    if (isLocked(this.lockOf(id)))
      throw new Problem('That task is running, perhaps in another window.');
    return task;
  }

  private launch(task: Task): void {
    mkdirSync(this.options.folder, { recursive: true, mode: 0o700 });
    const release = tryLock(this.lockOf(task.id));
    if (!release) return void this.tasks.set(task.id, { ...task, state: 'running' });
    const running: Running = {
      abort: new AbortController(),
      activity: 'Starting',
      done: Promise.resolve(),
    };
    this.running.set(task.id, running);
    running.done = this.attempt(task, running)
      .catch(
        (error) =>
          void this.tasks.set(task.id, {
            ...task,
            state: 'ended',
            outcome: 'failed',
            message: messageOf(error),
          }),
      )
      .then(() => {
        release();
        this.running.delete(task.id);
        const ended = this.tasks.get(task.id);
        if (ended?.state === 'ended') this.onEnd.notify(ended);
        this.start();
        this.changed.notify();
      });
  }

  private async attempt(known: Task, running: Running): Promise<void> {
    // Another window may have run or removed it since we last looked.
    const stored = await readStored(this.fileOf(known.id), Task);
    if (!stored) return void this.tasks.delete(known.id);
    if (stored.state === 'ended' || stored.state === 'cancelled')
      return void this.tasks.set(stored.id, stored);

    const task: Task = { ...stored, state: 'running', message: undefined };
    await this.save(task);
    const { signal } = running.abort;
    const result = await this.options
      .run(task, signal, ({ spent, activity }) => {
        running.activity = activity;
        this.save({ ...task, spent }).catch(() => {});
      })
      .catch(
        (error): Attempt => ({ outcome: 'failed', message: messageOf(error), spent: task.spent }),
      );
    await this.save(this.afterAttempt(task, result, signal));
  }

  private afterAttempt(
    task: Task,
    { outcome, message, isPassing, spent }: Attempt,
    signal: AbortSignal,
  ): Task {
    if (signal.aborted && outcome !== 'finished')
      return { ...task, spent, state: signal.reason === CANCELLED ? 'cancelled' : 'queued' };
    const attempts = task.attempts + 1;
    if (!isPassing || attempts >= MAX_ATTEMPTS)
      return { ...task, spent, attempts, state: 'ended', outcome, message };
    const backoff = (this.options.firstBackoffMs ?? FIRST_BACKOFF_MS) * 2 ** task.attempts;
    return { ...task, spent, attempts, state: 'queued', notBefore: Date.now() + backoff, message };
  }

  private async save(task: Task): Promise<void> {
    this.tasks.set(task.id, task);
    await this.writes.run(() => writeWhole(this.fileOf(task.id), JSON.stringify(task)));
    this.changed.notify();
  }

  private fileOf(id: string): string {
    return join(this.options.folder, `${id}.json`);
  }

  private lockOf(id: string): string {
    return join(this.options.folder, `${id}.lock`);
  }
}

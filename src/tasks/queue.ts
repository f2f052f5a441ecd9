import { isDeepStrictEqual } from 'node:util';
import { messageOf, Problem } from '../util/errors';
import { Listeners } from '../util/listeners';
import { traced } from '../util/trace';
import {
  type Attempt,
  afterAttempt,
  type Progress,
  type Task,
  type TaskRunner,
  UNTRIED,
} from './task';
import { TaskFiles } from './task-files';

export interface QueueOptions {
  folder: string;
  run: TaskRunner;
  concurrency(): number;
  firstBackoffMs?: number;
}

interface RunningTask {
  abort: AbortController;
  activity: string;
  isWaiting?: boolean;
  done?: Promise<void>;
}

const CANCELLED = 'cancelled';
const LOOK_AGAIN_MS = 2000;

/** Runs stored tasks, a few at a time. */
export class TaskQueue {
  readonly changed = new Listeners();
  readonly onEnd = new Listeners<Task>();
  private readonly files: TaskFiles;
  private readonly tasks = new Map<string, Task>();
  private readonly running = new Map<string, RunningTask>();
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(private readonly options: QueueOptions) {
    this.files = new TaskFiles(options.folder);
  }

  /** Lists the tasks, the oldest first. */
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
    const [known, stored] = [new Map(this.tasks), new Map<string, Task>()];
    for (const id of await this.files.ids()) {
      const task = await this.files.read(id).catch((error) => {
        problems.push(messageOf(error));
      });
      if (task) stored.set(id, task);
    }
    let hasNews = false;
    for (const id of new Set([...known.keys(), ...stored.keys()])) {
      // What this process has done meanwhile is newer than what was read.
      if (this.running.has(id) || this.tasks.get(id) !== known.get(id)) continue;
      const task = stored.get(id);
      const wasInterrupted = task?.state === 'running' && !this.files.isLocked(id);
      const now: Task | undefined = wasInterrupted ? { ...task, state: 'queued' } : task;
      hasNews ||= !isDeepStrictEqual(now, known.get(id));
      if (now) this.tasks.set(id, now);
      else this.tasks.delete(id);
    }
    if (hasNews) this.changed.notify();
    return problems;
  }

  /** Queues a task without starting it. Call `start` afterwards. */
  add(task: Pick<Task, 'id' | 'request' | 'priority' | 'limits'>): Promise<void> {
    const createdAt = Math.max(Date.now(), (this.all.at(-1)?.createdAt ?? 0) + 1);
    return this.save({ version: 1, ...task, createdAt, ...UNTRIED });
  }

  /** Starts as many waiting tasks as may run, the highest priority first. */
  start(): void {
    clearTimeout(this.timer);
    if (this.isClosed) return;
    const now = Date.now();
    const due = this.notOurs('queued').filter(({ notBefore }) => notBefore <= now);
    for (const task of due.sort((a, b) => b.priority - a.priority)) {
      const busy = [...this.running.values()].filter(({ isWaiting }) => !isWaiting);
      if (busy.length < this.options.concurrency()) this.launch(task);
    }
    this.lookAgainLater(now);
  }

  async cancel(id: string): Promise<void> {
    const running = this.running.get(id);
    running?.abort.abort(CANCELLED);
    await (running?.done ?? this.save({ ...this.idle(id), state: 'cancelled' }));
  }

  /** Goes on from where the task ended, with a fresh budget. */
  async retry(id: string): Promise<void> {
    await this.save({ ...this.idle(id), ...UNTRIED });
    this.start();
  }

  async runNext(id: string): Promise<void> {
    const priority = Math.max(...this.all.map((task) => task.priority)) + 1;
    await this.save({ ...this.idle(id), priority, notBefore: 0 });
    this.start();
  }

  async remove(id: string): Promise<void> {
    if (this.running.has(id)) await this.cancel(id);
    this.tasks.delete(this.idle(id).id);
    await this.files.remove(id);
    this.changed.notify();
  }

  /** Running tasks go back into the queue, for the next process. */
  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.timer);
    for (const { abort } of this.running.values()) abort.abort();
    await Promise.all([...this.running.values()].map(({ done }) => done));
  }

  /** Returns the tasks in this state that this process is not running. */
  private notOurs(state: Task['state']): Task[] {
    return this.all.filter((task) => task.state === state && !this.running.has(task.id));
  }

  /**
   * Sets a timer, since a retry may fall due, and another process that runs a task may end, as it
   * does in a reload.
   */
  private lookAgainLater(now: number): void {
    const runsElsewhere = this.notOurs('running').length > 0;
    const waits = this.notOurs('queued')
      .map(({ notBefore }) => notBefore - now)
      .filter((ms) => ms > 0);
    if (runsElsewhere) waits.push(LOOK_AGAIN_MS);
    const lookAgain = async (): Promise<void> => {
      if (runsElsewhere) await this.load().catch(traced('Reading the tasks'));
      this.start();
    };
    if (waits.length > 0) this.timer = setTimeout(lookAgain, Math.min(...waits));
  }

  private idle(id: string): Task {
    const task = this.tasks.get(id);
    if (!task) throw new Problem('That task no longer exists.');
    if (!this.files.isLocked(id)) return task;
    throw new Problem('That task is running, perhaps in another window.');
  }

  private launch(task: Task): void {
    const { id } = task;
    const release = this.files.tryLock(id);
    if (!release) {
      this.tasks.set(id, { ...task, state: 'running' });
      return;
    }
    const running: RunningTask = { abort: new AbortController(), activity: 'Starting' };
    this.running.set(id, running);
    const fail = (error: unknown): void => {
      this.tasks.set(id, { ...task, state: 'ended', outcome: 'failed', message: messageOf(error) });
    };
    const moveOn = (): void => {
      release();
      this.running.delete(id);
      const ended = this.tasks.get(id);
      if (ended?.state === 'ended') this.onEnd.notify(ended);
      this.start();
      this.changed.notify();
    };
    running.done = this.attempt(id, running).catch(fail).then(moveOn);
  }

  private async attempt(id: string, running: RunningTask): Promise<void> {
    // Another window may have run or removed the task since we last looked.
    const stored = await this.files.read(id);
    if (!stored) this.tasks.delete(id);
    else if (stored.state === 'ended' || stored.state === 'cancelled') this.tasks.set(id, stored);
    else await this.run({ ...stored, state: 'running', message: undefined }, running);
  }

  private async run(task: Task, running: RunningTask): Promise<void> {
    const { signal } = running.abort;
    const onProgress = ({ spent, activity, isWaiting }: Progress): void => {
      Object.assign(running, { activity, isWaiting });
      this.save({ ...task, spent }).catch(traced('Saving a task'));
      if (isWaiting) this.start();
    };
    const asFailure = (error: unknown): Attempt => ({
      outcome: 'failed',
      message: messageOf(error),
      spent: task.spent,
    });
    await this.save(task);
    const attempt = await this.options.run(task, signal, onProgress).catch(asFailure);
    if (signal.aborted && attempt.outcome !== 'finished') {
      const state = signal.reason === CANCELLED ? 'cancelled' : 'queued';
      await this.save({ ...task, spent: attempt.spent, state });
    } else {
      await this.save(afterAttempt(task, attempt, this.options.firstBackoffMs));
    }
  }

  private async save(task: Task): Promise<void> {
    this.tasks.set(task.id, task);
    await this.files.write(task);
    this.changed.notify();
  }
}

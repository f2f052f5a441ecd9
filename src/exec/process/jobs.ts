import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Problem } from '../../util/errors';
import { newId } from '../../util/hash';
import { Listeners } from '../../util/listeners';
import { traced } from '../../util/trace';
import type { FileState } from '../../workspace/workspace';
import { Job } from './job';
import type { Launch } from './process-tree';

const MAX_RUNNING = 8;

/** The commands of one chat. */
export class Jobs {
  readonly changed = new Listeners();
  private readonly jobs = new Map<string, Job>();
  private readonly dismissed = new WeakSet<Job>();

  constructor(readonly folder: string) {}

  get running(): Job[] {
    return [...this.jobs.values()].filter((job) => !job.result);
  }

  /**
   * Lists the background jobs that are running, or that ended without being stopped and are not
   * dismissed.
   */
  get shown(): Job[] {
    return [...this.jobs.values()].filter(
      (job) => job.isBackground && job.result?.cause !== 'stopped' && !this.dismissed.has(job),
    );
  }

  /** Dismisses a job, and ends it if it is still running. */
  async dismiss(id: string): Promise<void> {
    const job = this.get(id);
    await job.end('stopped');
    this.dismissed.add(job);
    this.changed.notify();
  }

  async start(command: string, launch: Launch): Promise<Job> {
    if (this.running.length >= MAX_RUNNING) {
      throw new Problem(`${MAX_RUNNING} jobs are running already. Stop one first.`);
    }
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    const job = new Job(
      String(this.jobs.size + 1),
      command,
      launch,
      join(this.folder, `${newId()}.log`),
    );
    this.jobs.set(job.id, job);
    job.done.catch(traced('Running a command')).then(() => this.changed.notify());
    this.changed.notify();
    return job;
  }

  get(id: string): Job {
    const job = this.jobs.get(id);
    if (job) return job;
    throw new Problem(`There is no job ${id}. Jobs end with the editor; run the command again.`);
  }

  /** Gives the jobs that run on a draft its present content. */
  async follow(read: () => Promise<Map<string, FileState>>): Promise<void> {
    const jobs = this.running.filter(({ follow }) => follow);
    const content = jobs.length > 0 && (await read());
    for (const job of jobs)
      if (content) await job.follow?.(content).catch(traced('Updating a job'));
  }

  async stopAll(): Promise<void> {
    await Promise.all(this.running.map((job) => job.end('stopped')));
  }
}

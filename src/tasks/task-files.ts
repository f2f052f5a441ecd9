import { mkdirSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import pLimit from 'p-limit';
import { ifMissing } from '../util/errors';
import { isLocked, tryLock } from '../util/lock';
import { readStored, writeWhole } from '../util/stored';
import { Task } from './task';

/** A file for each task, and a lock that keeps two processes from running it twice. */
export class TaskFiles {
  private readonly writes = pLimit(1);

  constructor(private readonly folder: string) {}

  async ids(): Promise<string[]> {
    // A read waits for the writes before it, so that it finds them.
    const names = (await this.writes(() => readdir(this.folder).catch(ifMissing))) ?? [];
    return names.filter((name) => name.endsWith('.json')).map((name) => basename(name, '.json'));
  }

  read(id: string): Promise<Task | undefined> {
    return readStored(this.fileOf(id), Task);
  }

  write(task: Task): Promise<void> {
    return this.writes(() => writeWhole(this.fileOf(task.id), JSON.stringify(task)));
  }

  remove(id: string): Promise<void> {
    return this.writes(async () => {
      for (const file of [this.fileOf(id), this.lockOf(id)]) await rm(file, { force: true });
    });
  }

  isLocked(id: string): boolean {
    return isLocked(this.lockOf(id));
  }

  /** Returns the release, or undefined if another process has the task. */
  tryLock(id: string): (() => void) | undefined {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    return tryLock(this.lockOf(id));
  }

  private fileOf(id: string): string {
    return join(this.folder, `${id}.json`);
  }

  private lockOf(id: string): string {
    return join(this.folder, `${id}.lock`);
  }
}

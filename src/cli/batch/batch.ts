import type { Outcome } from '../../chat/events';
import type { BatchTask } from './tasks-file';

export interface TaskStatus {
  name: string;
  state: 'queued' | 'running' | Outcome;
  detail: string;
}

/** One run of a tasks file. However it is run, it ends with a patch and a report for each task. */
export interface Batch {
  tasks: BatchTask[];
  out: string;
  startedAt: number;
  signal: AbortSignal;
  onStatus(status: TaskStatus): void;
}

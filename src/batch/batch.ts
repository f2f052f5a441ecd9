import type { Outcome } from '../chat/events';
import type { BatchJob } from './jobs-file';

export interface JobStatus {
  name: string;
  state: 'queued' | 'running' | Outcome;
  detail: string;
}

/** One run of a tasks file. However it is run, it ends with a patch and a report for each job. */
export interface Batch {
  jobs: BatchJob[];
  out: string;
  signal: AbortSignal;
  onStatus(status: JobStatus): void;
}

import type { Exit, Job } from '../exec/process/job';
import { plainOutput } from '../exec/process/output';
import { MAX_OUTPUT_BYTES } from '../exec/run';
import { joinLines } from '../util/text';
import { maxResultChars, type Situation } from './tool';

export function maxOutputBytes(situation: Situation): number {
  return Math.min(MAX_OUTPUT_BYTES, maxResultChars(situation) - 600);
}

export function describeExit({ cause, exitCode }: Exit): string {
  if (cause === 'timeout') return 'Timed out; it was ended and no longer runs.';
  if (cause === 'stopped') return 'Stopped; it no longer runs.';
  if (cause === 'flooded') return 'Ended after printing 1 GB.';
  return exitCode === null ? 'Ended by a signal.' : `Exit code: ${exitCode}`;
}

/** Reports a page of output: from `offset`, or else the newest of what has not been reported. */
export async function reportJob(job: Job, situation: Situation, offset?: number): Promise<string> {
  const { result } = job;
  const size = await job.output.size();
  const pageBytes = maxOutputBytes(situation);
  const start = Math.min(size, offset ?? Math.max(job.reportedBytes, size - pageBytes));
  const end = Math.min(size, start + pageBytes);
  const text = plainOutput(await job.output.read(start, end - start)).trimEnd();
  job.reportedBytes = Math.max(job.reportedBytes, end);
  const state = result ? describeExit(result) : 'It is still running.';
  return joinLines(text, `[Job ${job.id}: bytes ${start}-${end} of ${size}.] ${state}`);
}

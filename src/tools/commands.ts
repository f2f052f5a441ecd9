import { basename } from 'node:path';
import type { Run } from '../chat/events';
import type { Ending, Job } from '../shell/job';
import type { Jobs } from '../shell/jobs';
import type { Shell } from '../shell/shell';
import type { Aftermath, Site } from '../shell/site';
import { onAbort } from '../util/async';

export const MAX_COMMAND_SECONDS = 600;
/** How much of a command's output is shown at a time. */
export const MAX_OUTPUT_BYTES = 12_000;

export interface CommandRequest {
  command: string;
  network: boolean;
  timeoutSeconds: number;
  maxOutputBytes: number;
  signal: AbortSignal;
  onTail(tail: string): void;
}

export interface Finished extends Aftermath {
  job: Job;
  ending: Ending;
  run: Run;
}

/** Runs commands in the right shell, at the right site. */
export class Commands {
  constructor(
    readonly shell: Shell,
    readonly jobs: Jobs,
    private readonly site: () => Promise<Site>,
  ) {}

  async run(request: CommandRequest): Promise<Finished> {
    const { command, network, signal } = request;
    const site = await this.site();
    const startedAt = Date.now();
    const visit = await site.enter({
      command,
      argv: this.shell.argv(command),
      network,
      background: false,
    });
    signal.throwIfAborted();
    const job = await this.jobs.start(command, visit.launch);

    const timer = setTimeout(() => job.end('timeout'), request.timeoutSeconds * 1000);
    job.onTail.add(request.onTail);
    const stopListening = onAbort(signal, () => job.end('stopped'));
    const { ending, exitCode } = await job.done.finally(() => {
      clearTimeout(timer);
      stopListening();
    });

    const aftermath = await visit.finish();
    const output = await job.output.headAndTail(request.maxOutputBytes);
    const { content, unverified } = aftermath;
    const outputFile = basename(job.output.file);
    const run = { command, exitCode, startedAt, output, outputFile, content, unverified };
    return { ...aftermath, job, ending, run };
  }

  async startInBackground(command: string, network: boolean, signal: AbortSignal): Promise<Job> {
    const site = await this.site();
    const visit = await site.enter({
      command,
      argv: this.shell.argv(command),
      network,
      background: true,
    });
    const job = await this.jobs.start(command, visit.launch);
    job.isBackground = true;
    job.done.then(visit.finish).catch(() => {});
    if (signal.aborted) await job.end('stopped');
    return job;
  }
}

import { clearScreenDown, moveCursor } from 'node:readline';
import { modelConfigOf } from '../../library/node-host';
import { oneLine } from '../../util/text';
import { asUsage, EXIT_STATUS, interruption } from '../exit';
import { type AgentFlags, optionsOf } from '../flags';
import { stderr, stdout } from '../terminal';
import type { Batch, TaskStatus } from './batch';
import { runLocally } from './local';
import { readReport } from './results';
import { readTasksFile } from './tasks-file';

interface QueueFlags extends AgentFlags {
  concurrency: number;
}

/**
 * Prints a line for each change of state and, on a terminal, a block below that shows what runs.
 */
class ProgressDisplay {
  readonly statuses = new Map<string, TaskStatus>();
  private liveLines = 0;

  constructor(private readonly count: number) {}

  get ended(): TaskStatus[] {
    return [...this.statuses.values()].filter(
      ({ state }) => state !== 'queued' && state !== 'running',
    );
  }

  readonly update = (status: TaskStatus): void => {
    const earlier = this.statuses.get(status.name);
    if (earlier?.state === status.state && earlier.detail === status.detail) return;
    this.statuses.set(status.name, status);
    const { isTTY, columns = 80 } = process.stderr;
    if (this.liveLines > 0) {
      moveCursor(process.stderr, 0, -this.liveLines);
      clearScreenDown(process.stderr);
    }
    const describe = ({ name, state, detail }: TaskStatus): string =>
      `${name}: ${state}${detail && `. ${detail}`}`;
    const isNews =
      (earlier?.state ?? 'queued') !== status.state && !(isTTY && status.state === 'running');
    if (isNews) stderr.line(`[${this.ended.length}/${this.count}] ${describe(status)}`);
    const running = isTTY
      ? [...this.statuses.values()].filter(({ state }) => state === 'running')
      : [];
    for (const task of running) {
      stderr.line(oneLine(describe(task), Math.max(20, columns - 10)), 'dim');
    }
    this.liveLines = running.length;
  };
}

export async function batch(
  file: string,
  {
    out,
    redis,
    concurrency,
    prove,
    ...flags
  }: QueueFlags & { out: string; redis?: string; prove?: boolean },
): Promise<number> {
  const options = optionsOf(flags);
  const tasks = (await asUsage(() => readTasksFile(file))).map((task) => {
    const checks = [...(options.checks ?? []), ...(task.checks ?? [])];
    if (prove || task.prove)
      return { ...task, prove: true, checks: checks.length > 0 ? checks : ['auto'] };
    return options.checks ? { ...task, checks } : task;
  });
  if (!redis) await asUsage(() => modelConfigOf(options));
  const display = new ProgressDisplay(tasks.length);
  const work: Batch = {
    tasks,
    out,
    startedAt: Date.now(),
    signal: interruption(),
    onStatus: display.update,
  };
  if (redis) await (await import('./redis')).runOnRedis(work, redis);
  else await runLocally(work, options, concurrency);

  const states = display.ended.map(({ state }) => state);
  const finished = states.filter((state) => state === 'finished').length;
  stdout.line(`${finished} of ${tasks.length} tasks finished. Patches and reports are in ${out}.`);
  if (work.signal.aborted) return EXIT_STATUS.stopped;
  if (states.includes('failed')) return EXIT_STATUS.failed;
  if (finished < tasks.length) return EXIT_STATUS.limit;
  const reports = await Promise.all(tasks.map(({ name }) => readReport(out, name)));
  const unpassed = reports.flatMap((report) => (report?.passed === false ? report.name : []));
  if (unpassed.length === 0) return EXIT_STATUS.finished;
  stdout.line(`The checks did not pass for: ${unpassed.join(', ')}.`);
  return EXIT_STATUS.checks;
}

export async function worker({
  redis,
  concurrency,
  lockSeconds,
  ...flags
}: QueueFlags & { redis: string; lockSeconds: number }): Promise<number> {
  const options = optionsOf(flags);
  await asUsage(() => modelConfigOf(options));
  const { work } = await import('./worker');
  await work({
    url: redis,
    options,
    concurrency,
    lockSeconds,
    signal: interruption(),
    log: (line) => stderr.line(line),
  });
  return EXIT_STATUS.finished;
}

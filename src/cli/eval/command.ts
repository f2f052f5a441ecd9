import { mkdir, realpath, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { findSandbox } from '../../exec/sandbox/probe';
import { modelConfigOf } from '../../library/node-host';
import { defaultHome } from '../../util/home';
import { asUsage, EXIT_STATUS, interruption } from '../exit';
import { type AgentFlags, optionsOf } from '../flags';
import { stderr, stdout } from '../terminal';
import { total } from './metrics';
import { evaluate, type TaskReport } from './run';
import { reportTable } from './table';
import { readTasks } from './tasks';

interface EvalFlags extends AgentFlags {
  out: string;
  maxMinutes: number;
  json?: boolean;
}

export async function runEval(
  dir: string,
  { maxMinutes, json, ...flags }: EvalFlags,
): Promise<number> {
  // The user's own rule files would make one machine's figures differ from another's.
  const options = { ...optionsOf(flags), userFolder: undefined };
  const { model } = await asUsage(() => modelConfigOf(options));
  const tasks = await asUsage(async () => readTasks(await realpath(dir).catch(() => dir)));
  await mkdir(flags.out, { recursive: true });
  const [out, signal] = [await realpath(flags.out), interruption()];
  const { problem } = await findSandbox(defaultHome());
  if (problem) {
    stderr.line(
      `The agent can run no commands, and the checks run its code unconfined: ${problem}`,
      'yellow',
    );
  }

  const reports: TaskReport[] = [];
  for (const task of tasks) {
    const report = await evaluate(task, { options, maxMinutes, out, signal }).catch((error) =>
      signal.aborted ? undefined : Promise.reject(error),
    );
    if (!report) return EXIT_STATUS.stopped;
    reports.push(report);
    stderr.line(
      `${reports.length}/${tasks.length} ${task.name}: ${report.outcome}, check ${report.checkPassed ? 'passed' : 'failed'}. ${report.message ?? ''}`,
    );
  }
  const completed = reports.filter((report) => report.completed).length;
  const summary = JSON.stringify(
    { version: 1, model, completed, total: total(reports), tasks: reports },
    null,
    2,
  );
  await writeFile(join(out, 'report.json'), `${summary}\n`);
  stdout.line(json ? summary : `Model: ${model}\n\n${reportTable(reports)}`);
  return EXIT_STATUS.finished;
}

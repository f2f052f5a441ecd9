import * as z from 'zod';
import { plainOutput } from '../exec/process/output';
import { MAX_COMMAND_SECONDS } from '../exec/run';
import { within } from '../util/async';
import { joinLines } from '../util/text';
import { describeExit, maxOutputBytes, reportJob } from './job-report';
import { defineTool, type ToolContext, type ToolOutput } from './tool';

const START_UP_MS = 700;

async function startJob(
  command: string,
  { callId: id, chat, commands, permit, signal, situation }: ToolContext,
): Promise<ToolOutput> {
  const { job, reach } = await commands.start({
    text: command,
    network: permit.network,
    signal,
    onProgress: (text) => chat.onLive.notify({ type: 'progress', id, text }),
  });
  await within(START_UP_MS, job.done);
  const isRunning = !job.result;
  if (reach && isRunning) chat.tellUserOnce(reach);
  return { text: joinLines(await reportJob(job, situation), isRunning && reach) };
}

async function runToEnd(
  command: string,
  timeout: number,
  context: ToolContext,
): Promise<ToolOutput> {
  const { callId: id, chat, commands, files, permit, signal, situation } = context;
  const { run, job, cause, changes, doubts, notices, obstacleIn } = await commands.run({
    callId: id,
    text: command,
    network: permit.network,
    seconds: Math.min(timeout, MAX_COMMAND_SECONDS),
    maxOutputBytes: maxOutputBytes(situation),
    signal,
    onTail: (tail) => chat.onLive.notify({ type: 'output', id, tail }),
    onProgress: (text) => chat.onLive.notify({ type: 'progress', id, text }),
  });
  const failed = run.exitCode !== 0;
  const obstacle = failed && obstacleIn(plainOutput(run.output));
  for (const notice of notices) chat.tellUserOnce(notice);
  const isCut = (await job.output.size()) > maxOutputBytes(situation);
  const unsaved = situation.drafting ? [] : files.changeset.workspace.unsaved();
  const hasJobs = !situation.compact;
  const text = joinLines(
    plainOutput(run.output).trimEnd(),
    describeExit({ cause, exitCode: run.exitCode }),
    isCut && hasJobs && `The whole output is in job ${job.id}.`,
    cause === 'timeout' && hasJobs && 'Run a server or a watcher with background: true.',
    unsaved.length > 0 && `It did not see the unsaved changes in ${unsaved.join(', ')}.`,
    failed && commands.shell.hint?.(command),
    ...new Set([...doubts, obstacle, ...notices]),
  );
  return { text, failed, changes, run };
}

export const executeCommand = defineTool({
  name: 'execute_command',
  description:
    'Run a shell command in the workspace root, without input. Use for tests, builds and git. timeout is in seconds (default 120, at most 600).',
  schema: z.object({
    command: z.string().min(1),
    timeout: z.number().positive().default(120),
    background: z
      .boolean()
      .default(false)
      .describe('Start it as a job: for servers, watchers and parallel runs'),
    network: z.boolean().default(false).describe('It needs the network'),
  }),
  affects: 'run',
  icon: 'terminal',
  title: ({ command }) => command,
  command: ({ command, network }) => ({ text: command, network }),
  isOffered: ({ hasShell }) => hasShell,
  omits: ({ compact, drafting }) => [
    ...(compact ? ['background'] : []),
    ...(drafting ? [] : ['network']),
  ],
  run: ({ command, timeout, background }, context) =>
    background ? startJob(command, context) : runToEnd(command, timeout, context),
});

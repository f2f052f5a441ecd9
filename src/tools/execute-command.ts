import { relative, sep } from 'node:path';
import * as z from 'zod';
import { plainOutput } from '../exec/process/output';
import { MAX_COMMAND_SECONDS } from '../exec/run';
import { inFolder } from '../exec/shell/script';
import { Problem } from '../util/errors';
import { joinLines } from '../util/text';
import { below, diskPath } from '../workspace/paths';
import { rootDir } from '../workspace/workspace';
import { describeExit, maxOutputBytes, reportJob } from './job-report';
import type { ToolOutput } from './output';
import { defineTool, type ToolContext } from './tool';

/** Returns the command's folder, relative to the first root. */
async function folderOf(
  cwd: string | undefined,
  { files, scratchpad }: Pick<ToolContext, 'files' | 'scratchpad'>,
): Promise<string> {
  if (!cwd) return '';
  if (scratchpad.pathOf(cwd))
    throw new Problem('cwd must lie in the workspace. Start the command with: cd $SCRATCH &&');
  const { workspace } = files.changeset;
  const path = files.resolveScope(cwd);
  const isDrafted = files.changeset
    .all()
    .some((change) => change.next.kind !== 'absent' && below(path, change.path));
  if (!isDrafted && (await workspace.stat(path))?.kind !== 'folder') {
    throw new Problem(
      `${cwd} is not a folder, so nothing was run. For one that a command made, use cd.`,
    );
  }
  return relative(rootDir(workspace), diskPath(workspace.roots, path) ?? '').replaceAll(sep, '/');
}

async function startJob(
  command: string,
  folder: string,
  { callId: id, chat, commands, permit, signal, situation }: ToolContext,
): Promise<ToolOutput> {
  const { job, reach } = await commands.start({
    callId: id,
    text: command,
    folder,
    network: permit.network,
    shared: permit.shared,
    signal,
    onProgress: (text) => chat.onLive.notify({ type: 'progress', id, text }),
  });

  const isRunning = !job.result;
  if (reach && isRunning) chat.tellUserOnce(reach);
  return { text: joinLines(await reportJob(job, situation), isRunning && reach) };
}

async function runToEnd(
  command: string,
  folder: string,
  timeout: number,
  context: ToolContext,
): Promise<ToolOutput> {
  const { callId: id, chat, commands, files, permit, signal, situation } = context;
  const { run, job, cause, changes, doubts, notices, checks, obstacleIn } = await commands.run({
    callId: id,
    onlyLooks: permit.onlyLooks,
    text: command,
    folder,
    network: permit.network,
    shared: permit.shared,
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
  return { text, failed, changes, run, checks: checks[0] && checks };
}

export const executeCommand = defineTool({
  name: 'execute_command',
  description:
    'Run a shell command, without input, in cwd (default: the root). Use for tests, builds and git. Keep throwaway files in $SCRATCH, which file tools reach too. timeout is in seconds (default 120, at most 600).',
  schema: z.object({
    command: z.string().min(1),
    cwd: z.string().optional(),
    timeout: z.number().positive().default(120),
    background: z
      .boolean()
      .default(false)
      .describe('Start it as a job: for servers, watchers and parallel runs'),
    network: z.boolean().default(false).describe('It needs the network'),
    shared: z
      .boolean()
      .default(false)
      .describe('It needs the hidden files that tests get, such as .env'),
  }),
  affects: 'run',
  icon: 'terminal',
  title: ({ command, cwd = '' }) => inFolder(cwd === '.' ? '' : cwd, command),
  command: async ({ command, cwd, network, shared }, context) => ({
    text: command,
    network,
    shared,
    folder: await folderOf(cwd, context),
  }),
  isOffered: ({ hasShell }) => hasShell,
  omits: ({ compact, drafting, hasShared }) => [
    ...(drafting && hasShared ? [] : ['shared']),
    ...(compact ? ['background'] : []),
    ...(drafting ? [] : ['network']),
  ],
  async run({ command, cwd, timeout, background }, context) {
    const folder = await folderOf(cwd, context);
    return background
      ? startJob(command, folder, context)
      : runToEnd(command, folder, timeout, context);
  },
});

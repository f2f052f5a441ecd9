import * as z from 'zod';
import type { Ending } from '../shell/job';
import { plainOutput } from '../shell/output';
import { joinLines } from '../util/text';
import { defineTool, maxResultChars } from './tool';

const MAX_TIMEOUT_SECONDS = 600;
const MAX_OUTPUT_BYTES = 12_000;

function describeEnding(ending: Ending, exitCode: number | null, seconds: number): string {
  if (ending === 'timeout') return `Timed out after ${seconds} s; it was ended and no longer runs.`;
  if (ending === 'stopped') return 'Stopped by the user.';
  if (ending === 'flooded') return 'Ended after printing 1 GB.';
  return exitCode === null ? 'Ended by a signal.' : `Exit code: ${exitCode}`;
}

export const executeCommand = defineTool({
  name: 'execute_command',
  description:
    'Run a shell command in the workspace root, without input. Use for tests, builds and git. timeout is in seconds (default 120, at most 600).',
  schema: z.object({
    command: z.string().min(1),
    timeout: z.number().positive().default(120),
  }),
  affects: 'run',
  icon: 'terminal',
  title: ({ command }) => command,
  command: ({ command }) => ({ text: command, network: false }),
  isOffered: ({ hasShell }) => hasShell,
  async run({ command, timeout }, context) {
    const { callId: id, chat, commands, permit, signal, situation } = context;
    const timeoutSeconds = Math.min(timeout, MAX_TIMEOUT_SECONDS);
    const {
      run,
      ending,
      changes,
      notes = [],
    } = await commands.run({
      command,
      network: permit.network,
      timeoutSeconds,
      maxOutputBytes: Math.min(MAX_OUTPUT_BYTES, maxResultChars(situation) - 600),
      signal,
      onTail: (tail) => chat.onLive.notify({ type: 'output', id, tail }),
    });
    const failed = run.exitCode !== 0;
    const text = joinLines(
      plainOutput(run.output).trimEnd(),
      describeEnding(ending, run.exitCode, timeoutSeconds),
      failed && commands.shell.hint?.(command),
      ...notes,
    );
    return { text, failed, changes, run };
  },
});

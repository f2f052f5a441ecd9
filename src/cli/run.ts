import { access, constants } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { Session } from '../agent/session';
import { submit } from '../agent/slash';
import { ChatStore } from '../chat/store';
import { nodeHost } from '../library/node-host';
import { exportDraft, reviewDraft } from './draft';
import { asUsage, EXIT_STATUS, onInterrupt, UsageError } from './exit';
import { type AgentFlags, optionsOf } from './flags';
import { printChat, printJson } from './printer';
import { hasTerminal, Prompter } from './prompter';

export interface RunFlags extends AgentFlags {
  json?: boolean;
  draft?: boolean;
  patch?: string;
}

export async function run(task: string, flags: RunFlags): Promise<number> {
  const stop = (): void => void session.stop();
  const prompter = hasTerminal && !flags.yolo ? new Prompter(stop) : undefined;
  const review = flags.draft || flags.patch ? 'draft' : 'step';
  if (flags.draft && !flags.patch && !flags.yolo && !prompter) {
    throw new UsageError(
      'Nobody is there to review the draft. Add --patch FILE, or --yolo to apply it.',
    );
  }
  if (flags.patch) await asUsage(() => access(dirname(resolve(flags.patch ?? '')), constants.W_OK));
  const host = await asUsage(() => nodeHost({ ...optionsOf(flags), review, reviewer: prompter }));
  const session = new Session(host, new ChatStore(host.home, host.workspace.roots).open());
  if (flags.json) printJson(session.chat);
  else printChat(session.chat, { printsDiffs: !prompter });
  onInterrupt(stop);
  try {
    const outcome = (await submit(session, task))?.outcome ?? 'finished';
    if (flags.patch) await exportDraft(session, flags.patch);
    else if (outcome !== 'stopped' && !(await reviewDraft(session))) return EXIT_STATUS.failed;
    return EXIT_STATUS[outcome];
  } finally {
    await Promise.all([session.close(), host.servers.close()]);
    prompter?.close();
  }
}

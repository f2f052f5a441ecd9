import { Session } from '../agent/session';
import { ChatStore } from '../chat/store';
import { nodeHost } from '../library/node-host';
import { asUsage, EXIT_STATUS, onInterrupt } from './exit';
import { type AgentFlags, optionsOf } from './flags';
import { printChat, printJson } from './printer';
import { hasTerminal, Prompter } from './prompter';

export interface RunFlags extends AgentFlags {
  json?: boolean;
}

export async function run(task: string, flags: RunFlags): Promise<number> {
  const stop = (): void => void session.stop();
  const prompter = hasTerminal && !flags.yolo ? new Prompter(stop) : undefined;
  const host = await asUsage(() => nodeHost({ ...optionsOf(flags), reviewer: prompter }));
  const session = new Session(host, new ChatStore(host.home, host.workspace.roots).open());
  if (flags.json) printJson(session.chat);
  else printChat(session.chat, { printsDiffs: !prompter });
  onInterrupt(stop);
  try {
    const { outcome } = await session.send({ text: task, attachments: [] });
    return EXIT_STATUS[outcome];
  } finally {
    await session.stop();
    prompter?.close();
  }
}

import { titleOf } from '../chat/store';
import type { Session } from '../session/session';
import { submit } from '../session/slash';
import { messageOf } from '../util/errors';
import { reviewDraft } from './draft';
import { EXIT_STATUS, interruption, UsageError } from './exit';
import { type AgentFlags, optionsOf } from './flags';
import { printChat } from './printer';
import { hasTerminal, Prompter } from './prompter';
import { withSession } from './session';
import { stderr, stdout } from './terminal';

interface ChatFlags extends AgentFlags {
  draft?: boolean;
  resume?: string | boolean;
}

async function greet({ chat, host }: Session): Promise<void> {
  const { name } = await host.model();
  stderr.line(`Redline, with ${name}. Ctrl+C stops a turn, and Ctrl+D leaves.`, 'dim');
  if (chat.events.length === 0) return;
  stderr.line(`Resuming: ${titleOf(chat.events)}`, 'bold');
  stdout.line(chat.events.findLast((event) => event.type === 'reply')?.text ?? '');
}

export async function chat(flags: ChatFlags): Promise<number> {
  if (!hasTerminal) {
    throw new UsageError('A chat needs a terminal. In a script, use: redline run "<task>"');
  }
  const leaving = interruption();
  let turn = new AbortController();
  const prompter = new Prompter(() => turn.abort());

  return withSession(
    { ...optionsOf(flags), reviewMode: flags.draft ? 'draft' : 'step', approver: prompter },
    async (session) => {
      const interruptible = async (work: () => Promise<unknown>): Promise<void> => {
        turn = new AbortController();
        turn.signal.addEventListener('abort', () => session.stop());
        try {
          const ending = await work();
          const printed = ending && session.chat.ledger.turn.files.length > 0;
          const known = printed ? session.chat.ledger.turn.verdict : undefined;
          if (!turn.signal.aborted) await reviewDraft(session, turn.signal, known);
        } catch (error) {
          stderr.line(messageOf(error), 'red');
        }
      };
      leaving.addEventListener('abort', () => turn.abort());
      printChat(session.chat, { printsDiffs: Boolean(flags.yolo) });
      await greet(session);
      await interruptible(() => session.refresh());

      while (!prompter.isClosed && !leaving.aborted) {
        turn = new AbortController();
        const text = await prompter.ask('\n> ', turn.signal);
        if (text) await interruptible(() => submit(session, text));
      }
      if (session.chat.events.length > 0) {
        stderr.line(`\nTo go on later: redline --resume ${session.chat.id}`, 'dim');
      }
      return EXIT_STATUS.finished;
    },
  ).finally(() => prompter.close());
}

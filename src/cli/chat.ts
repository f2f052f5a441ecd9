import { ChatStore, titleOf } from '../chat/store';
import { planFile } from '../session/plan-file';
import type { Session } from '../session/session';
import { slashCommands, submit } from '../session/slash';
import { messageOf, Problem } from '../util/errors';
import { traced } from '../util/trace';
import { CHAT_COMMANDS, nameOf, type TerminalChat } from './chat-commands';
import { attachmentsIn, completeMention } from './chat-mentions';
import { reviewDraft } from './draft';
import { EXIT_STATUS, interruption, UsageError } from './exit';
import { type AgentFlags, optionsOf } from './flags';
import { Keyboard } from './keyboard';
import { printChat } from './printer';
import { hasTerminal, Prompter } from './prompter';
import { tellOfProtection, withSession } from './session';
import { stderr, stdout } from './terminal';

interface ChatFlags extends AgentFlags {
  draft?: boolean;
  resume?: string | boolean;
}

const RECALLED_CHATS = 10;

async function greet({ chat, host }: Pick<Session, 'chat' | 'host'>): Promise<void> {
  const { name } = await host.model();
  stderr.line(`Redline, with ${name}. /help lists commands and keys, and Ctrl+D leaves.`, 'dim');
  tellOfProtection();
  if (chat.events.length === 0) return;
  stderr.line(`Resuming: ${titleOf(chat.events)}`, 'bold');
  stdout.line(chat.events.findLast((event) => event.type === 'reply')?.text ?? '');
}

/** What the user has sent in the latest chats, oldest first. */
async function earlierMessages({ host }: Pick<Session, 'host'>): Promise<string[]> {
  const store = new ChatStore(host.home, host.workspace.roots);
  const messages: string[] = [];
  for (const { id } of (await store.list()).slice(0, RECALLED_CHATS).reverse()) {
    for (const event of (await store.load(id)).events)
      if (event.type === 'user') messages.push(event.text);
  }
  return messages;
}

async function commandNames({ host }: Pick<Session, 'host'>): Promise<string[]> {
  return [
    ...CHAT_COMMANDS.map(nameOf),
    ...(await slashCommands(host)).map(({ name }) => `/${name}`),
  ];
}

async function complete(line: string, session: Pick<Session, 'host'>): Promise<[string[], string]> {
  const word = /@"[^"]*"?$|(?<![^\s␤])[^\s␤]*$/.exec(line)?.[0] ?? '';
  if (word.startsWith('@'))
    return [await completeMention(word.slice(1).replaceAll('"', ''), session), word];
  const names = word === line && line.startsWith('/') ? await commandNames(session) : [];
  return [names.filter((name) => name.startsWith(word)), word];
}

async function act(text: string, terminal: TerminalChat): Promise<unknown> {
  const { session } = terminal;
  if (/^!\s*\S/.test(text)) return session.runOwn(text.slice(1).trim());
  const [, name, argument = ''] = /^(\/[\w-]+)(?:\s+([\s\S]*))?$/.exec(text) ?? [];
  const command = CHAT_COMMANDS.find((candidate) => nameOf(candidate) === name);
  if (command) return command.run(terminal, argument);
  if (name && !argument && !(await commandNames(session)).includes(name)) {
    throw new Problem(`There is no command ${name}. /help lists them.`);
  }
  return submit(session, text, await attachmentsIn(text, session, terminal.signal));
}

export async function chat(flags: ChatFlags): Promise<number> {
  if (!hasTerminal) {
    throw new UsageError('A chat needs a terminal. In a script, use: redline run "<task>"');
  }
  const leaving = interruption();
  let turn = new AbortController();
  let current: Session | undefined;
  let next: string | boolean | undefined = flags.resume ?? false;
  const keyboard = new Keyboard({
    onInterrupt: () => turn.abort(),
    complete: async (line) => (current ? complete(line, current) : [[], line]),
  });
  const prompter = new Prompter(keyboard);
  leaving.addEventListener('abort', () => turn.abort());

  const converse = async (session: Session): Promise<void> => {
    const queued: string[] = [];
    const interruptible = async (work: (signal: AbortSignal) => unknown): Promise<void> => {
      turn = new AbortController();
      const { signal } = turn;
      signal.addEventListener('abort', () => session.stop());
      const lastEnd = session.chat.events.findLast(({ type }) => type === 'end');
      try {
        await work(signal);
        const end = session.chat.events.findLast((event) => event.type === 'end');
        const hasEnded = lastEnd !== end;
        if (hasEnded && end?.offersPlan)
          stderr.line(
            `Edit the plan in ${await planFile(session.chat)}, and start it with /build.`,
            'dim',
          );
        const known =
          hasEnded && session.chat.ledger.turn.files.length > 0
            ? session.chat.ledger.turn.verdict
            : undefined;
        await keyboard.settled();
        // What the user has typed meanwhile is about the draft as it is.
        if (!signal.aborted && next === undefined && queued.length === 0)
          await reviewDraft(session, signal, known);
      } catch (error) {
        stderr.line(messageOf(error), 'red');
      }
    };
    keyboard.onAside = async (text) => {
      const steers = (): boolean => session.isInTurn && !/^[/!]/.test(text);
      const attachments = steers() && text.includes('@') ? await attachmentsIn(text, session) : [];
      if (!steers()) return void queued.push(text);
      stderr.line('The agent gets that at its next step.', 'dim');
      await session.send({ text, attachments }).catch(traced('Steering'));
    };
    if (!current)
      earlierMessages(session).then(
        (messages) => keyboard.remember(messages),
        traced('Recalling messages'),
      );
    [current, next] = [session, undefined];
    if (!flags.draft) session.host.settings().reviewMode = session.chat.ledger.reviewMode ?? 'step';
    printChat(session.chat, { printsDiffs: Boolean(flags.yolo) });
    await greet(session);
    await interruptible(() => session.refresh());

    const switchTo: TerminalChat['switchTo'] = (other) => {
      next = other;
    };
    while (!keyboard.isClosed && !leaving.aborted && next === undefined) {
      turn = new AbortController();
      await keyboard.settled();
      if (queued.length === 0) stderr.line('');
      const text =
        queued.shift() ?? (await keyboard.read('> ', { isMessage: true, signal: turn.signal }));
      if (text) await interruptible((signal) => act(text, { session, prompter, signal, switchTo }));
    }
    if (session.chat.events.length > 0)
      stderr.line(`To go on later: redline --resume ${session.chat.id}`, 'dim');
  };

  try {
    const reviewMode = flags.draft ? 'draft' : 'step';
    while (next !== undefined) {
      await withSession(
        {
          ...optionsOf(flags),
          resume: next,
          reviewMode,
          reviewsDrafts: !flags.yolo,
          approver: prompter,
        },
        converse,
      );
    }
    return EXIT_STATUS.finished;
  } finally {
    keyboard.close();
  }
}

import { ChatStore } from '../chat/store';
import { protectionOn } from '../exec/sandbox/protection';
import { type NodeOptions, nodeHost } from '../library/node-host';
import { Session } from '../session/session';
import { asUsage, UsageError } from './exit';
import { modeNamed } from './flags';
import { stderr } from './terminal';

async function chatId(
  store: ChatStore,
  resume: string | boolean | undefined,
): Promise<string | undefined> {
  if (!resume) return undefined;
  if (resume !== true && store.has(resume)) return resume;
  const chats = await store.list();
  if (resume === true && chats[0]) return chats[0].id;
  const choices = chats.slice(0, 20).map(({ id, title }) => `  ${id}  ${title}`);
  throw new UsageError(
    choices.length > 0
      ? `There is no chat ${resume}. These can be resumed:\n${choices.join('\n')}`
      : 'This workspace has no chat to resume.',
  );
}

export function tellOfProtection(): void {
  const protection = protectionOn();
  if (protection) stderr.line(protection, 'yellow');
}

export function setMode({ host, chat }: Pick<Session, 'chat' | 'host'>, name: string): void {
  const mode = modeNamed(name);
  // The mode from a flag is logged too, since the chat may return to it.
  if (mode === 'read-only') chat.emit({ type: 'mode', mode: host.settings().mode });
  host.settings().mode = mode;
  chat.emit({ type: 'mode', mode });
}

/** A chat goes on in the mode that was chosen for it, unless a flag names another. */
export function restoreMode(
  { host, chat }: Pick<Session, 'chat' | 'host'>,
  { mode }: NodeOptions,
): void {
  host.settings().mode = mode ?? chat.ledger.modes.at(-1) ?? host.settings().mode;
}

/** Runs `work` in a session, and leaves no command or server running after it. */
export async function withSession<T>(
  options: NodeOptions & { resume?: string | boolean },
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const host = await asUsage(() => nodeHost(options));
  const store = new ChatStore(host.home, host.workspace.roots);
  const session = new Session(host, store.open(await chatId(store, options.resume)));
  restoreMode(session, options);
  try {
    return await work(session);
  } finally {
    await Promise.all([session.close(), host.servers?.close()]);
  }
}

/** Works like `withSession`, with a session for each of several models. */
export function withSessions<T>(
  options: NodeOptions,
  [model, ...others]: (string | undefined)[],
  work: (sessions: Session[]) => Promise<T>,
): Promise<T> {
  return withSession({ ...options, model }, (first) =>
    others.length > 0
      ? withSessions(options, others, (rest) => work([first, ...rest]))
      : work([first]),
  );
}

import { readFile, writeFile } from 'node:fs/promises';
import { diffText } from '../changes/diff-text';
import { auditText } from '../chat/audit';
import { activeEvents } from '../chat/chat';
import { chatMarkdown } from '../chat/markdown';
import { ruleStatusText } from '../chat/rule-status';
import { ChatStore } from '../chat/store';
import { NoChecks } from '../checks/checker';
import { Mode } from '../policy/policy';
import { carryOut } from '../session/plan';
import { planFile } from '../session/plan-file';
import { showRewind } from '../session/rewind-plan';

import type { Session } from '../session/session';
import { slashCommands } from '../session/slash';
import { decode } from '../text/encoding';
import { hasCode, Problem } from '../util/errors';
import { inLine, oneLine } from '../util/text';
import type { Prompter } from './prompter';
import { setMode } from './session';
import { stderr } from './terminal';
import { printVerdict } from './verdict';

export interface TerminalChat {
  session: Session;
  prompter: Prompter;
  signal: AbortSignal;
  /** Ends this chat, and goes on with another: a new one, the last, or the one named. */
  switchTo(chat: string | boolean): void;
}

interface ChatCommand {
  usage: string;
  description: string;
  run(terminal: TerminalChat, argument: string): unknown;
}

const KEYS = [
  'Enter sends. Alt+Enter, or \\ before Enter, breaks the line. Up recalls, and Tab completes.',
  '@path attaches a file or a folder, @path:10-20 some lines, and @diff your uncommitted changes.',
  '!command runs a command on your real files, and the agent sees what it prints.',
  'Type during a turn to steer it. Ctrl+C stops a turn, and Ctrl+D leaves.',
];

async function help({ session }: TerminalChat): Promise<void> {
  const shared = (await slashCommands(session.host)).map(({ name, description }) => ({
    usage: `/${name}`,
    description,
  }));
  for (const { usage, description } of [...CHAT_COMMANDS, ...shared])
    stderr.line(`${usage.padEnd(16)} ${description}`);
  for (const line of KEYS) stderr.line(line, 'dim');
}

async function history({ session: { host } }: TerminalChat): Promise<void> {
  const chats = await new ChatStore(host.home, host.workspace.roots).list();
  for (const { id, title } of chats.slice(0, 20)) stderr.line(`${id}  ${title}`);
  if (chats.length === 0) stderr.line('This workspace has no chat yet.');
}

async function rewindTo({ session, prompter, signal }: TerminalChat, count: string): Promise<void> {
  const messages = activeEvents(session.chat.events).filter((event) => event.type === 'user');
  const message = /^([1-9]\d*)?$/.test(count) ? messages.at(-Number(count || 1)) : undefined;
  if (!message)
    throw new Problem(
      `This chat has ${messages.length} of your messages. Give how many to take back.`,
    );
  const changes = await session.rewinds.preview(message.seq);
  const shown = await showRewind(session.host, changes);
  for (const file of shown.files) stderr.diff(diffText(file));
  const contested = shown.contested.map(
    (path) => `This also replaces later changes to ${inLine(path)}.`,
  );
  for (const warning of [...(await session.rewinds.warnings(message.seq)), ...contested])
    stderr.line(warning, 'yellow');
  stderr.line(`Before: ${oneLine(message.text, 100)}`, 'bold');
  if ((await prompter.choose('Rewind the files and the chat? [y]es, [n]o: ', 'yn', signal)) !== 'y')
    return;
  await session.rewinds.to(message.seq, 'both', changes);
  stderr.line('Rewound. /undo brings it back.', 'dim');
}

async function undo({ session }: TerminalChat): Promise<void> {
  const last = session.chat.events.findLast(({ type }) => type === 'rewind' || type === 'undo');
  if (last?.type !== 'rewind') throw new Problem('There is no rewind or rejected draft to undo.');
  await session.rewinds.undo(last.seq);
  stderr.line('Undone.', 'dim');
}

async function exportTo({ session }: TerminalChat, file: string): Promise<void> {
  if (!file) throw new Problem('Name a file: /export chat.md');
  await writeFile(file, chatMarkdown(session.chat.events), { flag: 'wx' }).catch((error) => {
    throw hasCode(error, 'EEXIST') ? new Problem(`${file} exists. Name a new file.`) : error;
  });
  stderr.line(`Wrote ${file}.`, 'dim');
}

async function build({ session }: TerminalChat): Promise<void> {
  await carryOut(session, decode(await readFile(await planFile(session.chat)))?.text ?? '');
}

function mode({ session }: TerminalChat, name: string): void {
  if (name) setMode(session, name);
  stderr.line(`The mode is ${session.host.settings().mode}.`, 'dim');
}

async function check({ session }: TerminalChat): Promise<void> {
  await session.checkNow().catch((error) => {
    throw error instanceof NoChecks
      ? new Problem('No check is named. Start Redline with --check auto, or with --check COMMAND.')
      : error;
  });
  printVerdict(session.evidence.verdict);
}

const reviewBy =
  (kind: 'draft' | 'step') =>
  ({ session: { host, chat, draft } }: TerminalChat): void => {
    host.settings().reviewMode = kind;
    chat.emit({ type: 'review-mode', mode: kind });
    stderr.line(
      kind === 'step' && draft.exists
        ? 'Step review starts once this draft is decided.'
        : `This is now ${kind} review.`,
      'dim',
    );
  };

/** These commands do what the editor has buttons and menus for. */
export const CHAT_COMMANDS: ChatCommand[] = [
  { usage: '/help', description: 'Show this', run: help },
  { usage: '/new', description: 'Start a new chat', run: ({ switchTo }) => switchTo(false) },
  { usage: '/history', description: "List this workspace's chats", run: history },
  {
    usage: '/resume ID',
    description: 'Go on with one of those',
    run({ session: { host }, switchTo }, id) {
      if (!id || !new ChatStore(host.home, host.workspace.roots).has(id))
        throw new Problem('Give one of the ids that /history lists.');
      switchTo(id);
    },
  },
  {
    usage: '/continue',
    description: 'Go on after a pause or a fault',
    run: ({ session }) => session.resume(),
  },
  {
    usage: '/rewind [N]',
    description: 'Take back your last message, or the last N, and their edits',
    run: rewindTo,
  },
  { usage: '/build', description: 'Carry out the plan, as you have edited it', run: build },
  { usage: '/undo', description: 'Undo a rewind, or the rejection of a draft', run: undo },
  {
    usage: '/check',
    description: 'Run the checks now',
    run: check,
  },
  {
    usage: '/draft',
    description: 'Work on a draft, and review it once at the end',
    run: reviewBy('draft'),
  },
  { usage: '/step', description: 'Review each edit as it comes', run: reviewBy('step') },
  { usage: '/mode [MODE]', description: Mode.options.join(', '), run: mode },
  {
    usage: '/rules',
    description: 'Show which rule files are loaded, and why the others are not',
    run: ({ session }) =>
      stderr.line(
        session.chat.ledger.ruleStatuses.map(ruleStatusText).join('\n') ||
          'None so far. They are read with each message.',
      ),
  },
  { usage: '/export FILE', description: 'Write this chat as Markdown', run: exportTo },
  {
    usage: '/audit',
    description: 'Show every call and decision',
    run: ({ session }) => stderr.line(auditText(session.chat.events)),
  },
  { usage: '/exit', description: 'Leave', run: ({ prompter }) => prompter.keyboard.close() },
];

export function nameOf({ usage }: ChatCommand): string {
  return usage.split(' ')[0] ?? '';
}

import { access, constants } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { judgedFiles } from '../chat/turn-summary';
import type { Verdict } from '../checks/verdict';
import { submit } from '../session/slash';
import { decode } from '../text/encoding';
import { exportDraft, reviewDraft } from './draft';
import { asUsage, EXIT_STATUS, interruption, UsageError } from './exit';
import { type AgentFlags, optionsOf } from './flags';
import { Keyboard } from './keyboard';
import { printChat, printJson } from './printer';
import { hasTerminal, Prompter } from './prompter';
import { withSession } from './session';
import { stderr } from './terminal';

export interface RunFlags extends AgentFlags {
  json?: boolean;
  draft?: boolean;
  patch?: string;
}

async function readTask(argument: string | undefined): Promise<string> {
  const isPiped = argument === '-' || (argument === undefined && !process.stdin.isTTY);
  const task = (isPiped ? decode(await buffer(process.stdin))?.text : argument)?.trim();
  if (!task) throw new UsageError('Give the task as an argument, or as text on standard input.');
  return task;
}

export async function run(argument: string | undefined, flags: RunFlags): Promise<number> {
  const { draft, patch, yolo, json } = flags;
  const task = await readTask(argument);
  if (draft && !patch && !yolo && !hasTerminal) {
    throw new UsageError(
      'Nobody is there to review the draft. Add --patch FILE, or --yolo to apply it.',
    );
  }
  if (patch) await asUsage(() => access(dirname(resolve(patch)), constants.W_OK));
  const signal = interruption();
  const approver =
    hasTerminal && !yolo
      ? new Prompter(new Keyboard({ onInterrupt: () => process.emit('SIGINT') }))
      : undefined;

  return withSession(
    {
      ...optionsOf(flags),
      reviewMode: draft || patch ? 'draft' : 'step',
      reviewsDrafts: Boolean(patch || !yolo),
      approver,
    },
    async (session) => {
      if (json) printJson(session.chat);
      else printChat(session.chat, { printsDiffs: !approver });
      if (signal.aborted) return EXIT_STATUS.stopped;
      signal.addEventListener('abort', () => session.stop());
      const outcome = (await submit(session, task))?.outcome ?? 'finished';
      const { turn } = session.chat.ledger;
      let verdict: Verdict | undefined = turn.verdict;
      if (patch) verdict = await exportDraft(session, patch);
      else if (!signal.aborted) verdict = await reviewDraft(session, signal, verdict);
      if (!verdict) return EXIT_STATUS.failed;
      if (signal.aborted || outcome !== 'finished') {
        return EXIT_STATUS[signal.aborted ? 'stopped' : outcome];
      }
      if (!(await session.host.checks?.())?.areWanted) return EXIT_STATUS.finished;
      if (judgedFiles(turn).length === 0) {
        stderr.line('Nothing changed, so the checks did not run.', 'yellow');
        return EXIT_STATUS.finished;
      }
      return EXIT_STATUS[verdict.status === 'passed' ? 'finished' : 'checks'];
    },
  ).finally(() => approver?.keyboard.close());
}

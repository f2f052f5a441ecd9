import { installsAmong } from '../draft/installs';
import { realFiles } from '../exec/real';
import { MAX_COMMAND_SECONDS, MAX_OUTPUT_BYTES } from '../exec/run';
import { Boundary } from '../policy/boundary';
import { describeExit } from '../tools/job-report';
import type { Commands } from '../tools/tool';
import { Problem } from '../util/errors';
import { newId } from '../util/hash';
import { clipMiddle } from '../util/text';
import { rootDir } from '../workspace/workspace';
import { commandsIn } from './commands';
import type { Session } from './session';

const MAX_NOTE_CHARS = 4000;

export interface DraftOutcome {
  /** False if nothing could be written, and the draft is still there. */
  settled: boolean;
  /** Installs that ran on the draft, and that the real files still need. */
  installs: string[];
}

/** A command that the user asked for, shown and logged like one of the agent's. */
async function runForUser(
  { chat }: Session,
  command: string,
  commands: Commands,
  signal: AbortSignal,
): Promise<void> {
  const id = newId();
  chat.emit({
    type: 'call',
    id,
    tool: 'execute_command',
    title: command,
    icon: 'beaker',
    affects: 'run',
  });
  chat.emit({ type: 'decision', id, allowed: true, by: 'user', rule: 'requested' });
  const { run, cause } = await commands.run({
    text: command,
    network: false,
    seconds: MAX_COMMAND_SECONDS,
    maxOutputBytes: MAX_OUTPUT_BYTES,
    signal,
    onTail: (tail) => chat.onLive.notify({ type: 'output', id, tail }),
  });
  chat.emit({ type: 'ran', id, run });
  chat.emit({
    type: 'result',
    id,
    status: run.exitCode === 0 ? 'ok' : 'failed',
    text: describeExit({ cause, exitCode: run.exitCode }),
  });
}

/** Reruns the agent's last check on just the chosen hunks. What it changes is thrown away. */
export function testSelection(session: Session): Promise<void> {
  const { draft, host, places, jobs } = session;
  return session.occupy(async (signal) => {
    await draft.refresh();
    const command = draft.evidence.at(-1)?.run.command;
    if (!command || !draft.review) {
      throw new Problem('No check has run yet. Ask the agent to test the draft.');
    }
    if (!host.settings().trusted) {
      throw new Problem('Commands do not run in an untrusted workspace.');
    }
    const place = await places.get('draft', await Boundary.load(host.workspace, true));
    const commands = commandsIn(
      async () => place,
      () => draft.selectedContent(),
      jobs,
    );
    await runForUser(session, command, commands, signal);
    await draft.refresh();
  });
}

/** Writes the hunks that are not rejected, as one checkpointed step, and ends the draft. */
export function settleDraft(
  session: Session,
  reason?: string,
  by: 'user' | 'yolo' = 'user',
): Promise<DraftOutcome> {
  const { chat, draft, edits } = session;
  const { review } = draft;
  return session.occupy(async () => {
    await draft.load();
    if (!review || !draft.exists) throw new Problem('There is no draft to review.');
    const id = newId();
    const installs = installsAmong(chat.ledger.runs);
    const allowed = review.selection().length > 0;
    const title = allowed ? 'Apply the draft' : 'Discard the draft';
    chat.emit({
      type: 'call',
      id,
      tool: 'draft',
      title,
      icon: 'git-pull-request',
      affects: 'change',
    });
    chat.emit({
      type: 'proposal',
      id,
      files: review.files.map((file) => file.view(0)),
      warnings: [],
      drafted: false,
    });
    chat.emit({ type: 'decision', id, allowed, by, rule: 'review', reason });

    const { outcome, report } = await edits.settle(id, review, reason);
    const settled = outcome !== 'unwritten';
    chat.emit({ type: 'result', id, status: settled ? 'ok' : 'failed', text: report });
    if (!settled) {
      review.reopen();
      await draft.refresh();
      return { settled, installs: [] };
    }
    chat.tellModel(
      `The user reviewed the draft, which is now empty.\n${clipMiddle(report, MAX_NOTE_CHARS)}`,
    );
    await session.dropDraft();
    return { settled, installs: allowed ? installs : [] };
  });
}

export function installForReal(session: Session, commands: string[]): Promise<void> {
  const real = commandsIn(
    async () => realFiles(rootDir(session.host.workspace)),
    undefined,
    session.jobs,
  );
  return session.occupy(async (signal) => {
    for (const command of commands) await runForUser(session, command, real, signal);
  });
}

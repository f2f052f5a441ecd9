import { installsAmong } from '../draft/installs';
import { Boundary } from '../policy/boundary';
import { detectShell } from '../shell/shell';
import { realFiles, type Site } from '../shell/site';
import { Commands, MAX_COMMAND_SECONDS, MAX_OUTPUT_BYTES } from '../tools/commands';
import { describeEnding } from '../tools/job-report';
import { Problem } from '../util/errors';
import { newId } from '../util/hash';
import { clipMiddle } from '../util/text';
import { rootDir } from '../workspace/workspace';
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
  { chat, jobs }: Session,
  command: string,
  site: Site,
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
  const { run, ending } = await new Commands(detectShell(), jobs, async () => site).run({
    command,
    network: false,
    timeoutSeconds: MAX_COMMAND_SECONDS,
    maxOutputBytes: MAX_OUTPUT_BYTES,
    signal,
    onTail: (tail) => chat.onLive.notify({ type: 'output', id, tail }),
  });
  chat.emit({ type: 'ran', id, run });
  chat.emit({
    type: 'result',
    id,
    status: run.exitCode === 0 ? 'ok' : 'failed',
    text: describeEnding({ ending, exitCode: run.exitCode }),
  });
}

/** Reruns the agent's last check on just the chosen hunks. What it changes is thrown away. */
export function testSelection(session: Session): Promise<void> {
  const { draft, host, sites } = session;
  return session.occupy(async (signal) => {
    await draft.refresh();
    const command = draft.evidence.at(-1)?.run.command;
    if (!command || !draft.review) {
      throw new Problem('No check has run yet. Ask the agent to test the draft.');
    }
    if (!host.settings().trusted) {
      throw new Problem('Commands do not run in an untrusted workspace.');
    }
    const site = await sites.onDraft({
      boundary: await Boundary.load(host.workspace, true),
      content: () => draft.selectedContent(),
      freshened: new Map(draft.review.files.map(({ path, change }) => [path, change.base])),
    });
    await runForUser(session, command, site, signal);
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
    chat.emit({
      type: 'note',
      text: `The user reviewed the draft, which is now empty.\n${clipMiddle(report, MAX_NOTE_CHARS)}`,
    });
    await session.dropDraft();
    return { settled, installs: allowed ? installs : [] };
  });
}

export function installForReal(session: Session, commands: string[]): Promise<void> {
  const site = realFiles(rootDir(session.host.workspace));
  return session.occupy(async (signal) => {
    for (const command of commands) await runForUser(session, command, site, signal);
  });
}

import { currentState } from '../changes/changeset';
import { rebase } from '../changes/rebase';
import { MAX_COMMAND_SECONDS } from '../exec/run';
import { Boundary } from '../policy/boundary';
import { Problem } from '../util/errors';
import { newId } from '../util/hash';
import { clipMiddle } from '../util/text';
import { sameState } from '../workspace/workspace';
import { installsAmong } from './installs';
import { runRequested } from './requested';
import type { Session } from './session';

const MAX_NOTE_CHARS = 4000;

export interface DraftOutcome {
  /** False if nothing could be written, and the draft is still there. */
  settled: boolean;
  /** Installs that ran on the draft, and that the real files still need. */
  installs: string[];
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
    if (!draft.isReviewCurrent) {
      review.reopen();
      await session.refresh();
      throw new Problem(
        'Nothing was written: the draft has changed in another window. Review it again.',
      );
    }
    const id = `${draft.state}.${newId()}`;
    const installs = await installsAmong(chat.ledger.runs);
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
      await session.refresh();
      return { settled, installs: [] };
    }
    // The reason ends the report, and is not to be cut.
    const room = MAX_NOTE_CHARS + 2 * (reason?.length ?? 0);
    chat.tellModel(`The user reviewed the draft, which is now empty.\n${clipMiddle(report, room)}`);
    if (!allowed) {
      await session.jobs.stopAll();
      chat.emit({ type: 'rewind', label: 'Rejected the draft', draft: await draft.setAside() });
    }
    await session.dropDraft();
    await session.evidence.refresh();
    return { settled, installs: allowed ? installs : [] };
  });
}

/** A crash between the write and the end of the draft would propose the same changes again. */
export async function dropIfWritten(session: Session): Promise<void> {
  const { chat, draft, edits, host } = session;
  await draft.load();
  if (!draft.exists) return;
  const last = chat.events.findLast((event) => event.type === 'checkpoint');
  if (!last?.id.startsWith(`${draft.state}.`)) return;
  const release = chat.hold();
  try {
    for (const change of await edits.checkpoints.load(last.files)) {
      const current = await currentState(host.workspace, change.path);
      const { next } = rebase(change, current, host.workspace.encoding(change.path));
      if (!sameState(current, next)) return;
    }
    await session.dropDraft();
  } finally {
    release();
  }
}

/** Runs the draft's installs on the real files, under the rules and the sandbox of any command. */
export function installForReal(session: Session, commands: string[]): Promise<void> {
  const { host, places } = session;
  return session.occupy(async (signal) => {
    const boundary = await Boundary.load(host.workspace, host.settings().trusted);
    const place = await places.get('real', boundary);
    const common = { folder: '', seconds: MAX_COMMAND_SECONDS, isCheck: false, approved: true };
    for (const text of commands) {
      const content = new Map();
      await runRequested(session, {
        ...common,
        text,
        title: text,
        place,
        content,
        boundary,
        signal,
      });
    }
    await session.evidence.refresh();
  });
}

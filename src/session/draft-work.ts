import { currentState } from '../changes/changeset';
import { rebase } from '../changes/rebase';
import type { Chat } from '../chat/chat';
import type { Draft } from '../draft/draft';
import type { CommandRunner } from '../host/command-runner';
import type { Host } from '../host/host';
import { Problem } from '../util/errors';
import { newId } from '../util/hash';
import { clipMiddle } from '../util/text';
import { traced } from '../util/trace';
import { sameState } from '../workspace/workspace';
import type { Activity } from './activity';
import type { Edits } from './edits';
import { endJobs } from './end-jobs';
import type { Evidence } from './evidence';
import { lastStepsOf, takeSteps } from './last-steps';

const MAX_NOTE_CHARS = 4000;

interface DraftParts {
  host: Host;
  chat: Chat;
  activity: Activity;
  draft: Draft;
  edits: Edits;
  evidence: Evidence;
  runner: CommandRunner;
}

/** Takes a chat's draft to its end: keeps it current, and writes or drops it. */
export class DraftWork {
  constructor(private readonly parts: DraftParts) {}

  /** Brings the draft and the verdict up to date with the user's files. */
  async refresh(): Promise<void> {
    await this.recover();
    await this.parts.draft.refresh();
    await this.parts.evidence.refresh();
  }

  /** Completes what a crash has interrupted. */
  async recover(): Promise<void> {
    const { chat, draft, edits } = this.parts;
    await edits.repair();
    await this.dropIfWritten().catch(traced('Ending a draft that was written'));
    chat.tellOfDamage(draft.damage);
  }

  /**
   * Writes the hunks that are not rejected, as one checkpointed step, and ends the draft. Returns
   * false if nothing could be written, and the draft is still there.
   */
  settle(reason?: string, by: 'user' | 'yolo' = 'user'): Promise<boolean> {
    const { host, chat, activity, draft, edits, evidence, runner } = this.parts;
    const { review } = draft;
    return activity.occupy(async () => {
      await draft.load();
      if (!review || !draft.exists) throw new Problem('There is no draft to review.');
      if (!draft.isReviewCurrent) {
        review.reopen();
        await this.refresh();
        throw new Problem(
          'Nothing was written: the draft has changed in another window. Review it again.',
        );
      }
      const id = `${draft.state}.${newId()}`;

      const lastSteps = lastStepsOf(chat, host.workspace);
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
        await this.refresh();
        return false;
      }
      // The reason ends the report, and is not to be cut.
      const room = MAX_NOTE_CHARS + 2 * (reason?.length ?? 0);
      chat.tellModel(
        `The user reviewed the draft, which is now empty.\n${clipMiddle(report, room)}`,
      );
      await endJobs(chat, runner.jobs.running, 'the draft');
      if (!allowed) {
        chat.emit({ type: 'rewind', label: 'Rejected the draft', draft: await draft.setAside() });
      }
      const steps = allowed
        ? lastSteps(
            chat.events.findLast((event) => event.type === 'checkpoint' && event.id === id)?.seq,
          )
        : [];
      if (steps.length + chat.ledger.lastSteps.length > 0 && allowed)
        chat.emit({ type: 'last-steps', steps });
      await this.drop();
      await evidence.refresh();
      return true;
    });
  }

  async drop(): Promise<void> {
    const { runner, draft } = this.parts;
    await runner.jobs.stopAll();
    await runner.places.reset('spare');
    await draft.clear();
  }

  /** Takes those of the steps on offer that the user has chosen, and declines the rest. */
  takeLastSteps(chosen: number[]): Promise<void> {
    const { host, chat, activity, runner, evidence, edits } = this.parts;
    return activity.occupy(async (signal) => {
      const steps = chat.ledger.lastSteps.filter((_, index) => chosen.includes(index));
      await takeSteps(steps, { host, chat, runner, checkpoints: edits.checkpoints, signal });
      await evidence.refresh();
    });
  }

  /** A crash between the write and the end of the draft would propose the same changes again. */
  private async dropIfWritten(): Promise<void> {
    const { chat, draft, edits, host } = this.parts;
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
      await this.drop();
    } finally {
      release();
    }
  }
}

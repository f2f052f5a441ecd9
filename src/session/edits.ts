import { join } from 'node:path';
import type { Settlement } from '../agent/turn';
import { applyChanges, PartlyWritten, repairFiles } from '../changes/apply';
import type { Changeset } from '../changes/changeset';
import { Journal } from '../changes/journal';
import type { RepairTarget } from '../changes/repair';
import { Review } from '../changes/review';
import { followWarnings } from '../changes/warnings';
import type { Chat } from '../chat/chat';
import type { BodyOf } from '../chat/events';
import { workspaceFolder } from '../chat/store';
import type { Host } from '../host/host';
import { messageOf } from '../util/errors';
import { traced } from '../util/trace';
import { type BlobStore, checkpointsIn } from '../workspace/blobs';
import type { Change } from '../workspace/workspace';
import { reportSettlement } from './edit-report';

const CLEAN_UP_EVERY_MS = 5 * 60_000;

/** Takes changes from proposal, through review, to the user's files. */
export class Edits {
  readonly checkpoints: BlobStore;
  private readonly target: RepairTarget;
  private lastCleanUp = 0;

  constructor(
    private readonly chat: Chat,
    private readonly changeset: Changeset,
    private readonly host: Host,
  ) {
    this.checkpoints = checkpointsIn(host.home);
    const { workspace, home } = host;
    this.target = {
      workspace,
      home,
      checkpoints: this.checkpoints,
      journal: new Journal(join(workspaceFolder(home, workspace.roots), 'journal.json')),
      onRepair: (message) => chat.tellUser(message),
    };
  }

  /** Completes a write that a crash interrupted, in any chat of this workspace. */
  repair(): Promise<void> {
    return repairFiles(this.target);
  }

  /** Files are written in place, so a read during another chat's write would see a partial file. */
  async betweenWrites<T>(read: () => Promise<T>): Promise<T> {
    for (;;) {
      await this.repair();
      const result = await read();
      if (!this.target.journal.exists) return result;
    }
  }

  /** Shows changes as a card, and adds them to the changeset. */
  async propose(id: string, changes: Change[], drafted: boolean): Promise<Review> {
    const review = await Review.open(id, changes, this.host.workspace);
    await followWarnings(review);
    const files = review.files.map((file) => file.view());
    this.changeset.stage(changes);
    this.chat.emit({ type: 'proposal', id, files, warnings: review.warnings, drafted });
    return review;
  }

  /** Writes what a decided review has selected. */
  async settle(
    id: string,
    review: Review,
    reason?: string,
    calls?: BodyOf<'settled'>['calls'],
  ): Promise<Settlement> {
    const decisions = structuredClone(review.decisions);
    const selection = review.selection();
    const isWhole = !decisions.flat().includes('rejected');
    const outcome =
      selection.length === 0 && review.files.length > 0
        ? 'rejected'
        : isWhole
          ? 'accepted'
          : 'partial';
    try {
      const written = await this.write(id, selection, {
        outcome,
        decisions,
        message: reason,
        calls,
      });
      const report = await reportSettlement(review, written, this.host.workspace, reason);
      return { outcome, written, report };
    } catch (error) {
      return {
        outcome: 'unwritten',
        fault: messageOf(error),
        report: `${messageOf(error)} Read the file again before another try.`,
      };
    }
  }

  /** Applies changes behind a checkpoint, and logs how it went. */
  async write(
    id: string,
    changes: Change[],
    success: Omit<BodyOf<'settled'>, 'type' | 'id' | 'written'>,
  ): Promise<Change[]> {
    const { chat } = this;
    try {
      const written = await applyChanges(changes, {
        ...this.target,
        async onCheckpoint(files) {
          chat.emit({ type: 'checkpoint', id, files });
          await chat.flush();
        },
      });
      chat.emit({ type: 'settled', id, ...success, written: written.map(({ path }) => path) });
      await this.cleanUp();
      return written;
    } catch (error) {
      const outcome = error instanceof PartlyWritten ? 'torn' : 'unwritten';
      chat.emit({ type: 'settled', id, outcome, written: [], message: messageOf(error) });
      throw error;
    }
  }

  private async cleanUp(): Promise<void> {
    if (Date.now() - this.lastCleanUp < CLEAN_UP_EVERY_MS) return;
    this.lastCleanUp = Date.now();
    // The edit has landed, so a failure here must not be reported as the edit's.
    await this.checkpoints
      .shrinkTo(this.host.settings().checkpointQuotaMb * 1024 * 1024)
      .catch(traced('Cleaning up checkpoints'));
  }
}

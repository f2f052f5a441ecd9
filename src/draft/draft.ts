import { join } from 'node:path';
import * as z from 'zod';
import { BlobStore, StoredChange } from '../changes/blobs';
import { type Changeset, currentState } from '../changes/changeset';
import { rebase } from '../changes/rebase';
import { Review } from '../changes/review';
import { addWarnings } from '../changes/warnings';
import type { Chat } from '../chat/chat';
import type { Content } from '../exec/place';
import { Serial } from '../util/async';
import { newId } from '../util/hash';
import { Listeners } from '../util/listeners';
import { removeTree } from '../util/remove-tree';
import { readStored, writeWhole } from '../util/stored';
import { traced } from '../util/trace';
import { type Change, sameState } from '../workspace/workspace';

const StoredDraft = z.object({ version: z.literal(1), changes: z.array(StoredChange) });

function isShownBy(review: Review | undefined, changes: Change[]): boolean {
  const isSame = ({ path, base, next, contested }: Change): boolean => {
    const shown = review?.file(path)?.change;
    return Boolean(
      shown &&
        sameState(shown.base, base) &&
        sameState(shown.next, next) &&
        !shown.contested === !contested,
    );
  };
  return (review?.files.length ?? 0) === changes.length && changes.every(isSame);
}

/** A changeset that outlasts its turn: stored, kept up with the user's files, and open to review. */
export class Draft {
  readonly changed = new Listeners();
  readonly folder: string;
  review: Review | undefined;
  private readonly blobs: BlobStore;
  private readonly file: string;
  private readonly serial = new Serial();
  /** The stored draft as this process last read or wrote it. */
  private stored: string | undefined;

  constructor(
    chat: Chat,
    private readonly changeset: Changeset,
  ) {
    this.folder = join(chat.folder, 'draft');
    this.file = join(this.folder, 'draft.json');
    this.blobs = new BlobStore(join(this.folder, 'blobs'));
  }

  get exists(): boolean {
    return this.stored !== undefined && this.changeset.size > 0;
  }

  get paths(): string[] {
    return this.exists ? this.changeset.all().map(({ path }) => path) : [];
  }

  /** Takes up what an earlier process, or another window, has stored. */
  load(): Promise<void> {
    return this.serial.run(async () => {
      const draft = await readStored(this.file, StoredDraft);
      const stored = draft && JSON.stringify(draft);
      if (stored === this.stored) return;
      const changes = await this.blobs.load(draft?.changes ?? []);
      this.changeset.clear();
      this.changeset.stage(changes);
      this.stored = stored;
    });
  }

  save(): Promise<void> {
    return this.serial.run(async () => {
      const stored = JSON.stringify(
        StoredDraft.parse({ version: 1, changes: await this.blobs.store(this.changeset.all()) }),
      );
      await writeWhole(this.file, stored);
      this.stored = stored;
    });
  }

  /** Brings the review up to date with the draft and the user's files. */
  async refresh(): Promise<void> {
    await this.load();
    await this.serial.run(async () => {
      if (this.stored === undefined && !this.review) return;
      await this.changeset.refresh();
      const changes = this.exists ? this.changeset.all() : [];
      if (!isShownBy(this.review, changes)) {
        this.review = changes.length > 0 ? await this.openReview(changes) : undefined;
      }
      this.changed.notify();
    });
  }

  /** What lies between the disk and the draft: the user's unsaved buffers. */
  async base(): Promise<Content> {
    const { workspace } = this.changeset;
    const content: Content = new Map();
    for (const path of workspace.unsaved()) content.set(path, await workspace.read(path));
    return content;
  }

  /** What the files would be, beyond the disk, if the ticked hunks were accepted now. */
  async selection(): Promise<Content> {
    const { workspace } = this.changeset;
    const content = await this.base();
    for (const change of this.review?.selection() ?? []) {
      const current = await currentState(workspace, change.path);
      const { next, contested } = rebase(change, current, workspace.encoding(change.path));
      content.set(change.path, contested ? current : next);
    }
    return content;
  }

  clear(): Promise<void> {
    return this.serial.run(async () => {
      this.changeset.clear();
      this.review = undefined;
      this.stored = undefined;
      await removeTree(this.folder);
      this.changed.notify();
    });
  }

  private async openReview(changes: Change[]): Promise<Review> {
    const review = await Review.open(`draft-${newId()}`, changes, this.changeset.workspace);
    await addWarnings(review);
    if (this.review) review.continueFrom(this.review);
    review.changed.add(() => this.follow(review).catch(traced('Following the review')));
    return review;
  }

  /** What the user rewrites in the review becomes the draft. */
  private async follow(review: Review): Promise<void> {
    const rewritten = review.files.filter(
      ({ path, change }) =>
        review.rewrites.has(path) && this.changeset.get(path)?.next !== change.next,
    );
    if (review !== this.review) return;
    for (const { change } of rewritten) this.changeset.put(change);
    this.changed.notify();
    if (rewritten.length > 0 && review === this.review) await this.save();
  }
}

import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { basename, join } from 'node:path';
import pLimit from 'p-limit';
import { type Changeset, currentState } from '../changes/changeset';
import { rebase } from '../changes/rebase';
import { Review } from '../changes/review';
import type { Tick } from '../changes/tick';
import { followWarnings } from '../changes/warnings';
import type { Chat } from '../chat/chat';
import type { Content } from '../exec/place';
import { mapConcurrently } from '../util/async';
import { Problem } from '../util/errors';
import { newId } from '../util/hash';
import { Listeners } from '../util/listeners';
import { removeTree } from '../util/remove-tree';
import { traced } from '../util/trace';
import { BlobStore } from '../workspace/blobs';
import { type Change, sameState } from '../workspace/workspace';
import { DraftFile, type StoredDraft } from './draft-file';
import { halfMoves } from './half-moves';
import { type SinceLastLook, sinceLastLook } from './last-look';

/** This subfolder of the draft's folder holds all that commands leave behind. */
export const SCRATCH = 'scratch';
const REJECTED = 'rejected';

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
  /** Says what has changed since the user's last look, from the review's second round on. */
  sinceLastLook: SinceLastLook | undefined;
  private readonly blobs: BlobStore;
  private readonly file: DraftFile;
  private readonly serial = pLimit(1);
  /** The stored draft as this process last read or wrote it. */
  private stored: StoredDraft | undefined;
  /** The review was made from this `state` of the draft. */
  private reviewed = '';
  private ticksShown = 0;
  private lookShown: number | undefined;

  constructor(
    private readonly chat: Chat,
    readonly changeset: Changeset,
  ) {
    this.folder = join(chat.folder, 'draft');
    this.file = new DraftFile(this.folder);
    this.blobs = new BlobStore(join(this.folder, 'blobs'));
  }

  get exists(): boolean {
    return this.stored !== undefined && this.changeset.size > 0;
  }

  get paths(): string[] {
    return this.exists ? this.changeset.all().map(({ path }) => path) : [];
  }

  /** Whether the user has decided on any part of this draft. */
  get hasTicks(): boolean {
    return this.ticks.length > 0;
  }

  get damage(): string | undefined {
    return this.stored?.damage;
  }

  /** Names this revision of this draft. */
  get state(): string {
    return `${this.stored?.id}.${this.stored?.revision}`;
  }

  /** Takes up what an earlier process, or another window, has stored. */
  load(): Promise<void> {
    return this.serial(async () => {
      const draft = await this.file.read();
      if (draft?.id === this.stored?.id && draft?.revision === this.stored?.revision) return;
      const changes = await this.blobs.load([...(draft?.changes.values() ?? [])]);
      this.changeset.clear();
      this.changeset.stage(changes);
      this.changeset.touched.clear();
      this.stored = draft;
    });
  }

  /** Stores what has changed since the last time, as the next revision. The review may show it already. */
  save({ isShown = false } = {}): Promise<void> {
    return this.serial(async () => {
      const staysCurrent = isShown && this.reviewed === this.state;
      const { changeset } = this;
      const paths = [...changeset.touched];
      changeset.touched.clear();
      try {
        const removed = paths.filter((path) => !changeset.get(path));
        const put = await this.blobs.store(
          paths.flatMap((path) => changeset.asProposed(path) ?? []),
        );
        this.stored = await this.file.add(this.stored, { put, removed });
        if (staysCurrent) this.reviewed = this.state;
      } catch (error) {
        for (const path of paths) changeset.touched.add(path);
        throw error;
      }
    });
  }

  /** Call this when the user sends a message, which starts another round. */
  noteLook(): void {
    if (!this.stored || !this.exists) return;
    this.chat.emit({ type: 'looked', draft: this.stored.id, revision: this.stored.revision });
  }

  /** Whether the review shows the draft and its decisions as they are stored. Call `load` first. */
  get isReviewCurrent(): boolean {
    return this.reviewed === this.state && this.ticks.length === this.ticksShown;
  }

  /** Brings the review up to date with the draft and the user's files. */
  async refresh(): Promise<void> {
    await this.load();
    await this.serial(async () => {
      if (this.stored === undefined && !this.review) return;
      await this.changeset.refresh();
      const changes = this.exists ? this.changeset.all() : [];
      const { state } = this;
      const hasNewTicks = this.ticks.length !== this.ticksShown;
      if (hasNewTicks || this.lookShown !== this.lastLook || !isShownBy(this.review, changes)) {
        this.review = changes.length > 0 ? await this.openReview(changes) : undefined;
      }
      this.reviewed = state;
      this.changed.notify();
    });
  }

  /** Returns what lies between the disk and the draft: the user's unsaved buffers. */
  async base(): Promise<Content> {
    const { workspace } = this.changeset;
    const content: Content = new Map();
    for (const path of workspace.unsaved()) content.set(path, await workspace.read(path));
    return content;
  }

  /** Returns the content that would lie over the disk if the ticked hunks were accepted now. */
  async selection(): Promise<Content> {
    const { workspace } = this.changeset;
    const content = await this.base();
    await mapConcurrently(this.review?.selection() ?? [], async (change) => {
      const current = await currentState(workspace, change.path);
      const { next, contested } = rebase(change, current, workspace.encoding(change.path));
      content.set(change.path, contested ? current : next);
    });
    return content;
  }

  clear(): Promise<void> {
    return this.serial(async () => {
      this.changeset.clear();
      this.review = undefined;
      this.stored = undefined;
      await this.file.remove();
      await removeTree(this.folder);
      this.changed.notify();
    });
  }

  /** Empties the draft, and keeps it so that rejecting it can be undone. Returns its name. */
  async setAside(): Promise<string> {
    const name = newId();
    await this.serial(async () => {
      await removeTree(join(this.folder, SCRATCH));
      await mkdir(join(this.chat.folder, REJECTED), { recursive: true, mode: 0o700 });
      await rename(this.folder, join(this.chat.folder, REJECTED, name));
    });
    return name;
  }

  async takeBack(name: string): Promise<void> {
    const folder = join(this.chat.folder, REJECTED, basename(name));
    await this.load();
    if (this.exists)
      throw new Problem('This chat has another draft now. Accept or reject that first.');
    if (!existsSync(folder)) throw new Problem('That draft is no longer kept.');
    await this.clear();
    await rename(folder, this.folder);
  }

  /** Returns the revision that the user saw when they last sent a message. */
  private get lastLook(): number | undefined {
    const look = this.chat.events.findLast((event) => event.type === 'looked');
    return look && look.draft === this.stored?.id ? look.revision : undefined;
  }

  /** A rewind of the chat keeps its draft, so the ticks come from all of the chat's events. */
  private get ticks(): Tick[] {
    return this.chat.events.flatMap((event) =>
      event.type === 'ticked' && event.draft === this.stored?.id ? event.ticks : [],
    );
  }

  private async openReview(changes: Change[]): Promise<Review> {
    const { workspace } = this.changeset;
    const draft = this.stored?.id ?? '';
    const review = await Review.open(`draft-${newId()}`, changes, workspace);
    review.key = `${this.chat.id}.${draft}`;
    // A tick names its base, which may be a newer one than the stored draft has.
    for (const { path, base } of changes) {
      const stored = this.changeset.asProposed(path)?.base ?? base;
      if (!sameState(stored, base)) await this.blobs.put(base);
    }
    const since = await this.compareWithLastLook(review);
    // The review before this one is still on screen, and may be given more ticks meanwhile.
    let shown = 0;
    const catchUp = async (): Promise<void> => {
      for (let news = this.ticks.slice(shown); news.length > 0; news = this.ticks.slice(shown)) {
        await review.loadBases(news, this.blobs);
        review.recall(news);
        shown += news.length;
      }
    };
    await catchUp();
    await followWarnings(review, async () => [
      ...(this.damage ? [this.damage] : []),
      ...(await halfMoves(review, workspace)),
    ]);
    await catchUp();
    review.changed.notify();
    this.ticksShown = shown;
    this.sinceLastLook = since;
    review.store = (made) => {
      this.chat.emit({ type: 'ticked', draft, ticks: made });
      if (review === this.review) this.ticksShown += made.length;
    };
    review.changed.add(() => this.follow(review).catch(traced('Following the review')));
    return review;
  }

  private async compareWithLastLook(review: Review): Promise<SinceLastLook | undefined> {
    const { lastLook } = this;
    this.lookShown = lastLook;
    if (lastLook === undefined) return undefined;
    const stored = (await this.file.read(lastLook))?.changes.values() ?? [];
    return sinceLastLook(review, await this.blobs.load([...stored]), this.changeset.workspace);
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
    if (rewritten.length > 0 && review === this.review) await this.save({ isShown: true });
  }
}

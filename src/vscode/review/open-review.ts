import { type CommentPlace, commentField } from '../../changes/comment-place';
import { type Comment, commentsAmong, commentsText, placedIn } from '../../changes/comments';
import type { FileReview } from '../../changes/file-review';
import type { Review } from '../../changes/review';
import type { Chat } from '../../chat/chat';
import type { Unsent } from '../../chat/unsent';
import type { SinceLastLook } from '../../draft/last-look';

/** What a chat gives to each of its reviews. */
export interface ReviewOwner {
  chat: Chat;
  unsent: Unsent;
  onChange(): void;
}

/** What differs between a draft's review and an edit's. */
export interface Endings {
  /** Resolves to whether the review is over. */
  conclude(accept: boolean, reason: string | undefined): Promise<boolean>;
  /** Sends the change back with these comments, or throws at once if it cannot. */
  rework(comments: string): unknown;
}

/** A review that the user can act on. The card, the Changes view and the tabs all show this one value. */
export class OpenReview {
  /** The files that the user has folded or unfolded. */
  folds = new Map<string, boolean>();

  constructor(
    readonly review: Review,
    private readonly owner: ReviewOwner,
    private readonly endings: Endings,
    readonly sinceLastLook?: SinceLastLook,
  ) {}

  /** A move counts as one file in this list. */
  get files(): FileReview[] {
    return this.review.listed;
  }

  get comments(): Comment[] {
    const { review, owner } = this;
    return placedIn(
      review,
      commentsAmong(owner.unsent.fields, (key) => key === review.key),
    );
  }

  /** Whatever has been typed for the agent goes with the answer, wherever that is given. */
  async finish(accept: boolean, words?: string): Promise<void> {
    const typed = this.typed(words);
    if (await this.endings.conclude(accept, typed.text || undefined)) typed.clear();
  }

  sendComments(): unknown {
    const typed = this.typed();
    if (!typed.text) return undefined;
    const sent = this.endings.rework(typed.text);
    typed.clear();
    return sent;
  }

  /** A line has one comment, which a second adds to. */
  comment(place: CommentPlace, text: string): void {
    const { path, side, line } = place;
    const old = this.comments.find(
      (one) => one.path === path && one.side === side && one.line === line,
    );
    if (old) this.type(old.field, `${old.text}\n${text}`);
    else this.type(commentField(this.review.key, place), text);
  }

  type(field: string, text: string): void {
    this.owner.unsent.type(field, text);
    this.owner.onChange();
  }

  /** A file stops counting as viewed when something else is proposed for it. */
  isViewed(file: FileReview): boolean {
    const viewed = this.owner.chat.ledger.viewed.get(this.review.key)?.get(file.path);
    return viewed !== undefined && viewed === file.hashOf(undefined);
  }

  setViewed(file: FileReview, isViewed: boolean): void {
    if (this.files.length === 1 || this.isViewed(file) === isViewed) return;
    const proposed = isViewed ? file.hashOf(undefined) : undefined;
    this.owner.chat.emit({ type: 'viewed', review: this.review.key, path: file.path, proposed });
  }

  unfold(path: string, isOpen: boolean): void {
    const file = this.review.file(path);
    this.folds.set(path, isOpen);
    this.owner.onChange();
    if (file && isOpen && file.view().hiddenLines === 0) this.setViewed(file, true);
  }

  private typed(words?: string): { text: string; clear(): void } {
    const { comments } = this;
    const field = `reason ${this.review.key}`;
    const parts = [words, this.owner.unsent.fields[field]?.trim(), commentsText(comments)];
    return {
      text: parts.filter(Boolean).join('\n\n'),
      clear: () => {
        for (const name of [field, ...comments.map((comment) => comment.field)])
          this.type(name, '');
      },
    };
  }
}

import type { FileReview } from '../../changes/file-review';
import type { Review } from '../../changes/review';
import type { Chat } from '../../chat/chat';
import type { Unsent } from '../../chat/unsent';
import type { Approval, ApprovalRequest, Approver } from '../../policy/approver';
import { deferred, onAbort } from '../../util/async';
import { Listeners } from '../../util/listeners';

/** A review that the user can act on, in the chat or in the editor. */
export interface OpenReview {
  review: Review;
  finish(accept: boolean, reason?: string): unknown;
}

/** What one chat is waiting for. It lives in the host, so no tab or view can lose it. */
export class Questions implements Approver {
  readonly changed = new Listeners();
  approval: { request: ApprovalRequest; answer(approval: Approval): void } | undefined;
  edit: OpenReview | undefined;

  constructor(
    private readonly chat: Chat,
    private readonly unsent: Unsent,
  ) {}

  async approve(request: ApprovalRequest, signal: AbortSignal): Promise<Approval> {
    const answer = deferred<Approval>();
    this.approval = { request, answer: answer.resolve };
    await this.waitFor(request.id, answer.promise, signal, () =>
      answer.resolve({ approved: false }),
    );
    return answer.promise;
  }

  async review(review: Review, signal: AbortSignal): Promise<string | undefined> {
    const reason = deferred<string | undefined>();
    const finish = (accept: boolean, text?: string): void => {
      review.conclude(accept);
      reason.resolve(text);
    };
    const forget = this.keepDecisions(review);
    this.edit = { review, finish };
    review.changed.add(() => this.changed.notify());
    await this.waitFor(review.id, reason.promise, signal, () => reason.resolve(undefined));
    if (review.isDecided) forget();
    return reason.promise;
  }

  /** Ticks and rewrites outlast a restart, after which the same edit is proposed again. */
  private keepDecisions(review: Review): () => void {
    const { chat, unsent } = this;
    // A server may use a call's id again after a rewind.
    const draft = `${review.id} ${chat.events.findLast(({ type }) => type === 'reply')?.seq}`;
    const fieldOf = ({ path, baseHash }: FileReview): string =>
      `rewrite ${draft} ${baseHash} ${path}`;
    for (const file of review.files) {
      const text = unsent.fields[fieldOf(file)];
      if (text !== undefined) review.rewrite(file.path, text);
    }
    review.recall(
      chat.events
        .flatMap((event) => (event.type === 'ticked' && event.draft === draft ? event.ticks : []))
        .filter(({ path }) => !review.file(path)?.change.contested),
    );
    review.store = (ticks) => chat.emit({ type: 'ticked', draft, ticks });
    review.changed.add(() => {
      for (const file of review.files.filter(({ path }) => review.rewrites.has(path))) {
        unsent.type(fieldOf(file), file.after.join(''));
      }
    });
    return () => {
      for (const file of review.files) unsent.type(fieldOf(file), '');
    };
  }

  private async waitFor(
    id: string,
    answer: Promise<unknown>,
    signal: AbortSignal,
    giveUp: () => void,
  ): Promise<void> {
    const stopListening = onAbort(signal, giveUp);
    if (!signal.aborted) {
      this.chat.emit({ type: 'waiting', id });
      this.changed.notify();
    }
    await answer;
    stopListening();
    this.approval = undefined;
    this.edit = undefined;
    this.changed.notify();
  }
}

import type { Review } from '../../changes/review';
import type { Approval, ApprovalRequest, Approver } from '../../policy/approver';
import { deferred, onAbort } from '../../util/async';
import { Listeners } from '../../util/listeners';

/** A review that the user can act on, in the chat or in the editor. */
export interface OpenReview {
  review: Review;
  finish(accept: boolean, reason?: string): unknown;
}

/** What the agent is waiting for. It lives in the host, so no tab or view can lose it. */
export class Questions implements Approver {
  readonly changed = new Listeners();
  approval: { request: ApprovalRequest; answer(approval: Approval): void } | undefined;
  edit: OpenReview | undefined;

  async approve(request: ApprovalRequest, signal: AbortSignal): Promise<Approval> {
    const answer = deferred<Approval>();
    this.approval = { request, answer: answer.resolve };
    await this.waitFor(answer.promise, signal, () => answer.resolve({ approved: false }));
    return answer.promise;
  }

  async review(review: Review, signal: AbortSignal): Promise<string | undefined> {
    const reason = deferred<string | undefined>();
    const finish = (accept: boolean, text?: string): void => {
      review.conclude(accept);
      reason.resolve(text);
    };
    this.edit = { review, finish };
    review.changed.add(() => this.changed.notify());
    await this.waitFor(reason.promise, signal, () => reason.resolve(undefined));
    return reason.promise;
  }

  private async waitFor(
    answer: Promise<unknown>,
    signal: AbortSignal,
    giveUp: () => void,
  ): Promise<void> {
    const stopListening = onAbort(signal, giveUp);
    if (!signal.aborted) this.changed.notify();
    await answer;
    stopListening();
    this.approval = undefined;
    this.edit = undefined;
    this.changed.notify();
  }
}

import { reworkMessage } from '../../session/selection';
import type { Session } from '../../session/session';

import { OpenReview, type ReviewOwner } from './open-review';

/** A session's draft in the editor: it takes the user's decisions. */
export class DraftPanel {
  private last: OpenReview | undefined;

  constructor(
    private readonly session: Pick<
      Session,
      'activity' | 'draft' | 'draftWork' | 'isInTurn' | 'send'
    >,
    private readonly owner: ReviewOwner,
  ) {
    // Each round starts with its own files unfolded.
    owner.chat.onEvent.add(({ type }) => type === 'looked' && this.last?.folds.clear());
  }

  /** The draft is under review between turns. */
  get open(): OpenReview | undefined {
    const { session, last } = this;
    const { review, sinceLastLook } = session.draft;
    if (!review || session.isInTurn) return undefined;
    if (last?.review === review) return last;
    this.last = new OpenReview(
      review,
      this.owner,
      {
        conclude: (accept, reason) => this.conclude(accept, reason),
        rework(text) {
          session.activity.assertIdle();
          return session.send(reworkMessage(text));
        },
      },
      sinceLastLook,
    );
    if (last?.review.key === review.key) this.last.folds = last.folds;
    return this.last;
  }

  private async conclude(accept: boolean, reason: string | undefined): Promise<boolean> {
    this.session.activity.assertIdle();
    this.session.draft.review?.conclude(accept);
    const settled = await this.session.draftWork.settle(reason);

    this.owner.onChange();
    return settled;
  }
}

import type { Session } from '../../session/session';

import { OpenReview, type ReviewOwner } from './open-review';

const REWORK = 'Rework your draft as these comments on it say, and leave the rest as it is.';

/** A session's draft in the editor: it takes the user's decisions. */
export class DraftPanel {
  /** Installs that an accepted draft still needs, until the user answers. */
  installs: string[] = [];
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
          return session.send({ text, expanded: `${REWORK}\n\n${text}`, attachments: [] });
        },
      },
      sinceLastLook,
    );
    if (last?.review.key === review.key) this.last.folds = last.folds;
    return this.last;
  }

  async answerInstall(run: boolean): Promise<void> {
    const commands = this.installs.splice(0);
    this.owner.onChange();
    if (run) await this.session.draftWork.install(commands);
  }

  private async conclude(accept: boolean, reason: string | undefined): Promise<boolean> {
    this.session.activity.assertIdle();
    this.session.draft.review?.conclude(accept);
    const { settled, installs } = await this.session.draftWork.settle(reason);
    this.installs = installs;
    this.owner.onChange();
    return settled;
  }
}

import type { Session } from '../../session/session';
import { installForReal, settleDraft } from '../../session/settle-draft';
import { type Desk, OpenReview } from './open-review';

const REWORK = 'Rework your draft as these comments on it say, and leave the rest as it is.';

/** A session's draft in the editor: it takes the user's decisions. */
export class DraftPanel {
  /** Installs that an accepted draft still needs, until the user answers. */
  installs: string[] = [];
  private last: OpenReview | undefined;

  constructor(
    private readonly session: Session,
    private readonly desk: Desk,
  ) {
    // Each round starts with its own files unfolded.
    desk.chat.onEvent.add(({ type }) => type === 'looked' && this.last?.folds.clear());
  }

  /** The draft is under review between turns. */
  get open(): OpenReview | undefined {
    const { session, last } = this;
    const { review, sinceLastLook } = session.draft;
    if (!review || session.isInTurn) return undefined;
    if (last?.review === review) return last;
    this.last = new OpenReview(
      review,
      this.desk,
      {
        conclude: (accept, reason) => this.conclude(accept, reason),
        rework(text) {
          session.assertIdle();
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
    this.desk.onChange();
    if (run) await installForReal(this.session, commands);
  }

  private async conclude(accept: boolean, reason: string | undefined): Promise<boolean> {
    this.session.assertIdle();
    this.session.draft.review?.conclude(accept);
    const { settled, installs } = await settleDraft(this.session, reason);
    this.installs = installs;
    this.desk.onChange();
    return settled;
  }
}

import { hunkText } from '../../changes/diff-text';
import type { Session } from '../../session/session';
import { installForReal, settleDraft } from '../../session/settle-draft';
import type { OpenReview } from '../host/questions';

/** A session's draft in the editor: it takes the user's decisions. */
export class DraftPanel {
  /** Installs that an accepted draft still needs, until the user answers. */
  installs: string[] = [];

  constructor(
    private readonly session: Session,
    private readonly onChange: () => void,
  ) {}

  /** The draft is under review between turns. */
  get open(): OpenReview | undefined {
    const { review } = this.session.draft;
    if (!review || this.session.isInTurn) return undefined;
    return { review, finish: (accept, reason) => this.finish(accept, reason) };
  }

  async rework(path: string, index: number, comment: string): Promise<void> {
    const file = this.open?.review.file(path);
    const hunk = file?.hunks[index];
    if (!file || !hunk) return;
    await this.session.send({
      text: comment,
      expanded: `Rework only this hunk of your draft, and leave the rest as it is. ${comment}`,
      attachments: [
        { label: `${path}:${hunk.newStart + 1}`, text: hunkText(file.hunkView(hunk, 200)) },
      ],
    });
  }

  async answerInstall(run: boolean): Promise<void> {
    const commands = this.installs.splice(0);
    this.onChange();
    if (run) await installForReal(this.session, commands);
  }

  private async finish(accept: boolean, reason: string | undefined): Promise<void> {
    if (this.session.isRunning) return;
    this.session.draft.review?.conclude(accept);
    this.installs = (await settleDraft(this.session, reason)).installs;
    this.onChange();
  }
}

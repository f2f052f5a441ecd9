import { Review } from '../../changes/review';
import type { EventOf } from '../../chat/events';
import { previewRewind, type RewindScope, rewind, rewindWarnings } from '../../session/rewind';
import type { Session } from '../../session/session';

/** A rewind between its preview and the user's yes. */
export class Rewinder {
  preview: { seq: number; review: Review } | undefined;

  constructor(
    private readonly session: Session,
    private readonly onChange: () => void,
  ) {
    session.chat.onEvent.add(() => this.cancel());
  }

  async open(seq: number): Promise<void> {
    const { session } = this;
    const { changes, warnings } = await previewRewind(session, seq).then(
      (found) => ({ changes: found, warnings: rewindWarnings(session, seq) }),
      // The chat can be rewound even when the files cannot.
      (error: Error) => ({ changes: [], warnings: [error.message] }),
    );
    const review = await Review.open('rewind', changes, session.host.workspace);
    review.warnings.push(...warnings);
    this.preview = { seq, review };
    this.onChange();
  }

  cancel(): void {
    if (!this.preview) return;
    this.preview = undefined;
    this.onChange();
  }

  /** Returns the message, if the chat has lost it, to be edited and sent again. */
  async confirm(scope: RewindScope): Promise<EventOf<'user'> | undefined> {
    if (!this.preview) return undefined;
    const { seq, review } = this.preview;
    await rewind(
      this.session,
      seq,
      scope,
      review.files.map(({ change }) => change),
    );
    const message = this.session.chat.events.find((event) => event.seq === seq);
    return scope !== 'files' && message?.type === 'user' ? message : undefined;
  }
}

import { Review } from '../../changes/review';
import type { EventOf } from '../../chat/events';
import { previewRewind, type RewindScope, rewind, rewindWarnings } from '../../session/rewind';
import type { Session } from '../../session/session';
import type { RewindView } from '../../webview/protocol';
import type { Change } from '../../workspace/workspace';

/** A rewind between its preview and the user's yes. */
export class Rewinder {
  preview: { view: RewindView; changes: Change[] } | undefined;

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
    const files = review.files.map((file) => file.view());
    this.preview = { view: { seq, files, warnings, contested: review.contested }, changes };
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
    const {
      view: { seq },
      changes,
    } = this.preview;
    await rewind(this.session, seq, scope, changes);
    const message = this.session.chat.events.find((event) => event.seq === seq);
    return scope !== 'files' && message?.type === 'user' ? message : undefined;
  }
}

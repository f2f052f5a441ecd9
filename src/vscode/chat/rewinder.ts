import type { EventOf } from '../../chat/events';
import type { RewindScope } from '../../session/rewind';
import { showRewind } from '../../session/rewind-plan';
import type { Session } from '../../session/session';
import type { RewindView } from '../../webview/protocol';
import type { Change } from '../../workspace/workspace';

/** A rewind between its preview and the user's yes. */
export class Rewinder {
  preview: { view: RewindView; changes: Change[] } | undefined;

  constructor(
    private readonly session: Pick<Session, 'chat' | 'host' | 'rewinds'>,
    private readonly onChange: () => void,
  ) {
    session.chat.onEvent.add(() => this.cancel());
  }

  async open(seq: number): Promise<void> {
    const { session } = this;
    const { changes, warnings } = await session.rewinds.preview(seq).then(
      async (found) => ({ changes: found, warnings: await session.rewinds.warnings(seq) }),
      // The chat can be rewound even when the files cannot.
      (error: Error) => ({ changes: [], warnings: [error.message] }),
    );
    this.preview = {
      view: { seq, warnings, ...(await showRewind(session.host, changes)) },
      changes,
    };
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
    await this.session.rewinds.to(seq, scope, changes);
    const message = this.session.chat.events.find((event) => event.seq === seq);
    return scope !== 'files' && message?.type === 'user' ? message : undefined;
  }
}

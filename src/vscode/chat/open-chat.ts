import type { Session } from '../../session/session';
import { DraftPanel } from '../review/draft-panel';
import type { ChatView } from './chat-view';
import { Feed } from './feed';
import { FileFollower } from './file-follower';
import { Rewinder } from './rewinder';

/** What belongs to the chat on show, and is made anew when another is opened. */
export class OpenChat {
  readonly feed: Feed;
  readonly rewinder: Rewinder;
  readonly draftPanel: DraftPanel;
  readonly follower: FileFollower;

  constructor(
    readonly session: Session,
    view: ChatView,
    onChange: () => void,
  ) {
    const { chat, jobs } = session;
    this.feed = new Feed(chat, (message) => view.post(message));
    this.rewinder = new Rewinder(session, onChange);
    this.draftPanel = new DraftPanel(session, onChange);
    this.follower = new FileFollower(session, onChange);
    for (const source of [session.changed, jobs.changed, chat.onEvent, chat.onReset]) {
      source.add(onChange);
    }
  }

  async close(): Promise<void> {
    await this.session.close();
    this.feed.dispose();
    this.follower.dispose();
  }
}

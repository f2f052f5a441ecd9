import type { Chat } from '../chat/chat';
import type { Draft } from '../draft/draft';
import type { Host } from '../host/host';
import { Problem } from '../util/errors';
import { newId } from '../util/hash';
import { oneLine, plural } from '../util/text';
import type { Change } from '../workspace/workspace';
import type { Activity } from './activity';
import type { Edits } from './edits';
import { checkpointsOf, planRevert, previewRewind, rewindWarnings } from './rewind-plan';

export type RewindScope = 'files' | 'chat' | 'both';

interface RewindParts {
  host: Host;
  chat: Chat;
  activity: Activity;
  draft: Draft;
  edits: Edits;
  refresh(): Promise<void>;
}

/** Takes a chat, its edits or both back to an earlier point. Each rewind can be undone. */
export class Rewinds {
  constructor(private readonly parts: RewindParts) {}

  /** Gives what rewinding the files to just before a message would change. Nothing is written. */
  preview(seq: number): Promise<Change[]> {
    return previewRewind(this.parts.host, this.parts.chat, seq);
  }

  /** Says in words what a rewind to just before a message cannot take back. */
  warnings(seq: number): Promise<string[]> {
    return rewindWarnings(this.parts.host, this.parts.chat, seq);
  }

  /** Rewinds to just before a message. `previewed` is what the user was shown and agreed to. */
  to(seq: number, scope: RewindScope, previewed: Change[]): Promise<void> {
    const { chat, activity, draft } = this.parts;
    return activity.occupy(async () => {
      const message = chat.events.find((event) => event.seq === seq);
      if (message?.type !== 'user') throw new Problem('That message is not in this chat.');
      const changes = scope === 'chat' ? [] : previewed;
      await draft.load();
      const later = checkpointsOf(chat).flatMap((one) => (one.seq > seq ? one.seq : []));
      const checkpoint = await this.restore(changes, later);
      const parts = [
        scope !== 'files' && 'the chat',
        scope !== 'chat' && plural(changes.length, 'file'),
      ];
      const label = `Rewound ${parts.filter(Boolean).join(' and ')} to before “${oneLine(message.text, 40)}”`;
      chat.emit({
        type: 'rewind',
        label,
        to: scope === 'files' ? undefined : seq,
        checkpoint,
      });
      if (scope === 'files') {
        this.tellModel('rewound files to an earlier state', changes);
      } else if (draft.exists) {
        this.tellModel('rewound the chat, and kept the draft', draft.changeset.all());
      }
    });
  }

  /** Takes back one edit or command alone, by its checkpoint, and keeps later work. */
  revert(seq: number, paths?: string[]): Promise<void> {
    const { host, chat, activity } = this.parts;
    return activity.occupy(async () => {
      const changes = await planRevert(host, chat, seq, paths);
      if (changes.length === 0) {
        const { files = [] } = checkpointsOf(chat).find((one) => one.seq === seq) ?? {};
        const unsaved = files.find(({ path }) => host.workspace.unsaved().includes(path));
        throw new Problem(
          unsaved
            ? `That edit is not in your unsaved ${unsaved.path}. Save or revert the file, then try again.`
            : 'That edit is no longer in your files.',
        );
      }
      const label = `Reverted an edit to ${oneLine(changes.map(({ path }) => path).join(', '), 80)}`;
      chat.emit({
        type: 'rewind',
        label,
        checkpoint: await this.restore(changes, [seq]),
      });
      this.tellModel('reverted one of your edits', changes);
    });
  }

  undo(seq: number): Promise<void> {
    const { host, chat, activity, draft } = this.parts;
    return activity.occupy(async () => {
      const event = chat.events.find((candidate) => candidate.seq === seq);
      if (event?.type !== 'rewind') throw new Problem('That rewind is not in this chat.');
      if (event.draft) await draft.takeBack(event.draft);
      // Redline made this checkpoint's id, so it is unique.
      const checkpoint = checkpointsOf(chat).find(({ id }) => id === event.checkpoint);
      const changes = await planRevert(host, chat, checkpoint?.seq);
      await this.restore(changes, checkpoint ? [checkpoint.seq] : []);
      chat.emit({ type: 'undo', rewind: seq });
      this.tellModel('undid a rewind, so your edits are back', changes);
      if (!event.draft) return;
      await this.parts.refresh();
      this.tellModel('took the rejected draft back', draft.changeset.all());
    });
  }

  /** Writes the changes, and returns the id of the checkpoint that can undo them. */
  private async restore(changes: Change[], takesBack: number[]): Promise<string | undefined> {
    if (changes.length === 0) return undefined;
    const id = newId();
    await this.parts.edits.write(id, changes, { outcome: 'accepted', takesBack });
    return id;
  }

  private tellModel(what: string, changes: Change[]): void {
    if (changes.length === 0) return;
    const paths = changes.map(({ path }) => path).join(', ');
    this.parts.chat.tellModel(
      `The user ${what}. Read these files again before editing them: ${paths}`,
    );
  }
}

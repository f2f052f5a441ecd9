import { setImmediate } from 'node:timers/promises';
import { activeEvents, type Chat } from '../../chat/chat';
import type { ChatEvent, LiveEvent } from '../../chat/events';
import { takenBackIn } from '../../chat/taken-back';
import { Transcript } from '../../chat/transcript';
import type { ItemChange, ToView } from '../../webview/protocol';

const PAGE_ITEMS = 60;

function transcriptOf({ events, streamed }: Chat): Transcript {
  const transcript = new Transcript(activeEvents(events), takenBackIn(events));
  for (const delta of streamed) transcript.apply(delta);
  return transcript;
}

/** Keeps the page's window onto one chat up to date, by sending only what changes. */
export class Feed {
  private transcript: Transcript;
  private unsent: ItemChange[] = [];
  private isSending = false;
  private readonly subscriptions: (() => void)[];

  constructor(
    chat: Chat,
    private readonly post: (message: ToView) => Promise<void>,
  ) {
    this.transcript = transcriptOf(chat);
    this.subscriptions = [
      chat.onEvent.add((event) => this.apply(event)),
      chat.onLive.add((event) => this.apply(event)),
      chat.onReset.add(() => {
        this.transcript = transcriptOf(chat);
        this.sendLatest();
      }),
    ];
  }

  sendLatest(): void {
    this.unsent = [];
    this.post({
      type: 'items',
      reset: true,
      changes: this.pageBefore(this.transcript.items.length),
    });
  }

  sendEarlier(before: number): void {
    this.post({ type: 'items', reset: false, changes: this.pageBefore(before) });
  }

  dispose(): void {
    this.unsent = [];
    for (const unsubscribe of this.subscriptions) unsubscribe();
  }

  private pageBefore(end: number): ItemChange[] {
    const start = Math.max(0, end - PAGE_ITEMS);
    return this.transcript.items
      .slice(start, end)
      .map((item, offset) => ({ index: start + offset, item }));
  }

  private apply(event: ChatEvent | LiveEvent): void {
    const known = this.transcript.items.length;
    for (const index of this.transcript.apply(event)) {
      const item = this.transcript.items[index];
      if (event.type === 'delta' && index < known) {
        this.unsent.push({ index, channel: event.channel, delta: event.delta });
      } else if (item) {
        this.unsent = [
          ...this.unsent.filter((change) => change.index !== index),
          { index, item: { ...item } },
        ];
      }
    }
    if (!this.isSending && this.unsent.length > 0) void this.sendChanges();
  }

  /** Sends one message at a time, so that a busy window gets larger ones and never falls behind. */
  private async sendChanges(): Promise<void> {
    this.isSending = true;
    await setImmediate();
    while (this.unsent.length > 0) {
      await this.post({ type: 'items', reset: false, changes: this.unsent.splice(0) });
    }
    this.isSending = false;
  }
}

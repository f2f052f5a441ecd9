import { setTimeout as sleep } from 'node:timers/promises';
import type * as vscode from 'vscode';
import * as z from 'zod';
import type { ChatStore } from '../../chat/store';
import { Unsent } from '../../chat/unsent';
import { waitingCalls } from '../../chat/waiting';
import { newId } from '../../util/hash';
import { Listeners } from '../../util/listeners';
import type { EditorHost } from '../host/editor-host';
import { reporting } from '../report';
import { OpenChat } from './open-chat';

const UNFINISHED = 'unfinishedChats';
// In a reload, the old extension host may outlive the start of the new one.
const WAIT_FOR_LOCK = { tries: 30, ms: 500 };
const Ids = z.array(z.string()).catch([]);

/** The chats that live in this window, any number of them at work. */
export class Chats {
  readonly changed = new Listeners();
  readonly opened = new Listeners<OpenChat>();
  readonly all = new Map<string, OpenChat>();
  private readonly loading = new Map<string, Promise<OpenChat>>();
  private isClosed = false;

  constructor(
    private readonly host: EditorHost,
    private readonly store: ChatStore,
    private readonly state: vscode.Memento,
    /** Whether the queue will take it up. */
    private readonly isDueTask: (id: string) => boolean,
  ) {}

  /** A stored chat, or a new one. There is only ever one session for each. */
  get(id: string = newId()): Promise<OpenChat> {
    const loading = this.loading.get(id) ?? this.load(id);
    this.loading.set(id, loading);
    loading.catch(() => this.loading.delete(id));
    return loading;
  }

  /** Opens those that were at work or waiting when the window last closed. */
  async restore(): Promise<void> {
    for (const id of new Set([...this.all.keys(), ...Ids.parse(this.state.get(UNFINISHED))])) {
      if (!this.store.has(id)) continue;
      void reporting(async () => this.askAgain(await this.get(id)));
    }
  }

  /** Asks what the chat was waiting for when its last process ended. */
  async askAgain({ chat, session }: OpenChat): Promise<void> {
    for (let tries = 0; tries < WAIT_FOR_LOCK.tries && chat.isHeldElsewhere; tries++) {
      await sleep(WAIT_FOR_LOCK.ms);
    }
    if (this.isClosed || session.isRunning || chat.isHeldElsewhere || this.isDueTask(chat.id))
      return;
    chat.catchUp();
    await (waitingCalls(chat).length > 0 ? session.resume() : session.refresh());
  }

  async remove(id: string): Promise<void> {
    await this.all.get(id)?.close();
    this.all.delete(id);
    this.loading.delete(id);
    this.changed.notify();
  }

  /** Call it before anything stops a chat because the window goes. */
  keepWaiting(): void {
    this.isClosed = true;
    for (const { session } of this.all.values()) session.keepWaiting();
  }

  async close(): Promise<void> {
    await Promise.all([...this.all.values()].map((open) => open.close()));
  }

  private async load(id: string): Promise<OpenChat> {
    const chat = await this.store.load(id);
    const open: OpenChat = new OpenChat(
      this.host,
      chat,
      await new Unsent(chat.folder).load(),
      () => {
        this.remember(open);
        this.changed.notify();
      },
    );
    this.all.set(id, open);
    this.opened.notify(open);
    return open;
  }

  private remember({ chat, session }: OpenChat): void {
    const ids = Ids.parse(this.state.get(UNFINISHED));
    const isUnfinished = chat.ledger.isOpen || session.draft.exists;
    if (this.isClosed || isUnfinished === ids.includes(chat.id)) return;
    void this.state.update(
      UNFINISHED,
      isUnfinished ? [...ids, chat.id] : ids.filter((id) => id !== chat.id),
    );
  }
}

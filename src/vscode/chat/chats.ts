import { setTimeout as sleep } from 'node:timers/promises';
import type * as vscode from 'vscode';
import * as z from 'zod';
import { isAccepted } from '../../chat/state';
import { Unsent } from '../../chat/unsent';
import { waitingCalls } from '../../chat/waiting';
import { newId } from '../../util/hash';
import { Listeners } from '../../util/listeners';
import { traced } from '../../util/trace';
import type { EditorHost } from '../host/editor-host';
import { reporting } from '../report';
import { OpenChat } from './open-chat';

const UNFINISHED = 'unfinishedChats';
// In a reload, the old extension host may outlive the start of the new one.
const WAIT_FOR_LOCK = { tries: 30, ms: 500 };
const Ids = z.array(z.string()).catch([]);

interface Hosts {
  host: EditorHost;
  hostOfChat(id: string): EditorHost;
}

/** The chats that live in this window, any number of them at work. */
export class Chats {
  readonly changed = new Listeners();
  readonly opened = new Listeners<OpenChat>();
  readonly all = new Map<string, OpenChat>();
  private readonly loading = new Map<string, Promise<OpenChat>>();

  constructor(
    private readonly hosts: Hosts,
    private readonly state: vscode.Memento,
    /** Whether the task queue will take the chat up. */
    private readonly isDueTask: (id: string) => boolean,
  ) {}

  /** Opens a stored chat, or a new one. There is only ever one session for each. */
  get(id: string = newId()): Promise<OpenChat> {
    const loading = this.loading.get(id) ?? this.load(id);
    this.loading.set(id, loading);
    loading.catch(() => this.loading.delete(id));
    return loading;
  }

  /** Opens the chats that were at work or waiting when the window last closed. */
  async restore(): Promise<void> {
    for (const id of new Set([...this.all.keys(), ...Ids.parse(this.state.get(UNFINISHED))])) {
      if (!this.hosts.hostOfChat(id).store.has(id)) continue;
      void reporting(async () => this.askAgain(await this.get(id)));
    }
  }

  /** Asks what the chat was waiting for when its last process ended. */
  async askAgain(open: OpenChat): Promise<void> {
    const { chat, session } = open;
    for (let tries = 0; tries < WAIT_FOR_LOCK.tries && chat.isHeldElsewhere; tries++) {
      await sleep(WAIT_FOR_LOCK.ms);
    }
    if (
      !this.has(open) ||
      session.activity.isRunning ||
      chat.isHeldElsewhere ||
      this.isDueTask(chat.id)
    )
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

  /**
   * Closes a host's chats. What waits for the user is kept first, before anything else can stop a
   * chat.
   */
  async leave(host: EditorHost): Promise<void> {
    const leaving = [...this.all.values()].filter((open) => open.host === host);
    for (const { chat, session } of leaving) {
      session.keepWaiting();
      this.all.delete(chat.id);
      this.loading.delete(chat.id);
    }
    await Promise.all(leaving.map((open) => open.close()));
  }

  private has(open: OpenChat): boolean {
    return this.all.get(open.chat.id) === open;
  }

  private async load(id: string): Promise<OpenChat> {
    const [host, current] = [this.hosts.hostOfChat(id), this.hosts.host];
    const chat = await host.store.load(id);
    // A chat that has not begun gets all the folders.
    if (host !== current && !chat.hasBegun) {
      await current.store.takeFrom(host.store, id);
      return this.load(id);
    }
    const open: OpenChat = new OpenChat(
      host,
      chat,
      await new Unsent(chat.folder).load(),
      () => {
        this.remember(open);
        this.changed.notify();
      },
      (other) => this.all.get(other),
    );
    if (open.unsent.damage) chat.tellOfDamage(open.unsent.damage);
    this.all.set(id, open);
    this.opened.notify(open);
    // How its attempts stand is part of how a chat stands.
    for (const attempt of chat.ledger.attemptChats)
      if (host.store.has(attempt.chat))
        await this.get(attempt.chat).catch(traced('Opening an attempt'));
    return open;
  }

  private remember(open: OpenChat): void {
    const { chat, session } = open;
    const ids = Ids.parse(this.state.get(UNFINISHED));
    const { isOpen, jobs } = chat.ledger;
    const isUnfinished =
      isOpen ||
      session.draft.exists ||
      Boolean(jobs?.commands.length) ||
      (open.attempts.length > 0 && !isAccepted(open.state));
    if (!this.has(open) || isUnfinished === ids.includes(chat.id)) return;
    void this.state.update(
      UNFINISHED,
      isUnfinished ? [...ids, chat.id] : ids.filter((id) => id !== chat.id),
    );
  }
}

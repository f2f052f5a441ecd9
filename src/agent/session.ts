import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Changeset } from '../changes/changeset';
import type { Chat } from '../chat/chat';
import { Draft } from '../draft/draft';
import type { Layer } from '../draft/stage';
import { ModelError } from '../model/errors';
import { Boundary } from '../policy/boundary';
import { Gate } from '../policy/gate';
import { Jobs } from '../shell/jobs';
import { detectShell } from '../shell/shell';
import type { Site } from '../shell/site';
import { BUILT_IN_TOOLS } from '../tools/all';
import { Commands } from '../tools/commands';
import { Files } from '../tools/files';
import { messageOf, Problem } from '../util/errors';
import { Listeners } from '../util/listeners';
import { Budget } from './budget';
import { compactNow } from './compaction';
import { ContextWindow } from './context-window';
import { reportDrafted } from './edit-report';
import { Edits } from './edits';
import type { Host, Settings } from './host';
import { type Ending, runLoop } from './loop';
import { Sites } from './sites';
import type { Turn, UserMessage } from './turn';

/** One chat at work: it starts turns, stops them, and owns what outlasts them. */
export class Session {
  /** Fires when a turn starts or ends, or a message joins the inbox. */
  readonly changed = new Listeners();
  readonly changeset: Changeset;
  readonly edits: Edits;
  readonly jobs: Jobs;
  readonly draft: Draft;
  readonly sites: Sites;
  readonly inbox: UserMessage[] = [];
  private running: { abort: AbortController; done: Promise<unknown> } | undefined;
  private turn: Promise<Ending> | undefined;
  private window: ContextWindow | undefined;

  constructor(
    readonly host: Host,
    readonly chat: Chat,
  ) {
    this.changeset = new Changeset(host.workspace);
    this.edits = new Edits(chat, this.changeset, host);
    this.jobs = new Jobs(join(chat.folder, 'output'));
    this.draft = new Draft(chat, this.changeset);
    this.sites = new Sites(host, join(this.draft.folder, 'scratch'));
  }

  get isRunning(): boolean {
    return this.running !== undefined;
  }

  /** As opposed to other work, such as a rewind. */
  get isInTurn(): boolean {
    return this.turn !== undefined;
  }

  /** Starts a turn, or steers the running one at its next step. */
  send(message: UserMessage): Promise<Ending> {
    if (!this.turn) return this.start(() => this.chat.emit({ type: 'user', ...message }));
    this.inbox.push(message);
    this.changed.notify();
    return this.turn;
  }

  /** Goes on after a pause, a fault or a crash. */
  resume(): Promise<Ending> {
    return (
      this.turn ?? this.start(() => this.chat.emit({ type: 'note', text: 'Continue the task.' }))
    );
  }

  compact(): Promise<void> {
    return this.occupy(async (signal) => compactNow(await this.prepareTurn(signal)));
  }

  /** Ends the turn and every command. */
  async stop(): Promise<void> {
    const { running } = this;
    running?.abort.abort();
    await Promise.allSettled([running?.done, this.jobs.stopAll()]);
  }

  /** Stops, and removes what commands left behind unless a draft still needs it. */
  async close(): Promise<void> {
    await this.stop();
    if (!existsSync(this.draft.folder)) return;
    const tidy = async (): Promise<void> => {
      await this.draft.load();
      if (!this.draft.exists) await this.dropDraft();
    };
    // If another window is at work on this chat, the scratch files are in use.
    await this.occupy(tidy).catch(() => {});
  }

  async dropDraft(): Promise<void> {
    await this.jobs.stopAll();
    await this.draft.clear();
    this.sites.reset();
  }

  /** Runs work that needs the chat to itself, such as a turn or a rewind. Stop reaches it. */
  async occupy<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    if (this.running)
      throw new Problem('The agent is still working. Wait for it, or stop it first.');
    const release = this.chat.hold();
    const abort = new AbortController();
    const done = work(abort.signal).finally(() => {
      release();
      this.running = undefined;
      this.changed.notify();
    });
    this.running = { abort, done };
    this.changed.notify();
    return done;
  }

  private start(begin: () => void): Promise<Ending> {
    this.turn = this.occupy((signal) => this.runTurn(begin, signal)).finally(() => {
      this.turn = undefined;
      this.changed.notify();
    });
    return this.turn;
  }

  private async runTurn(begin: () => void, signal: AbortSignal): Promise<Ending> {
    let ending: Ending;
    try {
      begin();
      ending = await runLoop(await this.prepareTurn(signal));
    } catch (error) {
      const fault = error instanceof ModelError ? error.kind : undefined;
      ending = signal.aborted
        ? { outcome: 'stopped' }
        : { outcome: 'failed', message: messageOf(error), fault };
    }
    if (this.draft.exists || this.draft.review) await this.draft.refresh().catch(() => {});
    // What was typed too late to steer is still part of the chat.
    for (const message of this.inbox.splice(0)) this.chat.emit({ type: 'user', ...message });
    this.chat.emit({ type: 'end', ...ending });
    return ending;
  }

  private async prepareTurn(signal: AbortSignal): Promise<Turn> {
    const { host, chat, edits, draft, sites, changeset } = this;
    const settings = (): Settings => host.settings();
    const boundary = await Boundary.load(host.workspace, settings().trusted);
    await draft.load();
    const drafting = settings().review === 'draft' || draft.exists;
    const content = (): Promise<Layer> => changeset.overDisk();
    const site = (): Promise<Site> =>
      drafting ? sites.onDraft({ boundary, content }) : sites.onRealFiles(boundary);
    const shell = detectShell();
    const model = await host.model();
    if (this.window?.model !== model.name) this.window = new ContextWindow(model.name);
    this.window.state(await model.contextWindow(signal), settings().contextWindow);
    const gate = new Gate({
      chat,
      reviewer: host.reviewer,
      policy: settings,
      shell,
      site,
      isSecret: boundary.namesHidden,
      unsaved: () => host.workspace.unsaved(),
      allowInWorkspace: host.allowInWorkspace,
    });
    return {
      host,
      chat,
      signal,
      settings,
      gate,
      model,
      window: this.window,
      budget: new Budget(settings()),
      files: new Files(this.changeset, boundary, chat),
      commands: new Commands(shell, this.jobs, site),
      tools: [...BUILT_IN_TOOLS, ...(host.extraTools?.() ?? [])],
      drafting,
      inbox: this.inbox,
      async propose(id, changes) {
        const review = await edits.propose(id, changes, drafting);
        if (!drafting) return edits.reviewNow(review, gate, signal);
        await draft.save();
        return { outcome: 'drafted', report: reportDrafted(review) };
      },
    };
  }
}

import pLimit from 'p-limit';
import type { Attachment } from '../../chat/attachment';
import type { Chat } from '../../chat/chat';
import type { ChatState } from '../../chat/state';
import { stateOf } from '../../chat/state-of';
import type { Unsent } from '../../chat/unsent';
import type { Host, Settings } from '../../host/host';
import type { Mode } from '../../policy/policy';
import { workingMode } from '../../policy/policy';
import { AutoProof } from '../../session/auto-proof';
import { Session } from '../../session/session';
import { submit } from '../../session/slash';
import { taskSettings, type Work } from '../../tasks/run-task';
import { redact } from '../../util/secrets/redact';
import { traced } from '../../util/trace';
import type { EditorHost } from '../host/editor-host';
import { Questions } from '../host/questions';
import { type ModelChoice, setting } from '../host/settings';
import { askToRunUnsandboxed } from '../host/unsandboxed';
import { DraftPanel } from '../review/draft-panel';
import type { OpenReview } from '../review/open-review';
import { FileFollower } from './file-follower';
import { JobRecord } from './job-record';
import { attachmentsToSend, readAgain } from './mentions';
import { savePlan } from './plan-document';
import { Rewinder } from './rewinder';

/** A chat that lives in this window. Views attach to it and detach, which decides nothing. */
export class OpenChat {
  readonly session: Session;
  readonly questions: Questions;
  readonly rewinder: Rewinder;
  readonly draftPanel: DraftPanel;
  /** This is set while the chat runs as a background task. */
  work: Work | undefined;
  /** An attempt may have its own model, and `isCompeting` says whether it is yet to be ranked. */
  modelChoice: ModelChoice | undefined;
  isCompeting = false;
  private follower: FileFollower | undefined;
  private views = 0;
  private readonly jobRecord: JobRecord;
  private wasElsewhere = false;
  /** Messages keep their order, however long their attachments take to read. */
  private readonly reading = pLimit(1);

  constructor(
    readonly host: EditorHost,
    readonly chat: Chat,
    readonly unsent: Unsent,
    private readonly onChange: () => void,
    private readonly find: (id: string) => OpenChat | undefined,
  ) {
    const owner = { chat, unsent, onChange };
    this.questions = new Questions(owner, askToRunUnsandboxed);
    const session = new Session(this.hostOf(host), chat);
    this.session = session;
    this.jobRecord = new JobRecord(chat, session.jobs);
    this.rewinder = new Rewinder(session, onChange);
    this.draftPanel = new DraftPanel(session, owner);
    const sources = [
      session.activity.changed,
      session.jobs.changed,
      session.prover.changed,
      this.questions.changed,
      chat.onEvent,
      chat.onReset,
    ];
    for (const source of sources) source.add(onChange);
    const autoProof = new AutoProof(session);
    for (const source of [
      session.activity.changed,
      session.evidence.changed,
      session.prover.changed,
    ]) {
      source.add(() => {
        if (this.hasLooked && !this.isCompeting)
          autoProof.follow().catch(traced('Proving the work'));
      });
    }
  }

  get mode(): Mode {
    return this.chat.ledger.modes.at(-1) ?? setting('mode');
  }

  get reviewMode(): Settings['reviewMode'] {
    return this.chat.ledger.reviewMode ?? setting('review');
  }

  get review(): OpenReview | undefined {
    return this.questions.edit ?? this.draftPanel.open;
  }

  get state(): ChatState {
    const attempts = this.attempts.flatMap((open) => open?.state ?? []);
    return stateOf(this.chat, this.session.activity.isRunning, attempts);
  }

  /** Gives the chats that run this one's request, as far as they are open. */
  get attempts(): (OpenChat | undefined)[] {
    return this.chat.ledger.attemptChats.map(({ chat }) => this.find(chat));
  }

  /** The verdict is not known until the files have been read once. */
  get hasLooked(): boolean {
    return this.follower?.hasLooked ?? false;
  }

  get isWatched(): boolean {
    return this.views > 0;
  }

  /**
   * Attaches a view, and returns a function that detaches it. Files are followed only while a view
   * is attached.
   */
  watch(): () => void {
    this.views++;
    this.follower ??= new FileFollower(this.session, this.questions, this.onChange);
    return () => {
      if (--this.views > 0) return;
      this.follower?.dispose();
      this.follower = undefined;
    };
  }

  /** Takes up what other windows have done with this chat. */
  lookElsewhere(): void {
    const { chat } = this;
    if (this.session.activity.isRunning) return;
    chat.catchUp();
    if (chat.isRunningElsewhere !== this.wasElsewhere) this.onChange();
    this.wasElsewhere = chat.isRunningElsewhere;
    if (!this.wasElsewhere) this.jobRecord.tellOfEnded();
  }

  setMode(mode: Mode, isForPlan?: true): void {
    if (mode !== this.mode) this.chat.emit({ type: 'mode', mode, isForPlan });
  }

  setReviewMode(mode: Settings['reviewMode']): void {
    if (mode !== this.chat.ledger.reviewMode) this.chat.emit({ type: 'review-mode', mode });
  }

  /** The mode that the chat has, or had before it was read-only. */
  get workingMode(): Mode {
    return workingMode([setting('mode'), ...this.chat.ledger.modes]);
  }

  /**
   * Takes another chat's mode, and also the mode that it would return to, or carrying out a plan
   * would lift a restriction. A plan's read-only mode stays with its own chat.
   */
  takeModeOf({ mode, workingMode: working, chat }: OpenChat): void {
    if (this.workingMode !== working) this.setMode(working);
    this.setMode(chat.ledger.isPlanning ? working : mode);
  }

  leaveReadOnly(): void {
    this.setMode(this.workingMode);
  }

  send(text: string): Promise<unknown> {
    return this.sendWith(text, async (attachments) => {
      await savePlan(this.chat);
      return submit(this.session, text, attachments);
    });
  }

  /** Gives a message its attachments, and keeps it until the log has it. If it cannot be sent, they are chips again. */
  async sendWith<T>(text: string, send: (attachments: Attachment[]) => Promise<T>): Promise<T> {
    const { chips, release } = this.unsent.takeOut(text);
    const words = (some: string): string => redact(some).replace(/\s+/g, ' ');
    const stopListening = this.chat.onEvent.add((event) => {
      const message = event.type === 'queued' ? event.message : event.type === 'user' && event;
      if (event.type === 'attempts-started' || (message && words(message.text) === words(text)))
        release();
    });
    this.onChange();
    try {
      return await send(await this.reading(() => attachmentsToSend(this, text, chips)));
    } catch (error) {
      this.attach(...chips);
      throw error;
    } finally {
      stopListening();
      release();
    }
  }

  /** Call this when a file has changed, so that the file's chips say what would be sent. */
  followChips(path: string | undefined): Promise<void> {
    return this.reading(async () => {
      for (const chip of this.unsent.attachments.filter(
        ({ mention }) => path && mention?.path === path,
      )) {
        // If the chip cannot be read, sending reports that.
        const fresh = await readAgain(this, chip).catch(() => chip);
        this.unsent.attach(this.unsent.attachments.map((one) => (one === chip ? fresh : one)));
        if (fresh.label !== chip.label) this.onChange();
      }
    });
  }

  attach(...added: (Attachment | undefined)[]): void {
    const fresh = added.filter((attachment) => attachment !== undefined);
    const others = this.unsent.attachments.filter(
      ({ label }) => !fresh.some((one) => one.label === label),
    );
    this.unsent.attach([...others, ...fresh]);
    this.onChange();
  }

  detach(index: number): void {
    this.unsent.attach(this.unsent.attachments.toSpliced(index, 1));
    this.onChange();
  }

  detachAll(gone: Attachment[]): void {
    this.unsent.attach(
      this.unsent.attachments.filter(({ label }) => !gone.some((one) => one.label === label)),
    );
    this.onChange();
  }

  async close(): Promise<void> {
    this.jobRecord.dispose();
    await Promise.all([this.session.close(), this.unsent.flush()]);
  }

  private settings(): Settings {
    const base = this.host.settings();
    const own = {
      ...base,
      ...(this.modelChoice && { contextWindow: this.modelChoice.contextWindow ?? undefined }),
      reviewMode: this.reviewMode,
      mode: base.trusted ? this.mode : base.mode,
    };
    return this.work ? taskSettings(own, this.work) : own;
  }

  private hostOf(editor: EditorHost): Host {
    const { workspace, home, userFolder, language, checks, allowInWorkspace } = editor;
    const isTask = (): boolean => this.work !== undefined || this.isCompeting;
    return {
      workspace,
      home,
      userFolder,
      language,
      checks,
      keepUnconfirmed: editor.keepUnconfirmed,
      useChecks: (chosen) => editor.workspaceChecks.choose(chosen),
      allowInWorkspace,
      approver: this.questions,
      setPlanning: (isPlanning) =>
        isPlanning ? this.setMode('read-only', true) : this.leaveReadOnly(),
      settings: () => this.settings(),
      model: () => editor.model(this.modelChoice),
      // A task gets no MCP servers, since their tools would act outside its draft.
      get servers() {
        return isTask() ? undefined : editor.servers;
      },
    };
  }
}

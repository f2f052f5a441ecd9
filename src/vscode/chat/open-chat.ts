import type { Attachment } from '../../chat/attachment';
import type { Chat } from '../../chat/chat';
import type { Unsent } from '../../chat/unsent';
import type { Mode } from '../../policy/policy';
import type { Host, Settings } from '../../session/host';
import { Session } from '../../session/session';
import { submit } from '../../session/slash';
import { taskSettings, type Work } from '../../tasks/run-task';
import type { EditorHost } from '../host/editor-host';
import { type OpenReview, Questions } from '../host/questions';
import { setting } from '../host/settings';
import { DraftPanel } from '../review/draft-panel';
import { FileFollower } from './file-follower';
import { Rewinder } from './rewinder';

export type ChatStatus = 'working' | 'waiting' | 'done' | 'failed' | 'paused';

/** A chat that lives in this window. Views attach to it and detach, which decides nothing. */
export class OpenChat {
  readonly session: Session;
  readonly questions: Questions;
  readonly rewinder: Rewinder;
  readonly draftPanel: DraftPanel;
  /** Set while it runs as a background task. */
  work: Work | undefined;
  private follower: FileFollower | undefined;
  private views = 0;

  constructor(
    readonly host: EditorHost,
    readonly chat: Chat,
    readonly unsent: Unsent,
    private readonly onChange: () => void,
  ) {
    this.questions = new Questions(chat, unsent);
    const session = new Session(this.hostOf(host), chat);
    this.session = session;
    this.rewinder = new Rewinder(session, onChange);
    this.draftPanel = new DraftPanel(session, onChange);
    const sources = [
      session.changed,
      session.jobs.changed,
      this.questions.changed,
      chat.onEvent,
      chat.onReset,
    ];
    for (const source of sources) source.add(onChange);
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

  get status(): ChatStatus {
    if (this.questions.approval || this.review) return 'waiting';
    if (this.session.isRunning) return 'working';
    const outcome = this.chat.events.findLast((event) => event.type === 'end')?.outcome;
    if (this.chat.ledger.isOpen) return 'paused';
    return outcome === 'failed' ? 'failed' : outcome === 'finished' ? 'done' : 'paused';
  }

  /** Until then, the verdict is not known. */
  get hasLooked(): boolean {
    return this.follower?.hasLooked ?? false;
  }

  /** For a view. The files are followed only while there is one. Returns the way to detach. */
  watch(): () => void {
    this.views++;
    this.follower ??= new FileFollower(this.session, this.onChange);
    return () => {
      if (--this.views > 0) return;
      this.follower?.dispose();
      this.follower = undefined;
    };
  }

  setMode(mode: Mode): void {
    if (mode !== this.mode) this.chat.emit({ type: 'mode', mode });
  }

  setReviewMode(mode: Settings['reviewMode']): void {
    if (mode !== this.chat.ledger.reviewMode) this.chat.emit({ type: 'review-mode', mode });
  }

  /** Returns to the mode that the chat had before it was read-only. */
  leaveReadOnly(): void {
    const earlier = [setting('mode'), ...this.chat.ledger.modes].findLast(
      (mode) => mode !== 'read-only',
    );
    if (this.mode === 'read-only') this.setMode(earlier ?? 'standard');
  }

  async send(text: string): Promise<void> {
    const { attachments } = this.unsent;
    this.unsent.attach([]);
    await submit(this.session, text, attachments).catch((error) => {
      this.attach(...attachments);
      throw error;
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

  async close(): Promise<void> {
    await Promise.all([this.session.close(), this.unsent.flush()]);
  }

  private settings(): Settings {
    const base = this.host.settings();
    const own = {
      ...base,
      reviewMode: this.reviewMode,
      mode: base.trusted ? this.mode : base.mode,
    };
    return this.work ? taskSettings(own, this.work) : own;
  }

  private hostOf(editor: EditorHost): Host {
    const { workspace, home, language, checks, allowInWorkspace } = editor;
    const isTask = (): boolean => this.work !== undefined;
    return {
      workspace,
      home,
      language,
      checks,
      allowInWorkspace,
      approver: this.questions,
      settings: () => this.settings(),
      model: () => editor.model(),
      // Their tools would act outside a task's draft.
      get servers() {
        return isTask() ? undefined : editor.servers;
      },
    };
  }
}

import * as vscode from 'vscode';
import { Session } from '../agent/session';
import { submit } from '../agent/slash';
import type { Attachment } from '../chat/attachment';
import type { Chat } from '../chat/chat';
import type { Finding } from '../chat/events';
import { ChatStore } from '../chat/store';
import { findSandbox, type Probe } from '../sandbox/probe';
import { Listeners } from '../util/listeners';
import { Attention } from './attention';
import type { ChatView } from './chat-view';
import { DraftPanel } from './draft-panel';
import { EditorHost } from './editor-host';
import { Feed } from './feed';
import { FindingComments } from './findings';
import { chatHandlers } from './handlers';
import { rememberChat } from './last-chat';
import { Models } from './models';
import { reporting } from './report';
import { ReviewEditors } from './review/editors';
import { Rewinder } from './rewinder';
import { BackgroundTasks } from './tasks';
import { viewState } from './view-state';

/** The chat that this window shows, and the wiring between it and the editor. */
export class Controller {
  readonly models: Models;
  readonly editors = new ReviewEditors(() => this.host.reviewer.edit ?? this.draftPanel.open);
  readonly findings = new FindingComments();
  attachments: Attachment[] = [];
  readonly tasksChanged = new Listeners();
  host!: EditorHost;
  tasks!: BackgroundTasks;
  store!: ChatStore;
  session!: Session;
  feed!: Feed;
  rewinder!: Rewinder;
  draftPanel!: DraftPanel;
  private readonly attention: Attention;
  private isRefreshDue = false;
  private sandbox: Probe | 'probing' | undefined;

  constructor(
    private readonly context: vscode.ExtensionContext,
    readonly view: ChatView,
    chat: Chat,
  ) {
    this.models = new Models(context.secrets);
    this.models.changed.add(this.refresh);
    this.attachToFolders();
    this.attention = new Attention(view);
    this.show(new Session(this.host, chat));
    view.handlers = chatHandlers(this);
    view.onReady.add(() => this.sendAll());
    context.subscriptions.push(
      ...this.editors.register(),
      this.attention,
      this.findings,
      vscode.window.onDidChangeWindowState(
        ({ focused }) => focused && reporting(() => this.session.chat.catchUp()),
      ),
      vscode.workspace.onDidChangeConfiguration(this.refresh),
      vscode.workspace.onDidGrantWorkspaceTrust(this.refresh),
      vscode.workspace.onDidSaveTextDocument(this.refresh),
      vscode.workspace.onDidChangeWorkspaceFolders(() =>
        reporting(async () => {
          await this.shutDown();
          this.attachToFolders();
          await this.open();
        }),
      ),
    );
  }

  /** Shows a stored chat, or a new one. */
  async open(id?: string): Promise<void> {
    if (id === this.session.chat.id) return;
    const session = new Session(this.host, id ? await this.store.load(id) : this.store.open());
    await this.session.close();
    this.feed.dispose();
    this.draftPanel.dispose();
    this.show(session);
    this.sendAll();
  }

  async send(text: string): Promise<void> {
    const attachments = this.attachments.splice(0);
    await submit(this.session, text, attachments).catch((error) => {
      this.attachments.push(...attachments);
      this.refresh();
      throw error;
    });
  }

  async sendToBackground(text: string): Promise<void> {
    await this.tasks.add(text, this.attachments);
    this.attachments = [];
    this.refresh();
  }

  async fix({ path, line, message }: Omit<Finding, 'severity'>): Promise<void> {
    await this.view.compose();
    await this.session.send({
      text: `Fix this problem at ${path}:${line}: ${message}`,
      attachments: [],
    });
  }

  async shutDown(): Promise<void> {
    await Promise.all([this.session.close(), this.host.servers.close(), this.tasks.queue.close()]);
  }

  attach(attachment: Attachment | undefined): void {
    if (!attachment) return;
    this.attachments = [
      ...this.attachments.filter(({ label }) => label !== attachment.label),
      attachment,
    ];
    this.refresh();
  }

  detach(index: number): void {
    this.attachments.splice(index, 1);
    this.refresh();
  }

  /** Undefined until the sandbox has been tried, which happens only once it matters. */
  sandboxProbe(): Probe | undefined {
    if (this.sandbox === undefined) {
      this.sandbox = 'probing';
      void reporting(async () => {
        this.sandbox = await findSandbox(this.host.home);
        this.refresh();
      });
    }
    return this.sandbox === 'probing' ? undefined : this.sandbox;
  }

  readonly refresh = (): void => {
    if (this.isRefreshDue) return;
    this.isRefreshDue = true;
    setImmediate(() => {
      this.isRefreshDue = false;
      const state = viewState(this);
      this.view.post({ type: 'state', state });
      this.attention.update(state);
      void reporting(() => this.editors.update());
    });
  };

  private attachToFolders(): void {
    this.host = new EditorHost(this.context, this.models);
    this.host.reviewer.changed.add(this.refresh);
    this.host.servers.changed.add(this.refresh);
    this.tasks = new BackgroundTasks(this.host);
    this.tasks.queue.changed.add(() => this.tasksChanged.notify());
    this.store = new ChatStore(this.host.home, this.host.workspace.roots);
  }

  private show(session: Session): void {
    this.session = session;
    rememberChat(this.context, session.chat);
    session.chat.onReset.add(this.refresh);
    this.feed = new Feed(session.chat, (message) => this.view.post(message));
    this.findings.follow(session.chat, this.host.workspace);
    this.rewinder = new Rewinder(session, this.refresh);
    this.draftPanel = new DraftPanel(session, this.refresh);
    session.changed.add(this.refresh);
    session.jobs.changed.add(this.refresh);
    session.chat.onEvent.add(this.refresh);
  }

  private sendAll(): void {
    this.view.post({ type: 'state', state: viewState(this) });
    this.feed.sendLatest();
    this.refresh();
  }
}

import * as vscode from 'vscode';
import type { Attachment } from '../chat/attachment';
import type { Chat } from '../chat/chat';
import type { Finding } from '../chat/events';
import { findSandbox, type Probe } from '../exec/sandbox/probe';
import { Session } from '../session/session';
import { submit } from '../session/slash';
import { Listeners } from '../util/listeners';
import { Attention } from './chat/attention';
import { ChatView } from './chat/chat-view';
import { FindingComments } from './chat/findings';
import { chatHandlers } from './chat/handlers';
import { rememberChat } from './chat/last-chat';
import { ModelGuide } from './chat/model-guide';
import { OpenChat } from './chat/open-chat';
import { viewState } from './chat/view-state';
import type { EditorHost } from './host/editor-host';
import type { Models } from './host/models';
import { OpenFolders } from './open-folders';
import { reporting } from './report';
import { ReviewEditors } from './review/editors';

/** One window: the wiring between its folders, the chat on show and the editor. */
export class Controller {
  readonly guide: ModelGuide;
  readonly view: ChatView;
  readonly editors = new ReviewEditors(() => this.host.approver.edit ?? this.shown.draftPanel.open);
  readonly findings = new FindingComments();
  readonly tasksChanged = new Listeners();
  shown: OpenChat;
  attachments: Attachment[] = [];
  private readonly attention: Attention;
  private isRefreshDue = false;
  private sandbox: Probe | 'probing' | undefined;

  constructor(
    private readonly context: vscode.ExtensionContext,
    readonly models: Models,
    public folders: OpenFolders,
    chat: Chat,
  ) {
    this.guide = new ModelGuide(models);
    this.view = new ChatView(context.extensionUri, chatHandlers(this));
    this.attention = new Attention(this.view);
    this.followFolders();
    this.shown = this.show(chat);
    this.guide.changed.add(this.refresh);
    this.view.onReady.add(() => this.sendAll());
    this.view.onReady.add(this.offerChecks);
    context.subscriptions.push(
      ...this.editors.register(),
      this.attention,
      this.findings,
      vscode.window.onDidChangeWindowState(
        ({ focused }) => focused && reporting(() => this.session.chat.catchUp()),
      ),
      vscode.workspace.onDidChangeConfiguration(this.refresh),
      vscode.workspace.onDidGrantWorkspaceTrust(this.refresh),
      vscode.workspace.onDidGrantWorkspaceTrust(this.offerChecks),
      vscode.workspace.onDidSaveTextDocument(this.refresh),
      vscode.workspace.onDidChangeWorkspaceFolders(() => reporting(() => this.reopenFolders())),
    );
  }

  get host(): EditorHost {
    return this.folders.host;
  }

  get session(): Session {
    return this.shown.session;
  }

  /** Shows a stored chat, or a new one. */
  async open(id?: string): Promise<void> {
    if (id === this.session.chat.id) return;
    const { store } = this.folders;
    const chat = id ? await store.load(id) : store.open();
    await this.shown.close();
    this.shown = this.show(chat);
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
    await this.folders.tasks.add(text, this.attachments);
    this.attachments = [];
    this.refresh();
  }

  async fix({ path, line, message }: Omit<Finding, 'severity'>): Promise<void> {
    const text = `Fix this problem at ${path}:${line}: ${message}`;
    await this.view.compose();
    await this.session.send({ text, attachments: [] });
  }

  async shutDown(): Promise<void> {
    await Promise.all([this.session.close(), this.folders.close()]);
  }

  attach(attachment: Attachment | undefined): void {
    if (!attachment) return;
    const others = this.attachments.filter(({ label }) => label !== attachment.label);
    this.attachments = [...others, attachment];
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

  private readonly offerChecks = (): Promise<void> =>
    reporting(() => this.host.workspaceChecks.updateOffer());

  private followFolders(): void {
    this.host.workspaceChecks.changed.add(this.refresh);
    this.host.approver.changed.add(this.refresh);
    this.host.servers.changed.add(this.refresh);
    this.folders.tasks.queue.changed.add(() => this.tasksChanged.notify());
    void reporting(() => this.folders.tasks.resume());
  }

  private async reopenFolders(): Promise<void> {
    await this.shutDown();
    this.folders = new OpenFolders(this.context, this.models);
    this.followFolders();
    await this.open();
    await this.offerChecks();
  }

  private show(chat: Chat): OpenChat {
    rememberChat(this.context, chat);
    this.findings.follow(chat, this.host.workspace);
    // A turn may have given the project its first tests.
    chat.onEvent.add(({ type }) => type === 'end' && this.offerChecks());
    return new OpenChat(new Session(this.host, chat), this.view, this.refresh);
  }

  private sendAll(): void {
    this.view.post({ type: 'state', state: viewState(this) });
    this.shown.feed.sendLatest();
    this.refresh();
  }
}

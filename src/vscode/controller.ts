import * as vscode from 'vscode';
import { findSandbox, type Probe } from '../exec/sandbox/probe';
import type { Session } from '../session/session';
import { Listeners } from '../util/listeners';
import { plural } from '../util/text';
import { Attention } from './chat/attention';
import { ChatView } from './chat/chat-view';
import { FindingComments } from './chat/findings';
import { chatHandlers } from './chat/handlers';
import { rememberChat } from './chat/last-chat';
import { ModelGuide } from './chat/model-guide';
import type { OpenChat } from './chat/open-chat';
import { revealPlan } from './chat/plans';
import { holdsOnlyUnsent, setAside, takeSetAside } from './chat/set-aside';
import { ChatTabs } from './chat/tabs';
import { viewState } from './chat/view-state';
import type { EditorHost } from './host/editor-host';
import type { Models } from './host/models';
import type { OpenFolders } from './open-folders';
import { reporting } from './report';
import { ReviewEditors } from './review/editors';
import { InPlace } from './review/in-place';

/** One window: the wiring between its folders, their chats, the views of those and the editor. */
export class Controller {
  readonly guide: ModelGuide;
  readonly sidebar: ChatView;
  readonly inPlace: InPlace = new InPlace(this);
  readonly editors: ReviewEditors = new ReviewEditors(() => {
    const [{ shown }, { chat, isAwaited }] = [this.view, this.inPlace];
    return { ofChat: shown.review, inPlace: chat === shown ? undefined : chat?.review, isAwaited };
  });
  readonly findings = new FindingComments();
  readonly refreshed = new Listeners();
  private readonly tabs = new ChatTabs(
    async (id) => this.viewOf(await this.folders.chats.get(id)),
    () => this.refresh(),
    ({ shown }) => setAside(this.context.workspaceState, shown),
  );
  private readonly attention = new Attention(async (id) => (await this.open(id)).compose());
  private lastUsed: ChatView | undefined;
  private isRefreshDue = false;
  private sandbox: Probe | 'probing' | undefined;

  constructor(
    private readonly context: vscode.ExtensionContext,
    readonly models: Models,
    readonly folders: OpenFolders,
    first: OpenChat,
  ) {
    this.guide = new ModelGuide(models);
    this.guide.changed.add(this.refresh);
    this.sidebar = this.viewOf(first);
    rememberChat(context, first);
    this.followFolders();
    context.subscriptions.push(
      ...this.editors.register(),
      this.tabs.register(),
      this.attention,
      this.findings,
      vscode.window.onDidChangeWindowState(
        ({ focused }) =>
          focused && reporting(() => this.views.map(({ shown }) => shown.chat.catchUp())),
      ),
      vscode.workspace.onDidChangeConfiguration(this.refresh),
      vscode.workspace.onDidGrantWorkspaceTrust(this.refresh),
      vscode.workspace.onDidGrantWorkspaceTrust(this.offerChecks),
      vscode.workspace.onDidSaveTextDocument(this.refresh),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        for (const { shown } of this.views.filter(
          (view) => view.shown.unsent.attachments.length > 0,
        ))
          void shown.followChips(shown.host.workspace.pathOf(document.uri));
      }),
      vscode.workspace.onDidChangeWorkspaceFolders(() => reporting(() => this.changeFolders())),
    );
    // A workspace's folders may have arrived during activation.
    const open = vscode.workspace.workspaceFolders ?? [];
    if (open.length !== this.folders.host.workspace.roots.length)
      void reporting(() => this.changeFolders());
  }

  get host(): EditorHost {
    return this.view.shown.host;
  }

  /** The one that the user acted in last. Commands and review tabs are about its chat. */
  get view(): ChatView {
    return this.views.find((view) => view === this.lastUsed) ?? this.sidebar;
  }

  /** All but the one behind Edit Here. */
  get listedChats(): OpenChat[] {
    return [...this.folders.chats.all.values()].filter((open) => open !== this.inPlace.chat);
  }

  get session(): Session {
    return this.view.shown.session;
  }

  /** Shows a chat where it is shown already, or else in the sidebar. A new one starts in the mode of the last. */
  async open(id?: string): Promise<ChatView> {
    const { chats } = this.folders;
    const open = await chats.get(id);
    if (!id) open.takeModeOf(this.view.shown);
    const view = this.views.find(({ shown }) => shown === open) ?? this.sidebar;
    if (view.shown !== open) {
      setAside(this.context.workspaceState, view.shown);
      view.show(open);
      rememberChat(this.context, open);
      void reporting(() => chats.askAgain(open));
      void reporting(() => open.host.workspaceChecks.updateOffer());
    }
    this.use(view);
    return view;
  }

  /** Brings back text that was left unsent. Otherwise a blank chat is kept, since the user may be typing in it. */
  async newChat(): Promise<ChatView> {
    const { shown } = this.sidebar;
    const isBeingWritten = shown.chat.isBlank && holdsOnlyUnsent(shown);
    const left = isBeingWritten
      ? undefined
      : await takeSetAside(this.context.workspaceState, this.folders.chats);
    if (left || !shown.chat.isBlank) return this.open(left);
    shown.takeModeOf(this.view.shown);
    return this.open(shown.chat.id);
  }

  /** Moves a chat to a tab. By default it is the sidebar's. */
  async openInTab(id = this.sidebar.shown.chat.id): Promise<void> {
    const shown = this.tabs.views.find((view) => view.shown.chat.id === id);
    if (this.sidebar.shown.chat.id === id) await this.open();
    const view = shown ?? (await this.tabs.open(id));
    this.use(view);
    await view.compose();
  }

  /** Stops a chat, and takes it out of this window. */
  async forget(id: string): Promise<void> {
    this.tabs.close(id);
    if (this.sidebar.shown.chat.id === id) await this.open();
    await this.folders.chats.remove(id);
  }

  shutDown(): Promise<void> {
    return this.folders.leave(this.folders.hosts);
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
      for (const view of this.views)
        void reporting(() => view.showState(() => viewState(this, view)));
      this.attention.update(this.listedChats, this.views, this.view.shown);
      this.tabs.updateTitles();
      this.refreshed.notify();
      void reporting(() => this.editors.update());
    });
  };

  private get views(): ChatView[] {
    return [this.sidebar, ...this.tabs.views];
  }

  private use(view: ChatView): void {
    if (view === this.view) return;
    this.lastUsed = view;
    this.refresh();
  }

  private viewOf(open: OpenChat): ChatView {
    const view: ChatView = new ChatView(this.context.extensionUri, open, (own) =>
      chatHandlers(this, own),
    );
    view.onUse.add(() => this.use(view));
    view.onReady.add(() => {
      void reporting(() => view.showState(() => viewState(this, view)));
      view.feed.sendLatest();
      this.refresh();
    });
    view.onReady.add(this.offerChecks);
    return view;
  }

  private readonly offerChecks = (): Promise<void> =>
    reporting(() => this.host.workspaceChecks.updateOffer());

  private followFolders(): void {
    const { chats, changed } = this.folders;
    changed.add(this.refresh);
    const follow = (open: OpenChat): void => {
      this.findings.follow(open);
      open.chat.onEvent.add((event) => {
        if (event.type !== 'end') return;
        // A turn may have given the project its first tests.
        void this.offerChecks();
        if (event.offersPlan && open === this.view.shown) void reporting(() => revealPlan(open));
      });
    };
    chats.all.forEach(follow);
    chats.opened.add(follow);
    void reporting(() => this.folders.resume());
  }

  /** A chat goes on for as long as its own folders are open. */
  private async changeFolders(): Promise<void> {
    const { folders, sidebar } = this;
    const gone = await folders.update();
    const leaving = [...folders.chats.all.values()].filter(({ host }) => gone.includes(host));
    const unfinished = leaving.filter(({ status }) => status === 'working' || status === 'waiting');
    for (const { chat } of leaving) this.tabs.close(chat.id);
    await folders.leave(gone);
    const { chat } = sidebar.shown;
    if (!chat.hasBegun) await folders.chats.remove(chat.id);
    if (!folders.chats.all.has(chat.id)) await this.open(chat.hasBegun ? undefined : chat.id);
    await folders.resume();
    await this.offerChecks();
    this.refresh();
    if (unfinished.length === 0) return;
    void vscode.window.showWarningMessage(
      `Redline has put away ${plural(unfinished.length, 'unfinished chat')} in the folder that was removed. Add it again to go on.`,
    );
  }
}

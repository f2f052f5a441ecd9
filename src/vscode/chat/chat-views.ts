import type * as vscode from 'vscode';
import { Listeners } from '../../util/listeners';
import type { ViewState } from '../../webview/protocol';
import { reporting } from '../report';
import { ChatView, type Handlers } from './chat-view';
import type { Chats } from './chats';
import { rememberChat } from './last-chat';
import type { OpenChat } from './open-chat';
import { holdsOnlyUnsent, setAside, takeSetAside } from './set-aside';
import { ChatTabs } from './tabs';

/** What a view's page shows, and what its messages do. */
export interface ChatPage {
  state(view: ChatView): ViewState;
  handlers(view: ChatView): Handlers;
}

/** The sidebar and the tabs of one window, and which chat each of them shows. */
export class ChatViews {
  readonly sidebar: ChatView;
  readonly refreshed = new Listeners();
  private readonly tabs = new ChatTabs(
    async (id) => this.viewOf(await this.chats.get(id)),
    () => this.refresh(),
    ({ shown }) => setAside(this.context.workspaceState, shown),
  );
  private lastUsed: ChatView | undefined;
  private isRefreshDue = false;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly chats: Chats,
    private readonly page: ChatPage,
    first: OpenChat,
  ) {
    this.sidebar = this.viewOf(first);
    rememberChat(context, first);
    context.subscriptions.push(this.tabs.register());
  }

  get all(): ChatView[] {
    return [this.sidebar, ...this.tabs.views];
  }

  /** The user acted in this view last. Commands and review tabs are about its chat. */
  get current(): ChatView {
    return this.all.find((view) => view === this.lastUsed) ?? this.sidebar;
  }

  /**
   * Shows a chat where it is shown already, or else in the sidebar. A new chat starts in the mode
   * of the current one.
   */
  async open(id?: string): Promise<ChatView> {
    const { chats } = this;
    const open = await chats.get(id);
    if (!id) open.takeModeOf(this.current.shown);
    const view = this.all.find(({ shown }) => shown === open) ?? this.sidebar;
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
      : await takeSetAside(this.context.workspaceState, this.chats);
    if (left || !shown.chat.isBlank) return this.open(left);
    shown.takeModeOf(this.current.shown);
    return this.open(shown.chat.id);
  }

  /** Moves a chat, by default the sidebar's, to a tab. */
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
    await this.chats.remove(id);
  }

  closeTab(id: string): void {
    this.tabs.close(id);
  }

  readonly refresh = (): void => {
    if (this.isRefreshDue) return;
    this.isRefreshDue = true;
    setImmediate(() => {
      this.isRefreshDue = false;
      for (const view of this.all) this.showState(view);
      this.tabs.updateTitles();
      this.refreshed.notify();
    });
  };

  readonly offerChecks = (): Promise<void> =>
    reporting(() => this.current.shown.host.workspaceChecks.updateOffer());

  private showState(view: ChatView): void {
    void reporting(() => view.showState(() => this.page.state(view)));
  }

  private use(view: ChatView): void {
    if (view === this.current) return;
    this.lastUsed = view;
    this.refresh();
  }

  private viewOf(open: OpenChat): ChatView {
    const view = new ChatView(this.context.extensionUri, open, this.page.handlers);
    view.onUse.add(() => this.use(view));
    view.onReady.add(() => {
      this.showState(view);
      view.feed.sendLatest();
      this.refresh();
    });
    view.onReady.add(this.offerChecks);
    return view;
  }
}

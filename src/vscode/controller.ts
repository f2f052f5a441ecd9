import * as vscode from 'vscode';
import type { Probe } from '../exec/sandbox/probe';
import { findSandbox } from '../exec/sandbox/probe';
import { plural } from '../util/text';
import { traced } from '../util/trace';
import { Attention } from './chat/attention';
import { ChatView } from './chat/chat-view';
import { type ChatPage, ChatViews } from './chat/chat-views';
import { FindingComments } from './chat/findings';
import { chatHandlers } from './chat/handlers';
import { ModelGuide } from './chat/model-guide';
import type { OpenChat } from './chat/open-chat';
import { registerPlans, revealPlan } from './chat/plans';
import { askForTests } from './chat/proof';
import { registerFixes } from './chat/quick-fix';
import { viewState } from './chat/view-state';
import { registerCommands } from './commands';
import type { Models } from './host/models';
import type { OpenFolders } from './open-folders';
import { proofCommands } from './proof/commands';
import { ProofMarks } from './proof/marks';
import { reporting } from './report';
import { registerChangesView } from './review/changes-view';
import { reviewCommands } from './review/commands';
import { ReviewEditors } from './review/editors';
import { InPlace } from './review/in-place';
import { registerChatsView } from './tasks/chats-view';

const LOOK_ELSEWHERE_MS = 1500;

/** Wires one window together: its folders, their chats, the views of those and the editor. */
export class Controller {
  private readonly views: ChatViews;
  private readonly findings = new FindingComments();
  private sandbox: Probe | 'probing' | undefined;

  constructor(
    context: vscode.ExtensionContext,
    models: Models,
    private readonly folders: OpenFolders,
    first: OpenChat,
  ) {
    const { findings } = this;
    const guide = new ModelGuide(models);
    const editors: ReviewEditors = new ReviewEditors(
      () => {
        const [{ shown }, { chat, isAwaited }] = [this.views.current, inPlace];
        return {
          ofChat: shown.review,
          inPlace: chat === shown ? undefined : chat?.review,
          isAwaited,
        };
      },
      (document) => marks.rowsIn(document),
    );
    const marks: ProofMarks = new ProofMarks(() => this.views.current.shown, editors);
    const sandboxProbe = (): Probe | undefined => this.sandboxProbe();
    const page: ChatPage = {
      state: (view) =>
        viewState(view, {
          models,
          folders,
          guide,
          sandboxProbe,
          isInUse: view === this.views.current,
        }),
      // The sidebar is made before `views` is set.
      handlers: (view) =>
        chatHandlers(view, { models, folders, guide, editors, views: () => this.views }),
    };
    const views = new ChatViews(context, folders.chats, page, first);
    this.views = views;
    const inPlace: InPlace = new InPlace({ views, folders, models, guide, editors });
    const attention = new Attention(async (id) => (await views.open(id)).compose());
    // The chat behind Edit Here stays out of sight.
    const listed = (): OpenChat[] =>
      [...folders.chats.all.values()].filter((open) => open !== inPlace.chat);
    views.refreshed.add(() => attention.update(listed(), views.all, views.current.shown));
    guide.changed.add(views.refresh);
    this.followFolders();

    context.subscriptions.push(
      attention,
      findings,
      vscode.window.registerWebviewViewProvider(ChatView.id, views.sidebar, {
        webviewOptions: { retainContextWhenHidden: true },
      }),
      ...editors.register(),
      ...reviewCommands(editors),
      ...marks.register(),
      ...proofCommands(marks, (gap) => askForTests(views.current.shown, models, guide, gap)),
      ...registerChangesView(views, editors),
      ...inPlace.register(),
      ...registerPlans(views),
      ...registerFixes(views, findings),
      ...registerChatsView(views, folders, listed),
      ...registerCommands({ views, folders, guide, editors }, inPlace),
      ...this.followEditor(),
    );
    // This comes last, since Edit Here may bring out its chat in the same refresh.
    views.refreshed.add(
      () =>
        void reporting(async () => {
          await editors.update();
          marks.update();
          await inPlace.returnToFile();
        }),
    );
    // A workspace's folders may have arrived during activation.
    const open = vscode.workspace.workspaceFolders ?? [];
    if (open.length !== folders.host.workspace.roots.length)
      void reporting(() => this.changeFolders());
  }

  shutDown(): Promise<void> {
    return this.folders.leave(this.folders.hosts);
  }

  /** Returns undefined until the sandbox has been tried, which happens only once it matters. */
  private sandboxProbe(): Probe | undefined {
    if (this.sandbox === undefined) {
      this.sandbox = 'probing';
      void reporting(async () => {
        this.sandbox = await findSandbox(this.folders.host.home);
        this.views.refresh();
      });
    }
    return this.sandbox === 'probing' ? undefined : this.sandbox;
  }

  private followEditor(): vscode.Disposable[] {
    const { views } = this;
    const look = (): Promise<void> =>
      this.folders.lookElsewhere().catch(traced('Following other windows'));
    const timer = setInterval(look, LOOK_ELSEWHERE_MS);
    return [
      new vscode.Disposable(() => clearInterval(timer)),
      vscode.window.onDidChangeWindowState(({ focused }) => focused && look()),
      vscode.workspace.onDidChangeConfiguration(views.refresh),
      vscode.workspace.onDidGrantWorkspaceTrust(views.refresh),
      vscode.workspace.onDidGrantWorkspaceTrust(views.offerChecks),
      vscode.workspace.onDidSaveTextDocument(views.refresh),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        for (const { shown } of views.all.filter(
          (view) => view.shown.unsent.attachments.length > 0,
        ))
          void shown.followChips(shown.host.workspace.pathOf(document.uri));
      }),
      vscode.workspace.onDidChangeWorkspaceFolders(() => reporting(() => this.changeFolders())),
    ];
  }

  private followFolders(): void {
    const { chats, changed } = this.folders;
    changed.add(this.views.refresh);
    const follow = (open: OpenChat): void => {
      this.findings.follow(open);
      open.chat.onEvent.add((event) => {
        if (event.type !== 'end') return;
        // A turn may have given the project its first tests.
        void this.views.offerChecks();
        if (event.offersPlan)
          void reporting(() => revealPlan(open, open === this.views.current.shown));
      });
    };
    chats.all.forEach(follow);
    chats.opened.add(follow);
    void reporting(() => this.folders.resume());
  }

  /** A chat goes on for as long as its own folders are open. */
  private async changeFolders(): Promise<void> {
    const [{ folders }, { sidebar }] = [this, this.views];
    const gone = await folders.update();
    const leaving = [...folders.chats.all.values()].filter(({ host }) => gone.includes(host));
    const unfinished = leaving.filter(
      ({ session, review }) => session.activity.isRunning || review,
    );
    for (const { chat } of leaving) this.views.closeTab(chat.id);
    await folders.leave(gone);
    const { chat } = sidebar.shown;
    if (!chat.hasBegun) await folders.chats.remove(chat.id);
    if (!folders.chats.all.has(chat.id)) await this.views.open(chat.hasBegun ? undefined : chat.id);
    await folders.resume();
    await this.views.offerChecks();
    this.views.refresh();
    if (unfinished.length === 0) return;
    void vscode.window.showWarningMessage(
      `Redline has put away ${plural(unfinished.length, 'unfinished chat')} in the folder that was removed. Add it again to go on.`,
    );
  }
}

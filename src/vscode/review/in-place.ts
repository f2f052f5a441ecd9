import * as vscode from 'vscode';
import { verdictText } from '../../checks/verdict-text';
import { editMessage, isAnswered, ONE_EDIT, selectionIn } from '../../session/edit-here';
import { Problem } from '../../util/errors';
import { oneLine } from '../../util/text';
import type { ChatViews } from '../chat/chat-views';
import type { ModelGuide } from '../chat/model-guide';
import type { OpenChat } from '../chat/open-chat';
import { selectedLines } from '../chat/selection';
import type { Models } from '../host/models';
import type { OpenFolders } from '../open-folders';
import { command, inert, reporting } from '../report';
import type { ReviewEditors } from './editors';

const REFINE = 'Nothing of it was written. Make the whole edit again, with this change:';

interface InPlaceParts {
  views: ChatViews;
  folders: OpenFolders;
  models: Models;
  guide: ModelGuide;
  editors: ReviewEditors;
}

/** Edit Here: a chat that stays out of sight for as long as it only proposes its edit. */
export class InPlace {
  chat: OpenChat | undefined;
  /** The turn goes on for a moment after the answer, to look for new errors. */
  private turn: Promise<unknown> | undefined;
  private asked: { path: string; document: vscode.TextDocument; version: number } | undefined;
  private isInProposal = false;
  private status: vscode.Disposable | undefined;

  constructor(private readonly parts: InPlaceParts) {}

  register(): vscode.Disposable[] {
    this.parts.views.refreshed.add(() => this.follow());
    return [
      vscode.window.onDidChangeActiveTextEditor(() => {
        if (this.chat?.review) this.isInProposal = this.isReviewing;
      }),
      command('editHere', () => (this.isReviewing ? this.refine() : this.start())),
      command('refineHere', () => this.refine()),
      command('continueInChat', () => this.goOnAsChat()),
    ];
  }

  get isAwaited(): boolean {
    return this.asked?.document.version === this.asked?.version;
  }

  /** Call this once the tabs are up to date. The proposal has taken the file's place, and gives it back. */
  async returnToFile(): Promise<void> {
    const { asked, isInProposal } = this;
    if (this.chat?.review) return;
    this.isInProposal = false;
    if (asked && isInProposal) await vscode.window.showTextDocument(asked.document.uri);
  }

  private get isReviewing(): boolean {
    const shown = this.parts.editors.find(vscode.window.activeTextEditor?.document.uri);
    return shown !== undefined && shown.open === this.chat?.review;
  }

  private async start(): Promise<void> {
    const { folders, models, guide, editors, views } = this.parts;
    const waiting = this.chat?.review;
    // The waiting edit's tab was closed, or is behind another.
    if (waiting?.files[0])
      return editors.inline.show(waiting, waiting.files[0], 0, { preview: false });
    const editor = vscode.window.activeTextEditor;
    const path = editor && folders.host.workspace.pathOf(editor.document.uri);
    if (!editor || path === undefined)
      throw new Problem('Select code in a file of this workspace first.');
    if (!vscode.workspace.isTrusted)
      throw new Problem('Trust this workspace first, so that Redline can change it.');
    if (this.chat && !isAnswered(this.chat.chat))
      throw new Problem('Another edit is under way. Wait for it, or cancel it first.');
    if (!models.name) return guide.open(false).then(() => views.current.compose());
    const lines = selectedLines(editor.selection);
    const open = await folders.chats.get();
    try {
      const selection = await selectionIn(open.session.host.workspace, path, lines);
      const request = await vscode.window.showInputBox({
        title: `Edit ${selection.at(-1)?.label.replace('Selected: ', '')}`,
        placeHolder: 'What should change?',
        ignoreFocusOut: true,
      });
      if (!request?.trim()) return await folders.chats.remove(open.chat.id);
      open.leaveReadOnly();
      open.setReviewMode('step');
      await this.turn;
      this.chat = open;
      this.asked = { path, document: editor.document, version: editor.document.version };
      const ending = open.session.assign(editMessage(request.trim(), selection), ONE_EDIT);
      this.turn = ending.catch(() => {});
      await this.conclude(open, (await ending).outcome);
    } finally {
      if (this.chat === open) this.chat = undefined;
      if (!open.chat.hasBegun) await folders.chats.remove(open.chat.id);
      this.parts.views.refresh();
    }
  }

  private async conclude(open: OpenChat, outcome: string): Promise<void> {
    if (this.chat !== open) return;
    // An answer in words, or a fault, is for the chat to show.
    if (outcome !== 'stopped' && (outcome !== 'finished' || !isAnswered(open.chat)))
      return this.goOnAsChat();
    this.chat = undefined;
    this.parts.views.refresh();
    const { session } = open;
    const isChecked =
      open.chat.ledger.turn.files.length > 0 && (await session.evidence.named()).length > 0;
    if (isChecked) {
      await vscode.window.withProgress(
        { location: vscode.ProgressLocation.Window, title: 'Redline: checking' },
        () => session.checkNow(),
      );
      const { verdict } = session.evidence;
      const tell =
        verdict.status === 'passed'
          ? vscode.window.showInformationMessage
          : vscode.window.showWarningMessage;
      void tell(inert(oneLine(verdictText(verdict), 200)), 'Continue in Chat').then(
        (answer) =>
          answer && reporting(async () => (await this.parts.views.open(open.chat.id)).compose()),
      );
    }
    // The chat stays in the history.
    if (!open.isWatched) await this.parts.folders.chats.remove(open.chat.id);
  }

  private async refine(): Promise<void> {
    const review = this.chat?.review;
    if (!review) return;
    const change = await vscode.window.showInputBox({
      title: 'Refine the edit',
      placeHolder: 'What else should change?',
      ignoreFocusOut: true,
    });
    if (!change?.trim() || review !== this.chat?.review) return;
    if (this.asked) this.asked.version = this.asked.document.version;
    await review.finish(false, `${REFINE} ${change.trim()}`);
  }

  private async goOnAsChat(): Promise<void> {
    const { chat: open } = this;
    if (!open) return;
    const view = await this.parts.views.open(open.chat.id);
    this.chat = undefined;
    this.turn = undefined;
    this.parts.views.refresh();
    await view.compose();
  }

  /** Shows that the model is at work, and brings out the chat if one tab cannot show everything. */
  private follow(): void {
    const { chat: open } = this;
    const goesFurther = open?.review?.review.files.some(({ path }) => path !== this.asked?.path);
    if (open?.questions.approval || goesFurther) void reporting(() => this.goOnAsChat());
    const isWorking = open?.state === 'working' && !isAnswered(open.chat);
    if (isWorking === (this.status !== undefined)) return;
    this.status?.dispose();
    this.status = undefined;
    if (!open || !isWorking) return;
    const progress = {
      location: vscode.ProgressLocation.Notification,
      title: 'Redline is editing',
      cancellable: true,
    };
    const done = new Promise<void>((resolve) => {
      this.status = { dispose: resolve };
    });
    void vscode.window.withProgress(progress, (_, token) => {
      token.onCancellationRequested(() => open.session.stop());
      return done;
    });
  }
}

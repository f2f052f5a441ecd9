import * as vscode from 'vscode';
import { verdictText } from '../../checks/verdict-text';
import { checkNow } from '../../session/check-now';
import { editHere, isAnswered, selectionIn } from '../../session/edit-here';
import { Problem } from '../../util/errors';
import { oneLine } from '../../util/text';
import type { OpenChat } from '../chat/open-chat';
import { selectedLines } from '../chat/selection';
import type { Controller } from '../controller';
import { command, inert, reporting } from '../report';

const REFINE = 'Nothing of it was written. Make the whole edit again, with this change:';

/** Edit Here: a chat that stays out of sight for as long as it only proposes its edit. */
export class InPlace {
  chat: OpenChat | undefined;
  /** It goes on for a moment after the answer, to look for new errors. */
  private turn: Promise<unknown> | undefined;
  private asked: { path: string; document: vscode.TextDocument; version: number } | undefined;
  private status: vscode.Disposable | undefined;

  constructor(private readonly controller: Controller) {}

  register(): vscode.Disposable[] {
    this.controller.refreshed.add(() => this.follow());
    return [
      command('editHere', () => (this.isReviewing ? this.refine() : this.start())),
      command('refineHere', () => this.refine()),
      command('continueInChat', () => this.goOnAsChat()),
    ];
  }

  get isAwaited(): boolean {
    return this.asked?.document.version === this.asked?.version;
  }

  private get isReviewing(): boolean {
    const shown = this.controller.editors.find(vscode.window.activeTextEditor?.document.uri);
    return shown !== undefined && shown.open === this.chat?.review;
  }

  private async start(): Promise<void> {
    const { folders, models, guide, view, editors } = this.controller;
    const waiting = this.chat?.review;
    // Its tab was closed, or is behind another.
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
    if (!models.name) return guide.open(false).then(() => view.compose());
    const lines = selectedLines(editor.selection);
    const open = await folders.chats.get();
    try {
      const selection = await selectionIn(open.session, path, lines);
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
      const ending = editHere(open.session, request.trim(), selection);
      this.turn = ending.catch(() => {});
      await this.conclude(open, (await ending).outcome);
    } finally {
      if (this.chat === open) this.chat = undefined;
      if (!open.chat.hasBegun) await folders.chats.remove(open.chat.id);
      this.controller.refresh();
    }
  }

  private async conclude(open: OpenChat, outcome: string): Promise<void> {
    if (this.chat !== open) return;
    // An answer in words, or a fault, is for the chat to show.
    if (outcome !== 'stopped' && (outcome !== 'finished' || !isAnswered(open.chat)))
      return this.goOnAsChat();
    this.chat = undefined;
    this.controller.refresh();
    const { session } = open;
    const isChecked =
      open.chat.ledger.turn.files.length > 0 && (await session.evidence.named()).length > 0;
    if (isChecked) {
      await vscode.window.withProgress(
        { location: vscode.ProgressLocation.Window, title: 'Redline: checking' },
        () => checkNow(session),
      );
      const { verdict } = session.evidence;
      const tell =
        verdict.status === 'passed'
          ? vscode.window.showInformationMessage
          : vscode.window.showWarningMessage;
      void tell(inert(oneLine(verdictText(verdict), 200)), 'Continue in Chat').then(
        (answer) =>
          answer && reporting(async () => (await this.controller.open(open.chat.id)).compose()),
      );
    }
    // It stays in the history.
    if (!open.isWatched) await this.controller.folders.chats.remove(open.chat.id);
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
    const view = await this.controller.open(open.chat.id);
    this.chat = undefined;
    this.turn = undefined;
    this.controller.refresh();
    await view.compose();
  }

  /** Shows that the model is at work, and brings out the chat if one tab cannot show all. */
  private follow(): void {
    const { chat: open } = this;
    const goesFurther = open?.review?.review.files.some(({ path }) => path !== this.asked?.path);
    if (open?.questions.approval || goesFurther) void reporting(() => this.goOnAsChat());
    const isWorking = open?.status === 'working' && !isAnswered(open.chat);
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

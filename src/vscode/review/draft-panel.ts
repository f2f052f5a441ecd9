import * as vscode from 'vscode';
import { hunkText } from '../../changes/diff-text';
import type { Session } from '../../session/session';
import { installForReal, settleDraft } from '../../session/settle-draft';
import type { OpenReview } from '../host/questions';
import { reporting } from '../report';

const SETTLE_MS = 250;

/** A session's draft in the editor: it follows the user's files, and takes their decisions. */
export class DraftPanel {
  /** Installs that an accepted draft still needs, until the user answers. */
  installs: string[] = [];
  private watching: vscode.Disposable | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly session: Session,
    private readonly onChange: () => void,
  ) {
    session.draft.changed.add(() => {
      this.watchWhileNeeded();
      onChange();
    });
    void reporting(() => session.draft.refresh());
  }

  /** The draft is under review between turns. */
  get open(): OpenReview | undefined {
    const { review } = this.session.draft;
    if (!review || this.session.isInTurn) return undefined;
    return { review, finish: (accept, reason) => this.finish(accept, reason) };
  }

  async rework(path: string, index: number, comment: string): Promise<void> {
    const file = this.open?.review.file(path);
    const hunk = file?.hunks[index];
    if (!file || !hunk) return;
    await this.session.send({
      text: comment,
      expanded: `Rework only this hunk of your draft, and leave the rest as it is. ${comment}`,
      attachments: [
        { label: `${path}:${hunk.newStart + 1}`, text: hunkText(file.hunkView(hunk, 200)) },
      ],
    });
  }

  async answerInstall(run: boolean): Promise<void> {
    const commands = this.installs.splice(0);
    this.onChange();
    if (run) await installForReal(this.session, commands);
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.watching?.dispose();
    this.watching = undefined;
  }

  private async finish(accept: boolean, reason: string | undefined): Promise<void> {
    if (this.session.isRunning) return;
    this.session.draft.review?.conclude(accept);
    this.installs = (await settleDraft(this.session, reason)).installs;
    this.onChange();
  }

  private watchWhileNeeded(): void {
    if (!this.session.draft.review) this.dispose();
    if (!this.session.draft.review || this.watching) return;
    const refreshSoon = (uri: vscode.Uri): void => {
      if (!vscode.workspace.getWorkspaceFolder(uri) || /\/(\.git|node_modules)\//.test(uri.path)) {
        return;
      }
      clearTimeout(this.timer);
      this.timer = setTimeout(
        () => !this.session.isRunning && reporting(() => this.session.draft.refresh()),
        SETTLE_MS,
      );
    };
    const watcher = vscode.workspace.createFileSystemWatcher('**/*');
    this.watching = vscode.Disposable.from(
      watcher,
      ...[watcher.onDidChange, watcher.onDidCreate, watcher.onDidDelete].map((on) =>
        on(refreshSoon),
      ),
      vscode.workspace.onDidChangeTextDocument(({ document }) => refreshSoon(document.uri)),
    );
  }
}

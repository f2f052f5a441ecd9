import * as vscode from 'vscode';
import type { Session } from '../../session/session';
import { reporting } from '../report';

const SETTLE_MS = 250;

/** Keeps a session's draft and verdict up with the user's files, for as long as it has either. */
export class FileFollower {
  /** Until then, the verdict is not known. */
  hasLooked = false;
  private watching: vscode.Disposable | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly subscriptions: (() => void)[];

  constructor(
    private readonly session: Session,
    onChange: () => void,
  ) {
    const follow = (): void => {
      this.watchWhileNeeded();
      onChange();
    };
    this.subscriptions = [
      session.draft.changed.add(follow),
      session.evidence.changed.add(follow),
      session.chat.onReset.add(() => this.refreshSoon()),
    ];
    void reporting(() => session.refresh()).then(() => {
      this.hasLooked = true;
      onChange();
    });
  }

  dispose(): void {
    for (const unsubscribe of this.subscriptions) unsubscribe();
    clearTimeout(this.timer);
    this.watching?.dispose();
  }

  private refreshSoon(): void {
    const { session } = this;
    clearTimeout(this.timer);
    this.timer = setTimeout(
      () => (session.isRunning ? this.refreshSoon() : reporting(() => session.refresh())),
      SETTLE_MS,
    );
  }

  private watchWhileNeeded(): void {
    const { draft, chat } = this.session;
    if (!draft.review && chat.ledger.checkResults.length === 0) {
      this.watching?.dispose();
      this.watching = undefined;
    } else {
      this.watching ??= this.watch();
    }
  }

  private watch(): vscode.Disposable {
    const onFile = (uri: vscode.Uri): void => {
      const isSource = !/\/(\.git|node_modules)\//.test(uri.path);
      if (isSource && vscode.workspace.getWorkspaceFolder(uri)) this.refreshSoon();
    };
    const watcher = vscode.workspace.createFileSystemWatcher('**/*');
    // A file may have changed since it was read, and before the watcher began.
    this.refreshSoon();
    return vscode.Disposable.from(
      watcher,
      ...[watcher.onDidChange, watcher.onDidCreate, watcher.onDidDelete].map((on) => on(onFile)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => onFile(document.uri)),
      // The editor does not watch every folder.
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.refreshSoon()),
    );
  }
}

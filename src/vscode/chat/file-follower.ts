import * as vscode from 'vscode';
import type { Session } from '../../session/session';
import { traced } from '../../util/trace';
import type { Questions } from '../host/questions';
import { reporting } from '../report';

const SETTLE_MS = 250;
const FIRST_LOOK_MS = 1000;
const LONGEST_LOOK_MS = 60_000;

/** Keeps a session's review and verdict up with the user's files, for as long as it has either. */
export class FileFollower {
  /** The verdict is not known until the files have been read once. */
  hasLooked = false;
  private watching: vscode.Disposable | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly subscriptions: (() => void)[];

  constructor(
    private readonly session: Pick<
      Session,
      'activity' | 'chat' | 'draft' | 'evidence' | 'prover' | 'refresh'
    >,
    private readonly questions: Pick<Questions, 'changed' | 'edit'>,
    onChange: () => void,
  ) {
    const follow = (): void => {
      this.watchWhileNeeded();
      onChange();
    };
    this.subscriptions = [
      session.draft.changed.add(follow),
      session.evidence.changed.add(follow),
      questions.changed.add(() => this.watchWhileNeeded()),
      session.chat.onReset.add(() => this.refreshSoon()),
    ];
    this.watchWhileNeeded();
    void reporting(() => this.refresh()).then(() => {
      this.hasLooked = true;
      onChange();
    });
  }

  dispose(): void {
    for (const unsubscribe of this.subscriptions) unsubscribe();
    clearTimeout(this.timer);
    this.watching?.dispose();
  }

  private async refresh(): Promise<void> {
    await this.session.refresh();
    await this.session.prover.loadTexts();
  }

  private refreshSoon(hasNews = true): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      if (hasNews) this.questions.edit?.review.fit().catch(traced('Following an edit'));
      if (this.session.activity.isRunning) this.refreshSoon(false);
      else void reporting(() => this.refresh());
    }, SETTLE_MS);
  }

  private watchWhileNeeded(): void {
    const { draft, chat } = this.session;
    if (!draft.review && !this.questions.edit && chat.ledger.checkResults.length === 0) {
      this.watching?.dispose();
      this.watching = undefined;
    } else {
      this.watching ??= this.watch();
    }
  }

  /** The editor's watcher starts late, without saying when, and leaves some folders out. */
  private keepLooking(): vscode.Disposable {
    let timer: NodeJS.Timeout;
    const lookAfter = (ms: number): void => {
      timer = setTimeout(() => {
        if (ms < LONGEST_LOOK_MS || vscode.window.state.focused) this.refreshSoon();
        lookAfter(Math.min(ms * 2, LONGEST_LOOK_MS));
      }, ms);
    };
    this.refreshSoon();
    lookAfter(FIRST_LOOK_MS);
    return new vscode.Disposable(() => clearTimeout(timer));
  }

  private watch(): vscode.Disposable {
    const onFile = (uri: vscode.Uri): void => {
      const isSource = !/\/(\.git|node_modules)\//.test(uri.path);
      if (isSource && vscode.workspace.getWorkspaceFolder(uri)) this.refreshSoon();
    };
    const watcher = vscode.workspace.createFileSystemWatcher('**/*');
    return vscode.Disposable.from(
      watcher,
      this.keepLooking(),
      ...[watcher.onDidChange, watcher.onDidCreate, watcher.onDidDelete].map((on) => on(onFile)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => onFile(document.uri)),
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.refreshSoon()),
    );
  }
}

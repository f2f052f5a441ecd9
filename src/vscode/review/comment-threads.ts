import * as vscode from 'vscode';
import { command } from '../report';
import { placeAt, rowOf } from './positions';
import type { FindShown } from './shown';

/** The user's comments in a review's tabs. They are the card's comments, shown on their lines. */
export class CommentThreads {
  private controller: vscode.CommentController | undefined;
  /** Each thread is keyed by everything that it shows. */
  private readonly threads = new Map<string, { thread: vscode.CommentThread; remove(): void }>();

  constructor(private readonly find: FindShown) {}

  register(): vscode.Disposable[] {
    return [
      command('addComment', ({ thread, text }: vscode.CommentReply) => {
        const shown = this.find(thread.uri);
        const place = shown && placeAt(shown, thread.range?.end.line ?? 0);
        if (place) shown.open.comment(place, text);
        thread.dispose();
      }),
      command('deleteComment', (thread: vscode.CommentThread) =>
        [...this.threads.values()].find((known) => known.thread === thread)?.remove(),
      ),
      { dispose: () => this.controller?.dispose() },
    ];
  }

  draw(): void {
    const gone = new Set(this.threads.keys());
    for (const {
      document: { uri },
    } of vscode.window.visibleTextEditors) {
      const shown = this.find(uri);
      if (!shown) continue;
      this.controller ??= this.makeController();
      for (const comment of shown.open.comments.filter(({ path }) => path === shown.file.path)) {
        const row = rowOf(shown, comment);
        const name = JSON.stringify([uri.toString(), row, comment]);
        gone.delete(name);
        if (row === undefined || this.threads.has(name)) continue;
        const thread = this.controller.createCommentThread(uri, new vscode.Range(row, 0, row, 0), [
          { author: { name: 'You' }, body: comment.text, mode: vscode.CommentMode.Preview },
        ]);
        thread.label = 'Not sent yet';
        thread.contextValue = 'unsent';
        thread.canReply = false;
        thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
        this.threads.set(name, {
          thread,
          remove: () => this.find(uri)?.open.type(comment.field, ''),
        });
      }
    }
    for (const name of gone) {
      this.threads.get(name)?.thread.dispose();
      this.threads.delete(name);
    }
  }

  private makeController(): vscode.CommentController {
    const controller = vscode.comments.createCommentController('redline.review', 'Redline review');
    controller.options = {
      prompt: 'Comment for the agent',
      placeHolder: 'What should change here?',
    };
    controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) => {
        const shown = this.find(uri);
        return shown && placeAt(shown, 0) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [];
      },
    };
    return controller;
  }
}

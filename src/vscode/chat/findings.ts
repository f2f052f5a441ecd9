import * as vscode from 'vscode';
import type { Chat } from '../../chat/chat';
import type { Finding } from '../../chat/events';
import type { EditorWorkspace } from '../host/editor-workspace';

/** A code review's findings, as comments on their lines. */
export class FindingComments {
  private comments: vscode.CommentController | undefined;
  private readonly threads = new Map<vscode.CommentThread, Finding>();

  follow(chat: Chat, workspace: EditorWorkspace): void {
    chat.onEvent.add((event) => {
      if (event.type === 'user' && event.text.startsWith('/review')) this.clear();
      if (event.type === 'finding') this.add(event.finding, workspace.uriOf(event.finding.path));
    });
  }

  /** Removes the comment, and returns what it said. */
  take(thread: vscode.CommentThread): Finding | undefined {
    const finding = this.threads.get(thread);
    this.threads.delete(thread);
    thread.dispose();
    return finding;
  }

  remove({ path, line, message }: Finding): void {
    for (const [thread, shown] of this.threads) {
      if (shown.path === path && shown.line === line && shown.message === message) {
        this.take(thread);
      }
    }
  }

  dispose(): void {
    this.comments?.dispose();
  }

  private clear(): void {
    for (const thread of this.threads.keys()) this.take(thread);
  }

  private add(finding: Finding, uri: vscode.Uri): void {
    this.comments ??= vscode.comments.createCommentController('redline', 'Redline');
    // A plain string is never rendered as Markdown.
    const comment = {
      author: { name: 'Redline' },
      body: finding.message,
      mode: vscode.CommentMode.Preview,
    };
    const thread = this.comments.createCommentThread(
      uri,
      new vscode.Range(finding.line - 1, 0, finding.line - 1, 0),
      [comment],
    );
    thread.label = `Review finding, ${finding.severity} severity`;
    thread.canReply = false;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    this.threads.set(thread, finding);
  }
}

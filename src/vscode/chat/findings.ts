import * as vscode from 'vscode';
import type { EventOf, Finding, FindingEnd } from '../../chat/events';
import { findLine } from '../../text/find-line';
import { bareLines } from '../../text/lines';
import { Problem } from '../../util/errors';
import { filesOf } from './mentions';
import type { OpenChat } from './open-chat';

/** A finding, by its chat and its event. */
export interface FindingId {
  open: OpenChat;
  seq: number;
}

/** Returns a finding with the line that its text is on now. */
export async function findingNow({ open, seq }: FindingId): Promise<Finding> {
  const event = open.chat.events.find((one) => one.seq === seq);
  if (event?.type !== 'finding') throw new Problem('That finding is not in this chat.');
  const { finding, quote } = event;
  const { text } = await (await filesOf(open.host)).openExisting(finding.path, 'read');
  const line =
    quote === undefined ? finding.line : findLine(bareLines(text), [quote], finding.line);
  if (line) return { ...finding, line };
  return {
    ...finding,
    message: `${finding.message}\nThat line has changed since. It was: ${quote}`,
  };
}

export function closeFinding({ open, seq }: FindingId, as: FindingEnd): void {
  open.chat.emit({ type: 'finding-closed', finding: seq, as });
}

/** Shows a code review's findings as comments on their lines. */
export class FindingComments {
  private comments: vscode.CommentController | undefined;
  private readonly threads = new Map<vscode.CommentThread, FindingId>();

  follow(open: OpenChat): void {
    open.chat.onEvent.add((event) => {
      if (event.type === 'user' && event.assignment === 'review') this.remove(() => true);
      if (event.type === 'finding') this.add(open, event);
      if (event.type === 'finding-closed')
        this.remove((id) => id.open === open && id.seq === event.finding);
    });
  }

  idOf(thread: vscode.CommentThread): FindingId | undefined {
    return this.threads.get(thread);
  }

  dispose(): void {
    this.comments?.dispose();
  }

  private remove(isMeant: (id: FindingId) => boolean): void {
    for (const [thread, id] of this.threads) {
      if (!isMeant(id)) continue;
      this.threads.delete(thread);
      thread.dispose();
    }
  }

  private add(open: OpenChat, { finding, seq }: EventOf<'finding'>): void {
    this.comments ??= vscode.comments.createCommentController('redline', 'Redline');
    // The Markdown is not trusted, so it has no commands and no HTML. An image would still be
    // fetched.
    const body = new vscode.MarkdownString(finding.message.replaceAll('![', '!\u200b['));
    const thread = this.comments.createCommentThread(
      open.host.workspace.uriOf(finding.path),
      new vscode.Range(finding.line - 1, 0, finding.line - 1, 0),
      [{ author: { name: 'Redline' }, body, mode: vscode.CommentMode.Preview }],
    );
    thread.label = `Review finding, ${finding.severity} severity`;
    thread.canReply = false;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    this.threads.set(thread, { open, seq });
  }
}

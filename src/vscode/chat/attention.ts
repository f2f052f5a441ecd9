import * as vscode from 'vscode';
import { titleOf } from '../../chat/store';
import { oneLine } from '../../util/text';
import { inert, reporting } from '../report';
import type { ChatView } from './chat-view';
import type { OpenChat } from './open-chat';

const IDLE = {
  text: '$(diff) Redline',
  tooltip: 'Open the Redline chat',
  command: 'redline.chat.focus',
};
// Stop must work even if the chat's page does not. The icon is still, since a spinner here
// delays the streaming reply on a machine without a GPU.
const WORKING = {
  text: '$(stop-circle) Redline: working',
  tooltip: 'Redline is working. Click to stop it.',
  command: 'redline.stop',
};

interface Need {
  key: string;
  text: string;
}

function needOf({
  questions: { approval, question, edit },
  draftPanel,
}: OpenChat): Need | undefined {
  if (approval) {
    const { id, subject } = approval.request;
    return { key: `ask ${id} ${subject}`, text: 'Redline needs your approval' };
  }
  if (question) return { key: `question ${question.id}`, text: 'Redline has a question' };
  if (edit)
    return { key: `review ${edit.review.id}`, text: 'Redline has changes for you to review' };
  return draftPanel.open && { key: 'draft', text: 'Redline has a draft for you to review' };
}

/** Tells the user about the chats that are out of sight. */
export class Attention {
  private readonly status = vscode.window.createStatusBarItem(
    'redline.status',
    vscode.StatusBarAlignment.Right,
  );
  private readonly known = new WeakMap<
    OpenChat,
    { toldOf?: string; wasInTurn: boolean; isTask: boolean }
  >();

  constructor(private readonly show: (id: string) => Promise<void>) {
    this.status.name = 'Redline';
  }

  update(chats: OpenChat[], views: ChatView[], inUse: OpenChat): void {
    for (const open of chats) {
      const [need, { isInTurn }, before] = [needOf(open), open.session, this.known.get(open)];
      const isTask = open.work !== undefined || open.isCompeting;
      this.known.set(open, { toldOf: need?.key, wasInTurn: isInTurn, isTask });
      const hasEnded = before?.wasInTurn && !isInTurn;
      // A task's end is announced by its queue, and an attempt's by its table.
      if (
        (hasEnded && before.isTask) ||
        views.some((view) => view.shown === open && view.isVisible)
      )
        continue;
      if (need && need.key !== before?.toldOf) this.notify(need.text, open);
      else if (hasEnded) this.notify('Redline has ended its turn', open);
    }

    const waiting = chats.filter(needOf);
    const [first] = waiting;
    const tooltip = first ? `${needOf(first)?.text}.` : '';
    for (const view of views) view.setBadge(waiting.length, tooltip);
    const command = first && {
      title: 'Show',
      command: 'redline.reviewTask',
      arguments: [{ id: first.chat.id }],
    };
    const usual = inUse.session.activity.isRunning ? WORKING : IDLE;
    // Stop stays within reach while the chat in use works, whatever the others need.
    const needsUser = first && (usual === IDLE || waiting.includes(inUse));
    Object.assign(
      this.status,
      needsUser ? { text: '$(bell-dot) Redline', tooltip, command } : usual,
    );
    this.status.backgroundColor = first && new vscode.ThemeColor('statusBarItem.warningBackground');
    this.status.show();
  }

  dispose(): void {
    this.status.dispose();
  }

  private notify(text: string, { chat }: OpenChat): void {
    void vscode.window
      .showInformationMessage(inert(`${text}: ${oneLine(titleOf(chat.events), 50)}`), 'Show')
      .then((answer) => answer && reporting(() => this.show(chat.id)));
  }
}

import * as vscode from 'vscode';
import type { ViewState } from '../../webview/protocol';
import type { ChatView } from './chat-view';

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

function needOf({ approval, review, draft }: ViewState): { key: string; text: string } | undefined {
  if (approval) {
    return { key: `ask ${approval.id} ${approval.subject}`, text: 'Redline needs your approval.' };
  }
  if (draft) return { key: 'draft', text: 'Redline has a draft for you to review.' };
  return review && { key: `review ${review.id}`, text: 'Redline has changes for you to review.' };
}

/** Tells the user about the agent when the chat is out of sight. */
export class Attention {
  private readonly status = vscode.window.createStatusBarItem(
    'redline.status',
    vscode.StatusBarAlignment.Right,
  );
  private toldOf: string | undefined;
  private wasRunning = false;

  constructor(private readonly view: ChatView) {
    this.status.name = 'Redline';
  }

  update(state: ViewState): void {
    const need = needOf(state);
    const hasFinished = this.wasRunning && !state.running;
    if (need && need.key !== this.toldOf) this.notify(need.text);
    else if (hasFinished) this.notify('Redline has ended its turn.');
    this.toldOf = need?.key;
    this.wasRunning = state.running;

    this.view.setBadge(need?.text);
    const usual = state.running ? WORKING : IDLE;
    const look = need ? { ...IDLE, text: '$(bell-dot) Redline', tooltip: need.text } : usual;
    Object.assign(this.status, look);
    this.status.backgroundColor = need && new vscode.ThemeColor('statusBarItem.warningBackground');
    this.status.show();
  }

  dispose(): void {
    this.status.dispose();
  }

  private notify(text: string): void {
    if (this.view.isVisible) return;
    void vscode.window
      .showInformationMessage(text, 'Show')
      .then((answer) => answer && this.view.compose());
  }
}

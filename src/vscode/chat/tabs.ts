import * as vscode from 'vscode';
import * as z from 'zod';
import { titleOf } from '../../chat/store';
import { Id } from '../../util/stored';
import { oneLine } from '../../util/text';
import { reporting } from '../report';
import type { ChatView } from './chat-view';

const TYPE = 'redline.chatTab';
const PageState = z.object({ chatId: Id });

/** Chats in editor tabs. Closing one leaves its chat at work. */
export class ChatTabs {
  private readonly panels = new Map<ChatView, vscode.WebviewPanel>();

  constructor(
    private readonly viewOf: (id: string) => Promise<ChatView>,
    private readonly onChange: () => void,
    private readonly onClose: (view: ChatView) => void,
  ) {}

  get views(): ChatView[] {
    return [...this.panels.keys()];
  }

  register(): vscode.Disposable {
    return vscode.window.registerWebviewPanelSerializer(TYPE, {
      deserializeWebviewPanel: (panel, state) =>
        reporting(async () => {
          const id = PageState.safeParse(state).data?.chatId;
          if (id) this.fill(panel, await this.viewOf(id));
          else panel.dispose();
        }),
    });
  }

  async open(id: string): Promise<ChatView> {
    const view = await this.viewOf(id);
    const column = this.panels.size > 0 ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
    this.fill(
      vscode.window.createWebviewPanel(TYPE, 'Redline', column, { retainContextWhenHidden: true }),
      view,
    );
    return view;
  }

  close(id: string): void {
    for (const [{ shown }, panel] of this.panels) if (shown.chat.id === id) panel.dispose();
  }

  updateTitles(): void {
    for (const [{ shown }, panel] of this.panels)
      panel.title = oneLine(titleOf(shown.chat.events), 30);
  }

  private fill(panel: vscode.WebviewPanel, view: ChatView): void {
    this.panels.set(view, panel);
    view.resolveWebviewView(panel);
    panel.onDidDispose(() => {
      this.panels.delete(view);
      this.onClose(view);
      view.dispose();
      this.onChange();
    });
    this.onChange();
  }
}

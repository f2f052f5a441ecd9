import * as vscode from 'vscode';
import type { Chat } from '../../chat/chat';
import { chatMarkdown } from '../../chat/markdown';
import type { ChatInfo } from '../../chat/store';
import { oneLine, plural } from '../../util/text';
import type { OpenFolders } from '../open-folders';
import { reporting, withoutIcons } from '../report';
import type { ChatViews } from './chat-views';

interface ChatItem extends vscode.QuickPickItem {
  chat: ChatInfo;
}

interface HistoryScope {
  views: ChatViews;
  folders: OpenFolders;
}

interface HistoryButton extends vscode.QuickInputButton {
  run(scope: HistoryScope, chat: ChatInfo): Promise<void>;
}

function chatOf({ folders }: HistoryScope, id: string): Chat {
  return folders.chats.all.get(id)?.chat ?? folders.hostOfChat(id).store.open(id);
}

export async function exportChat(chat: Chat): Promise<void> {
  const content = chatMarkdown(chat.events);
  await vscode.window.showTextDocument(
    await vscode.workspace.openTextDocument({ language: 'markdown', content }),
  );
}

async function rename(scope: HistoryScope, chat: ChatInfo): Promise<void> {
  const title = await vscode.window.showInputBox({ title: 'Rename chat', value: chat.title });
  if (title?.trim()) chatOf(scope, chat.id).emit({ type: 'title', title });
  await showHistory(scope);
}

async function remove(scope: HistoryScope, chat: ChatInfo): Promise<void> {
  const open = scope.folders.chats.all.get(chat.id);
  const isWorking =
    open && (open.session.activity.isRunning || open.session.jobs.running.length > 0);
  const detail = `${isWorking ? 'It is still working, and will be stopped. ' : ''}Its draft, if it has one, goes with it. Your files stay as they are.`;
  const answer = await vscode.window.showWarningMessage(
    `Delete “${chat.title}”?`,
    { modal: true, detail },
    isWorking ? 'Stop and Delete' : 'Delete',
  );
  if (!answer) return;
  const { folders, views } = scope;
  await folders.tasks.queueOf(chat.id)?.remove(chat.id);
  await views.forget(chat.id);
  await folders.hostOfChat(chat.id).store.remove(chat.id);
}

const ACTIONS: HistoryButton[] = [
  { iconPath: new vscode.ThemeIcon('edit'), tooltip: 'Rename', run: rename },
  {
    iconPath: new vscode.ThemeIcon('markdown'),
    tooltip: 'Export to Markdown',
    run: (scope, { id }) => exportChat(chatOf(scope, id)),
  },
  { iconPath: new vscode.ThemeIcon('trash'), tooltip: 'Delete', run: remove },
];

function timeSince(time: number): string {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  const hours = Math.floor(minutes / 60);
  if (hours >= 24) return `${plural(Math.floor(hours / 24), 'day')} ago`;
  if (hours >= 1) return `${plural(hours, 'hour')} ago`;
  return minutes >= 1 ? `${plural(minutes, 'minute')} ago` : 'just now';
}

function itemsFor(chats: ChatInfo[], query: string): ChatItem[] {
  const wanted = query.trim().toLowerCase();
  return chats.flatMap((chat) => {
    const inTitle = chat.title.toLowerCase().includes(wanted);
    const at = inTitle ? -1 : chat.text.toLowerCase().indexOf(wanted);
    if (!inTitle && at === -1) return [];
    return {
      chat,
      label: withoutIcons(chat.title),
      description: timeSince(chat.updatedAt),
      detail: inTitle ? undefined : oneLine(chat.text.slice(Math.max(0, at - 30)), 100),
      buttons: ACTIONS,
      alwaysShow: true,
    };
  });
}

export async function showHistory(scope: HistoryScope): Promise<void> {
  const chats = await scope.folders.storedChats();
  const picker = vscode.window.createQuickPick<ChatItem>();
  const close = (then: () => Promise<void>): void => {
    picker.dispose();
    void reporting(then);
  };
  picker.placeholder =
    chats.length > 0 ? 'Search chats by title or text' : 'This workspace has no chats yet';
  picker.items = itemsFor(chats, '');
  picker.onDidChangeValue((query) => {
    picker.items = itemsFor(chats, query);
  });
  picker.onDidAccept(() => {
    const [item] = picker.selectedItems;
    if (item) close(() => scope.views.open(item.chat.id).then((view) => view.compose()));
  });
  picker.onDidTriggerItemButton(({ button, item }) =>
    close(() => (button as HistoryButton).run(scope, item.chat)),
  );
  picker.onDidHide(() => picker.dispose());
  picker.show();
}

import type * as vscode from 'vscode';
import type { Chat } from '../../chat/chat';
import type { ChatStore } from '../../chat/store';
import { reporting } from '../report';

const KEY = 'lastChat';

export function rememberChat({ workspaceState }: vscode.ExtensionContext, chat: Chat): void {
  void workspaceState.update(KEY, chat.id);
}

/** The chat that this window showed last, or a new one if that cannot be opened. */
export async function lastChat(
  { workspaceState }: vscode.ExtensionContext,
  store: ChatStore,
): Promise<Chat> {
  const id = String(workspaceState.get(KEY));
  let chat = store.open();
  await reporting(async () => {
    if (store.has(id)) chat = await store.load(id);
  });
  return chat;
}

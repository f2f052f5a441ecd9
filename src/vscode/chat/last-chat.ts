import type * as vscode from 'vscode';
import { Id } from '../../util/stored';
import { reporting } from '../report';
import type { Chats } from './chats';
import type { OpenChat } from './open-chat';

const KEY = 'lastChat';

export function rememberChat(
  { workspaceState }: vscode.ExtensionContext,
  { chat }: OpenChat,
): void {
  void workspaceState.update(KEY, chat.id);
}

/**
 * Opens the chat that the sidebar showed last, which may hold only unsent text, or a new one if
 * that fails.
 */
export async function lastChat(
  { workspaceState }: vscode.ExtensionContext,
  chats: Chats,
): Promise<OpenChat> {
  const id = Id.safeParse(workspaceState.get(KEY)).data;
  let open: OpenChat | undefined;
  await reporting(async () => {
    if (id) open = await chats.get(id);
  });
  return open ?? chats.get();
}

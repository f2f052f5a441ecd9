import type * as vscode from 'vscode';
import * as z from 'zod';
import { Id } from '../../util/stored';
import type { Chats } from './chats';
import type { OpenChat } from './open-chat';

const KEY = 'chatsSetAside';
const Ids = z.array(Id).catch([]);

export function holdsOnlyUnsent({ chat, unsent }: OpenChat): boolean {
  return !chat.hasBegun && Object.keys(unsent.fields).length + unsent.attachments.length > 0;
}

/**
 * Call this on leaving a chat. History lists no chat that has not begun, so its unsent text would
 * be lost.
 */
export function setAside(state: vscode.Memento, open: OpenChat): void {
  if (holdsOnlyUnsent(open)) void state.update(KEY, [...Ids.parse(state.get(KEY)), open.chat.id]);
}

/** The id of the chat that was set aside last, and is still as it was left. */
export async function takeSetAside(
  state: vscode.Memento,
  chats: Chats,
): Promise<string | undefined> {
  const ids = Ids.parse(state.get(KEY));
  for (let id = ids.pop(); id; id = ids.pop()) {
    void state.update(KEY, [...ids]);
    const open = await chats.get(id);
    if (holdsOnlyUnsent(open) && !open.isWatched) return id;
  }
  return undefined;
}

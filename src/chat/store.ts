import { join } from 'node:path';
import { newId, sha256 } from '../util/hash';
import type { Root } from '../workspace/workspace';
import { Chat } from './chat';

/** Where Redline keeps what belongs to one workspace. */
export function workspaceFolder(home: string, roots: Root[]): string {
  const key = sha256(roots.map(({ dir, name }) => dir ?? name).join('\n')).slice(0, 16);
  return join(home, 'workspaces', key);
}

/** The chats of one workspace, each a folder. There is no index to lose. */
export class ChatStore {
  private readonly folder: string;

  constructor(home: string, roots: Root[]) {
    this.folder = join(workspaceFolder(home, roots), 'chats');
  }

  /** Nothing is stored until the chat has an event. */
  open(id: string = newId()): Chat {
    return new Chat(join(this.folder, id));
  }
}

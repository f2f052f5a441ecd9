import type * as vscode from 'vscode';
import { ChatStore } from '../chat/store';
import { Chats } from './chat/chats';
import { EditorHost } from './host/editor-host';
import type { Models } from './host/models';
import { BackgroundTasks } from './tasks/tasks';

/** What belongs to the window's folders, and is made anew when they change. */
export class OpenFolders {
  readonly host: EditorHost;
  readonly store: ChatStore;
  readonly chats: Chats;
  readonly tasks: BackgroundTasks;

  constructor(context: vscode.ExtensionContext, models: Models) {
    this.host = new EditorHost(context, models);
    this.store = new ChatStore(this.host.home, this.host.workspace.roots);
    this.chats = new Chats(this.host, this.store, context.workspaceState, (id) =>
      this.tasks.queue.all.some(
        (task) => task.id === id && (task.state === 'queued' || task.state === 'running'),
      ),
    );
    this.tasks = new BackgroundTasks(this.host, this.chats);
  }

  /** Takes up what was under way when the window last closed. */
  async resume(): Promise<void> {
    await this.tasks.resume();
    await this.chats.restore();
  }

  async close(): Promise<void> {
    this.chats.keepWaiting();
    await Promise.all([this.host.servers.close(), this.tasks.queue.close(), this.chats.close()]);
  }
}

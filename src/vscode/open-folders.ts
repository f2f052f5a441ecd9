import type * as vscode from 'vscode';
import { ChatStore } from '../chat/store';
import { EditorHost } from './host/editor-host';
import type { Models } from './host/models';
import { BackgroundTasks } from './tasks/tasks';

/** What belongs to the window's folders, and is made anew when they change. */
export class OpenFolders {
  readonly host: EditorHost;
  readonly store: ChatStore;
  readonly tasks: BackgroundTasks;

  constructor(context: vscode.ExtensionContext, models: Models) {
    this.host = new EditorHost(context, models);
    this.store = new ChatStore(this.host.home, this.host.workspace.roots);
    this.tasks = new BackgroundTasks(this.host, this.store);
  }

  async close(): Promise<void> {
    await Promise.all([this.host.servers.close(), this.tasks.queue.close()]);
  }
}

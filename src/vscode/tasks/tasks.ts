import { join } from 'node:path';
import * as vscode from 'vscode';
import { workspaceFolder } from '../../chat/store';
import { TaskQueue } from '../../tasks/queue';
import { runTask } from '../../tasks/run-task';
import type { Runner, Task } from '../../tasks/task';
import { oneLine } from '../../util/text';
import type { Chats } from '../chat/chats';
import type { OpenChat } from '../chat/open-chat';
import type { EditorHost } from '../host/editor-host';
import { setting } from '../host/settings';
import { inert, reporting } from '../report';

/** The workspace's background tasks. Each is a chat with a draft of its own, and limits. */
export class BackgroundTasks {
  readonly queue: TaskQueue;

  constructor(
    editor: EditorHost,
    private readonly chats: Chats,
  ) {
    const { home, workspace } = editor;
    this.queue = new TaskQueue({
      folder: join(workspaceFolder(home, workspace.roots), 'tasks'),
      run: this.run,
      concurrency: () => setting('backgroundConcurrency'),
    });
    this.queue.onEnd.add((task) => reporting(() => this.announce(task)));
  }

  async resume(): Promise<void> {
    for (const problem of await this.queue.load()) {
      void vscode.window.showWarningMessage(inert(problem));
    }
    this.queue.start();
  }

  /** It takes the attachments and the mode of the chat in which it was typed. */
  async add(request: string, from: OpenChat): Promise<void> {
    const open = await this.chats.get();
    const { id } = open.chat;
    open.setMode(from.mode);
    open.chat.emit({ type: 'user', text: request, attachments: from.unsent.attachments });
    await this.queue.add({ id, request, priority: 0, limits: setting('backgroundLimits') });
    from.unsent.attach([]);
    this.queue.start();
  }

  private readonly run: Runner = async (task, signal, onProgress) => {
    const open = await this.chats.get(task.id);
    open.work = task;
    return runTask(open.session, task, signal, onProgress).finally(() => {
      open.work = undefined;
    });
  };

  private async announce(task: Task): Promise<void> {
    const verb = task.outcome === 'finished' ? 'is ready' : 'did not finish';
    const answer = await vscode.window.showInformationMessage(
      inert(`A background task ${verb}: ${oneLine(task.request, 60)}`),
      'Review',
    );
    if (answer) await vscode.commands.executeCommand('redline.reviewTask', task);
  }
}

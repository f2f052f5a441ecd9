import { join } from 'node:path';
import * as vscode from 'vscode';
import type { Attachment } from '../../chat/attachment';
import { type ChatStore, workspaceFolder } from '../../chat/store';
import type { Host } from '../../session/host';
import { TaskQueue } from '../../tasks/queue';
import { runTask, taskSession } from '../../tasks/run-task';
import type { Runner, Task } from '../../tasks/task';
import { newId } from '../../util/hash';
import { oneLine } from '../../util/text';
import type { EditorHost } from '../host/editor-host';
import { setting } from '../host/settings';
import { inert, reporting } from '../report';

/** The workspace's background tasks. Each is a chat with a draft of its own. */
export class BackgroundTasks {
  readonly queue: TaskQueue;

  constructor(
    private readonly editor: EditorHost,
    private readonly store: ChatStore,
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

  async add(request: string, attachments: Attachment[]): Promise<void> {
    const id = newId();
    this.store.open(id).emit({ type: 'user', text: request, attachments });
    await this.queue.add({ id, request, priority: 0, limits: setting('backgroundLimits') });
    this.queue.start();
  }

  private readonly run: Runner = (task, signal, onProgress) => {
    const { editor } = this;
    // No MCP servers: their tools act outside the draft, and nobody is there to approve that.
    const host: Host = {
      workspace: editor.workspace,
      approver: editor.approver,
      home: editor.home,
      settings: () => editor.settings(),
      model: () => editor.model(),
      checks: editor.checks,
    };
    return runTask(taskSession(host, this.store.open(task.id), task), task, signal, onProgress);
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

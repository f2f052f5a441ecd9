import { join } from 'node:path';
import * as vscode from 'vscode';
import { workspaceFolder } from '../../chat/store';
import { outcomeOfWork, type WorkOutcome } from '../../chat/work-outcome';
import { taskMessage } from '../../session/slash';
import { TaskQueue } from '../../tasks/queue';
import { runTask } from '../../tasks/run-task';
import type { Task, TaskRunner } from '../../tasks/task';
import { Listeners } from '../../util/listeners';
import { oneLine } from '../../util/text';
import { trace } from '../../util/trace';
import type { Chats } from '../chat/chats';
import type { OpenChat } from '../chat/open-chat';
import type { EditorHost } from '../host/editor-host';
import { setting } from '../host/settings';
import { inert, reporting } from '../report';

const VERBS: Partial<Record<WorkOutcome, string>> = {
  failing: 'fails its checks',
  unchanged: 'has ended without a change',
};

/** The workspace's background tasks. Each is a chat with a draft of its own, and limits. */
export class BackgroundTasks {
  readonly changed = new Listeners();
  private readonly unopenable = new Set<string>();
  private readonly queues = new Map<EditorHost, TaskQueue>();

  constructor(private readonly chats: Chats) {}

  get all(): Task[] {
    return [...this.queues.values()].flatMap((queue) => queue.all);
  }

  queueOf(id: string): TaskQueue | undefined {
    return [...this.queues.values()].find((queue) => queue.all.some((task) => task.id === id));
  }

  async resume(host: EditorHost): Promise<void> {
    const queue = this.queueIn(host);
    for (const problem of await queue.load()) {
      void vscode.window.showWarningMessage(inert(problem));
    }
    queue.start();
    await this.openChats();
  }

  async lookElsewhere(): Promise<void> {
    for (const queue of this.queues.values()) {
      await queue.load();
      queue.start();
    }
    await this.openChats();
  }

  /** Only its chat knows how a task stands. */
  private async openChats(): Promise<void> {
    for (const { id } of this.all) {
      if (this.chats.all.has(id) || this.unopenable.has(id)) continue;
      await this.chats.get(id).catch((error) => {
        trace('Opening a task', error);
        this.unopenable.add(id);
      });
      this.changed.notify();
    }
  }

  async leave(host: EditorHost): Promise<void> {
    const queue = this.queues.get(host);
    this.queues.delete(host);
    await queue?.close();
  }

  /** A new task takes the attachments and the mode of the chat in which it was typed. */
  async add(request: string, from: OpenChat): Promise<void> {
    await from.sendWith(request, async (attachments) => {
      const message = await taskMessage(request, from.session.host);
      const open = await this.chats.get();
      const { id } = open.chat;
      open.takeModeOf(from);
      open.setReviewMode('draft');
      open.chat.emit({ type: 'user', ...message, attachments });
      const queue = this.queueIn(open.host);
      await queue.add({ id, request, priority: 0, limits: setting('backgroundLimits') });
      queue.start();
    });
  }

  private queueIn(host: EditorHost): TaskQueue {
    const known = this.queues.get(host);
    if (known) return known;
    const queue = new TaskQueue({
      folder: join(workspaceFolder(host.home, host.workspace.roots), 'tasks'),
      run: this.run,
      concurrency: () => setting('backgroundConcurrency'),
    });
    queue.changed.add(() => this.changed.notify());
    queue.onEnd.add((task) => reporting(() => this.announce(task)));
    this.queues.set(host, queue);
    return queue;
  }

  private readonly run: TaskRunner = async (task, signal, onProgress) => {
    const open = await this.chats.get(task.id);
    // The user may have taken it to its end in its own chat.
    const end = open.chat.events.findLast((event) => event.type === 'end');
    if (!open.chat.ledger.isOpen && end?.outcome === 'finished')
      return { outcome: 'finished', spent: task.spent };
    open.setReviewMode('draft');
    open.work = task;
    return runTask(open.session, task, signal, onProgress).finally(() => {
      open.work = undefined;
    });
  };

  private async announce(task: Task): Promise<void> {
    const { chat } = await this.chats.get(task.id);
    const verb =
      task.outcome === 'finished' ? (VERBS[outcomeOfWork(chat)] ?? 'is ready') : 'did not finish';
    const answer = await vscode.window.showInformationMessage(
      inert(`A background task ${verb}: ${oneLine(task.request, 60)}`),
      'Review',
    );
    if (answer) await vscode.commands.executeCommand('redline.reviewTask', task);
  }
}

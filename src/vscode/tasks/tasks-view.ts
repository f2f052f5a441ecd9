import * as vscode from 'vscode';
import type { TaskQueue } from '../../tasks/queue';
import type { Task } from '../../tasks/task';
import { Problem } from '../../util/errors';
import { oneLine, plural } from '../../util/text';
import type { Controller } from '../controller';
import { command } from '../report';

const LOOKS: Record<string, [icon: string, words: string]> = {
  queued: ['clock', 'Queued'],
  running: ['loading~spin', 'Running'],
  cancelled: ['circle-slash', 'Cancelled'],
  finished: ['pass', 'Ready'],
  stopped: ['circle-slash', 'Stopped'],
  limit: ['debug-pause', 'At its limit'],
  stuck: ['debug-pause', 'Stuck'],
  failed: ['error', 'Failed'],
};

function itemOf(task: Task, activity: string | undefined): vscode.TreeItem {
  const look = task.state === 'ended' ? (task.outcome ?? 'failed') : task.state;
  const [icon = '', words] = LOOKS[look] ?? [];
  const isRetrying = task.state === 'queued' && task.attempts > 0;
  const item = new vscode.TreeItem(oneLine(task.request, 32));
  item.id = task.id;
  item.iconPath = new vscode.ThemeIcon(icon);
  item.description = [
    isRetrying ? 'Will retry' : words,
    task.spent.steps > 0 && plural(task.spent.steps, 'step'),
    activity ?? task.message,
  ]
    .filter(Boolean)
    .join(' · ');
  item.tooltip = `${task.request}\n\n${item.description}\n${plural(task.spent.tokens, 'token')}`;
  item.contextValue = look;
  return item;
}

export function registerTasksView(controller: Controller): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<void>();
  const queue = (): TaskQueue => controller.folders.tasks.queue;
  const update = (): void => {
    changed.fire();
    void vscode.commands.executeCommand('setContext', 'redline.hasTasks', queue().all.length > 0);
  };
  controller.tasksChanged.add(update);
  return [
    vscode.window.registerTreeDataProvider<Task>('redline.tasks', {
      onDidChangeTreeData: changed.event,
      getChildren: () => queue().all.toReversed(),
      getTreeItem: (task) => ({
        ...itemOf(task, queue().activityOf(task.id)),
        command: { title: 'Review', command: 'redline.reviewTask', arguments: [task] },
      }),
    }),
    command('reviewTask', async ({ id }: Task) => {
      const state = queue().all.find((task) => task.id === id)?.state;
      if (state === 'queued' || state === 'running') {
        throw new Problem('That task has not ended. Cancel it to review its draft so far.');
      }
      await controller.open(id);
      await controller.view.compose();
    }),
    command('cancelTask', ({ id }: Task) => queue().cancel(id)),
    command('retryTask', async ({ id }: Task) => {
      if (controller.session.chat.id === id) await controller.open();
      await queue().retry(id);
    }),
    command('runTaskNext', ({ id }: Task) => queue().runNext(id)),
    command('removeTask', ({ id }: Task) => queue().remove(id)),
  ];
}

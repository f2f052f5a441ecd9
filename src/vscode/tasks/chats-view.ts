import * as vscode from 'vscode';
import { titleOf } from '../../chat/store';
import { outcomeOfWork, type WorkOutcome } from '../../chat/work-outcome';
import type { Task } from '../../tasks/task';
import { Problem } from '../../util/errors';
import { joinLines, oneLine, plural } from '../../util/text';
import type { ChatViews } from '../chat/chat-views';
import type { ChatStatus, OpenChat } from '../chat/open-chat';
import type { OpenFolders } from '../open-folders';
import { command } from '../report';

const LOOKS: Record<string, [icon: string, words: string]> = {
  queued: ['clock', 'Queued'],
  running: ['sync', 'Working'],
  cancelled: ['circle-slash', 'Cancelled'],
  finished: ['circle-large-outline', 'Ended'],
  stopped: ['circle-slash', 'Stopped'],
  limit: ['debug-pause', 'At its limit'],
  stuck: ['debug-pause', 'Stuck'],
  failed: ['error', 'Failed'],
};

const STATUSES: Record<ChatStatus, [icon: string, words: string]> = {
  working: ['sync', 'Working'],
  waiting: ['bell-dot', 'Waiting for you'],
  done: ['pass', 'Done'],
  failed: ['error', 'Failed'],
  paused: ['debug-pause', 'Paused'],
};

const OUTCOMES: Record<WorkOutcome, [icon: string, words: string]> = {
  ready: ['bell-dot', 'Ready'],
  failing: ['error', 'Checks failed'],
  unchanged: ['dash', 'No changes'],
  accepted: ['pass', 'Accepted'],
  partial: ['pass', 'Partly accepted'],
  rejected: ['circle-slash', 'Rejected'],
  reverted: ['discard', 'Reverted'],
};

/** The state comes first, since a narrow list cuts what follows. */
function rowOf(id: string, title: string, [icon, words]: [string, string]): vscode.TreeItem {
  const item = new vscode.TreeItem(words);
  item.id = id;
  item.iconPath = new vscode.ThemeIcon(icon);
  item.description = oneLine(title, 80);
  item.accessibilityInformation = { label: `${words}: ${item.description}` };
  item.command = { title: 'Open', command: 'redline.reviewTask', arguments: [{ id }] };
  return item;
}

function chatRow({ chat, status }: OpenChat): vscode.TreeItem {
  const title = titleOf(chat.events);
  return { ...rowOf(chat.id, title, STATUSES[status]), tooltip: title, contextValue: 'chat' };
}

function taskRow(
  task: Task,
  activity: string | undefined,
  open: OpenChat | undefined,
): vscode.TreeItem {
  const look = task.state === 'ended' ? (task.outcome ?? 'failed') : task.state;
  const isRetrying = task.state === 'queued' && task.attempts > 0;
  let state: [string, string] = isRetrying ? ['clock', 'Will retry'] : (LOOKS[look] ?? ['', '']);
  // The user may have gone on with its chat, or decided its draft.
  if (open?.session.isInTurn) state = STATUSES[open.status];
  else if (open && look === 'finished') state = OUTCOMES[outcomeOfWork(open.chat)];
  const item = rowOf(task.id, task.request, state);
  const spent = `${plural(task.spent.steps, 'step')}, ${plural(task.spent.tokens, 'token')}`;
  item.tooltip = joinLines(task.request, '\n', activity ?? task.message, spent);
  item.contextValue = look;
  return item;
}

type Row = Pick<Task, 'id'>;

/** The list of this window's chats and the workspace's tasks. */
export function registerChatsView(
  views: ChatViews,
  folders: OpenFolders,
  listed: () => OpenChat[],
): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<void>();
  const { tasks } = folders;
  let rows = new Map<string, vscode.TreeItem>();
  let shown = '[]';
  views.refreshed.add(() => {
    const { all } = folders.chats;
    const begun = listed().filter(
      ({ chat: { ledger }, session }) =>
        ledger.requests.length + ledger.attempts.length > 0 || session.activity.isRunning,
    );
    rows = new Map([
      ...begun.map((open) => [open.chat.id, chatRow(open)] as const),
      ...tasks.all.map((task) => {
        const activity = tasks.queueOf(task.id)?.activityOf(task.id);
        return [task.id, taskRow(task, activity, all.get(task.id))] as const;
      }),
    ]);
    const isNeeded = tasks.all.length > 0 || begun.some((open) => open !== views.sidebar.shown);
    const now = JSON.stringify(isNeeded ? [...rows] : []);
    if (now === shown) return;
    shown = now;
    changed.fire();
    void vscode.commands.executeCommand('setContext', 'redline.hasTasks', isNeeded);
  });
  return [
    vscode.window.registerTreeDataProvider<Row>('redline.tasks', {
      onDidChangeTreeData: changed.event,
      // Ids sort by time.
      getChildren: () =>
        [...rows.keys()]
          .sort()
          .reverse()
          .map((id) => ({ id })),
      getTreeItem: ({ id }) => rows.get(id) ?? {},
    }),
    command('reviewTask', async ({ id }: Row) => (await views.open(id)).compose()),
    command('openInTab', (row?: Row) => views.openInTab(row?.id)),
    command('cancelTask', ({ id }: Row) => tasks.queueOf(id)?.cancel(id)),
    command('retryTask', ({ id }: Row) => tasks.queueOf(id)?.retry(id)),
    command('runTaskNext', ({ id }: Row) => tasks.queueOf(id)?.runNext(id)),
    command('removeTask', async ({ id }: Row) => {
      await tasks.queueOf(id)?.remove(id);
      if (folders.chats.all.get(id)?.session.activity.isRunning) {
        throw new Problem('That chat is still working. Stop it first.');
      }
      await views.forget(id);
    }),
  ];
}

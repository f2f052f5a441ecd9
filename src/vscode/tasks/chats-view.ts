import * as vscode from 'vscode';
import { type ChatState, isUnfinished, STATE_WORDS } from '../../chat/state';
import { titleOf } from '../../chat/store';
import type { Task } from '../../tasks/task';
import { Problem } from '../../util/errors';
import { joinLines, oneLine, plural } from '../../util/text';
import type { ChatViews } from '../chat/chat-views';
import type { OpenChat } from '../chat/open-chat';
import type { OpenFolders } from '../open-folders';
import { command } from '../report';

type RowState = ChatState | 'queued' | 'retrying' | 'cancelled' | 'unchanged';

/** Rows are listed in this order: what needs the user, what is under way, and what is over. */
const ICONS: Partial<Record<RowState, string>>[] = [
  { waiting: 'bell-dot', ready: 'bell-dot', failing: 'error' },
  {
    working: 'sync',
    elsewhere: 'multiple-windows',
    job: 'server-process',
    queued: 'clock',
    retrying: 'clock',
  },
  {
    interrupted: 'debug-pause',
    limit: 'debug-pause',
    stuck: 'debug-pause',
    failed: 'error',
    stopped: 'circle-slash',
    cancelled: 'circle-slash',
    rejected: 'circle-slash',
    done: 'pass',
    accepted: 'pass',
    partial: 'pass',
    unchanged: 'dash',
    reverted: 'discard',
  },
];
const WORDS: Record<RowState, string> = {
  ...STATE_WORDS,
  queued: 'Queued',
  retrying: 'Will retry',
  cancelled: 'Cancelled',
  unchanged: 'No changes',
};

interface ListRow extends vscode.TreeItem {
  id: string;
  group: number;
}

/** The state comes first, since a narrow list cuts what follows. */
function rowOf(id: string, title: string, state: RowState): ListRow {
  const group = ICONS.findIndex((icons) => state in icons);
  const description = oneLine(title, 80);
  return {
    id,
    group,
    label: WORDS[state],
    description,
    iconPath: new vscode.ThemeIcon(ICONS[group]?.[state] ?? 'dash'),
    accessibilityInformation: { label: `${WORDS[state]}: ${description}` },
    command: { title: 'Open', command: 'redline.reviewTask', arguments: [{ id }] },
  };
}

function chatRow({ chat, state }: OpenChat): ListRow {
  const title = titleOf(chat.events);
  return { ...rowOf(chat.id, title, state), tooltip: title, contextValue: 'chat' };
}

/** A task stands as its chat does. The queue adds only why a chat is not at work. */
function stateOfTask(task: Task, ofChat: ChatState | undefined): RowState {
  const isAtWork = ofChat === 'working' || ofChat === 'waiting' || ofChat === 'elsewhere';
  if (isAtWork) return ofChat;
  if (task.state === 'running') return 'working';
  if (task.state === 'queued' && (!ofChat || isUnfinished(ofChat)))
    return task.attempts > 0 ? 'retrying' : 'queued';
  const isCutOff = ofChat === undefined || ofChat === 'interrupted';
  if (task.state === 'cancelled' && (isCutOff || ofChat === 'stopped')) return 'cancelled';
  if (task.outcome === 'failed' && isCutOff) return 'failed';
  return ofChat === 'done' || !ofChat ? 'unchanged' : ofChat;
}

function taskRow(task: Task, activity: string | undefined, open: OpenChat | undefined): ListRow {
  const state = stateOfTask(task, open?.state);
  const spent = `${plural(task.spent.steps, 'step')}, ${plural(task.spent.tokens, 'token')}`;
  const isDue = task.state === 'queued' || task.state === 'running';
  const why =
    state === 'queued'
      ? 'It waits for another task to end.'
      : /failed|retrying|limit|stuck/.test(state) && task.message;
  return {
    ...rowOf(task.id, task.request, state),
    tooltip: joinLines(task.request, '\n', activity ?? why, spent),
    contextValue: isDue ? task.state : state,
  };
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
  let rows = new Map<string, ListRow>();
  let shown = '[]';
  views.refreshed.add(() => {
    const { all } = folders.chats;
    const begun = listed().filter(
      ({ chat: { ledger }, session }) =>
        ledger.requests.length + ledger.attemptChats.length > 0 ||
        ledger.proof ||
        session.activity.isRunning,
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
        [...rows.values()]
          .sort((a, b) => a.group - b.group || (a.id < b.id ? 1 : -1))
          .map(({ id }) => ({ id })),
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

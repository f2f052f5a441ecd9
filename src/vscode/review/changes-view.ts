import { basename, dirname } from 'node:path/posix';
import * as vscode from 'vscode';
import type { FileReview } from '../../changes/file-review';
import { joinLines } from '../../util/text';
import type { ChatViews } from '../chat/chat-views';
import { command, reporting } from '../report';
import type { ReviewEditors } from './editors';
import type { OpenReview } from './open-review';

const { Checked, Unchecked } = vscode.TreeItemCheckboxState;

function stateOf(open: OpenReview, file: FileReview): [icon: string, words: string] {
  const { decisions } = file;
  const decided = decisions.filter((decision) => decision !== 'pending').length;
  if (decisions.every((decision) => decision === 'accepted')) return ['pass-filled', 'accepted'];
  if (decisions.every((decision) => decision === 'rejected')) return ['circle-slash', 'rejected'];
  if (decided === decisions.length) return ['pass', 'partly accepted'];
  if (decided > 0) return ['pie-chart', `${decided} of ${decisions.length} decided`];
  return open.isViewed(file) ? ['eye', 'viewed'] : ['circle-large-outline', ''];
}

function rowOf(open: OpenReview, file: FileReview): vscode.TreeItem {
  const { path, kind, notes, added, removed } = file.view(0);
  const [icon, state] = stateOf(open, file);
  const folder = dirname(path).replace(/^\.$/, '');
  const what = file.twin ? 'moved' : { create: 'new', delete: 'deleted', modify: '' }[kind];
  const item = new vscode.TreeItem(basename(path));
  item.id = path;
  item.iconPath = new vscode.ThemeIcon(icon);
  item.description = [state, what, `+${added} −${removed}`, folder].filter(Boolean).join(' · ');
  item.tooltip = joinLines(path, ...notes, ...file.warnings);
  item.accessibilityInformation = { label: `${path}, ${state || 'not viewed'}` };
  const isIncluded = file.decisions.some((decision) => decision !== 'rejected');
  item.checkboxState = { state: isIncluded ? Checked : Unchecked, tooltip: `Include ${path}` };
  item.command = { title: 'Open', command: 'redline.openChange', arguments: [path] };
  return item;
}

/** Registers the view that lists the files of the review in use. A row is named by its path. */
export function registerChangesView(views: ChatViews, editors: ReviewEditors): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<void>();
  const current = (): OpenReview | undefined => views.current.shown.review;
  const rows = (): vscode.TreeItem[] => {
    const open = current();
    return open?.files.map((file) => rowOf(open, file)) ?? [];
  };
  let known = new Map<string, vscode.TreeItem>();
  const view = vscode.window.createTreeView<string>('redline.changes', {
    manageCheckboxStateManually: true,
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren() {
        known = new Map(rows().map((row) => [row.id ?? '', row]));
        return [...known.keys()];
      },
      getTreeItem: (path) => known.get(path) ?? {},
    },
  });
  let shown = '';
  views.refreshed.add(() => {
    const open = current();
    const states = open?.files.map((file) => [
      file.decisions,
      open.isViewed(file),
      file.hashOf(undefined),
      file.warnings,
    ]);
    const now = JSON.stringify([open?.review.id, states]);
    if (now === shown) return;
    shown = now;
    const viewed = open?.files.filter((file) => open.isViewed(file)).length;
    view.description = open && `${viewed} of ${open.files.length} viewed`;
    changed.fire();
  });

  const onFile = (act: (open: OpenReview, file: FileReview) => unknown) => (path: string) => {
    const open = current();
    const file = open?.review.file(path);
    return open && file && act(open, file);
  };
  return [
    view,
    view.onDidChangeCheckboxState(({ items }) =>
      reporting(() => {
        for (const [path, state] of items)
          current()?.review.decide(state === Checked ? 'pending' : 'rejected', { path });
      }),
    ),
    command(
      'openChange',
      onFile(async (open, file) => {
        const hunk = Math.max(0, file.decisions.indexOf('pending'));
        await editors.inline.show(open, file, hunk, {});
        open.setViewed(file, true);
      }),
    ),
    command(
      'toggleViewed',
      onFile((open, file) => open.setViewed(file, !open.isViewed(file))),
    ),
  ];
}

import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { FileReview } from '../../changes/file-review';
import type { LanguageService } from '../../code/language';
import { joinLines, oneLine } from '../../util/text';
import type { Change } from '../../workspace/workspace';
import { urisOfTab } from '../review/uris';
import type { EditorWorkspace } from './editor-workspace';

const WAIT_MS = 2000;
const POLL_MS = 200;
const MAX_OPENED_FILES = 5;
const MAX_REPORTED = 15;
// A provider sends nothing for a clean file, which looks the same as having no provider.
const NOT_CHECKED = 'Not checked: the editor reported no new errors in time, which proves nothing.';

export interface EditorProblem {
  path: string;
  line: number;

  message: string;
}

export function problemsIn(
  workspace: EditorWorkspace,
  mildest = vscode.DiagnosticSeverity.Error,
): EditorProblem[] {
  return vscode.languages.getDiagnostics().flatMap(([uri, diagnostics]) => {
    const serious = diagnostics.filter(({ severity }) => severity <= mildest);
    const path = serious.length > 0 ? workspace.pathOf(uri) : undefined;
    if (path === undefined) return [];
    return serious.map(({ range, message }) => ({ path, line: range.start.line + 1, message }));
  });
}

export function problemText({ path, line, message }: EditorProblem): string {
  return `${path}:${line}: ${oneLine(message, 300)}`;
}

/** Lines move, so errors are matched by file and message, and counted. */
function without(problems: EditorProblem[], known: EditorProblem[]): EditorProblem[] {
  const counts = new Map<string, number>();
  const add = ({ path, message }: EditorProblem, amount: number): number => {
    const count = (counts.get(`${path} ${message}`) ?? 0) + amount;
    counts.set(`${path} ${message}`, count);
    return count;
  };
  for (const problem of known) add(problem, 1);
  return problems.filter((problem) => add(problem, -1) < 0);
}

function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter((tab) => urisOfTab(tab).map(String).includes(uri.toString()));
}

function describe(errors: EditorProblem[], opened: FileReview[]): string {
  // A file that had no tab had no errors listed either, so only those on changed lines are surely new.
  const isNew = ({ path, line }: EditorProblem): boolean =>
    opened
      .find((file) => file.path === path)
      ?.hunks.some(({ newStart, newEnd }) => line > newStart && line <= newEnd) ?? true;
  const section = (heading: string, listed: EditorProblem[]): string | false =>
    listed.length > 0 && joinLines(heading, ...listed.slice(0, MAX_REPORTED).map(problemText));
  const others = errors.filter((error) => !isNew(error)).slice(0, 5);
  return joinLines(
    section('New errors:', errors.filter(isNew)),
    section('Errors on other lines, which may be older:', others),
  );
}

export function watchErrors(
  workspace: EditorWorkspace,
): ReturnType<LanguageService['watchErrors']> {
  const known = problemsIn(workspace);
  return async (written: Change[], signal: AbortSignal) => {
    const files = written.filter(
      ({ path, next }) => next.kind === 'file' && !/\.(txt|md|ipynb)$/i.test(path),
    );
    const reviews = await Promise.all(
      files
        .slice(0, MAX_OPENED_FILES)
        .map((change) => FileReview.open(change, workspace.encoding(change.path))),
    );
    if (!reviews.some(({ format }) => format)) return '';
    // Most languages check only files that have a tab.
    const opened = reviews.filter(
      ({ path, format }) => format && tabsOf(workspace.uriOf(path)).length === 0,
    );
    for (const { path } of opened) {
      await vscode.commands.executeCommand('vscode.open', workspace.uriOf(path), {
        background: true,
        preview: false,
        preserveFocus: true,
      });
    }

    const { isHidden } = await workspace.boundary();
    const newErrors = (): EditorProblem[] =>
      without(problemsIn(workspace), known).filter(({ path }) => !isHidden(path));
    const deadline = Date.now() + WAIT_MS;
    while (Date.now() < deadline && newErrors().length === 0) {
      await sleep(POLL_MS, undefined, { signal });
    }
    // Errors arrive file by file.
    if (newErrors().length > 0) await sleep(POLL_MS, undefined, { signal });
    const report = describe(newErrors(), opened) || NOT_CHECKED;
    const unseen = opened
      .flatMap(({ path }) => tabsOf(workspace.uriOf(path)))
      .filter((tab) => !tab.isActive && !tab.isDirty);
    await vscode.window.tabGroups.close(unseen, true);
    return report;
  };
}

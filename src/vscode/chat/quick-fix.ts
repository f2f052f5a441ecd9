import * as vscode from 'vscode';
import type { Finding } from '../../chat/events';
import { Problem } from '../../util/errors';
import { command } from '../report';
import type { ChatView } from './chat-view';
import type { ChatViews } from './chat-views';
import { closeFinding, type FindingComments, type FindingId, findingNow } from './findings';

const TITLE = 'Fix with Redline';

function provideCodeActions(
  { uri }: vscode.TextDocument,
  _: unknown,
  { diagnostics }: vscode.CodeActionContext,
): vscode.CodeAction[] {
  const [first] = diagnostics;
  if (!first || !vscode.workspace.getWorkspaceFolder(uri)) return [];
  const action = new vscode.CodeAction(TITLE, vscode.CodeActionKind.QuickFix);
  action.diagnostics = [...diagnostics];
  const message = diagnostics.map((diagnostic) => diagnostic.message).join('\n');
  action.command = {
    title: TITLE,
    command: 'redline.fixProblem',
    arguments: [uri, first.range.start.line + 1, message],
  };
  return [action];
}

async function fix(
  view: ChatView,
  { path, line, message }: Omit<Finding, 'severity'>,
): Promise<void> {
  await view.compose();
  await view.shown.session.send({
    text: `Fix this problem at ${path}:${line}: ${message}`,
    attachments: [],
  });
}

export async function fixFinding(views: ChatViews, id: FindingId): Promise<void> {
  const finding = await findingNow(id);
  const view = await views.open(id.open.chat.id);
  closeFinding(id, 'sent');
  await fix(view, finding);
}

export function registerFixes(views: ChatViews, findings: FindingComments): vscode.Disposable[] {
  return [
    vscode.languages.registerCodeActionsProvider(
      '*',
      { provideCodeActions },
      { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
    ),
    command('fixProblem', (uri: vscode.Uri, line: number, message: string) => {
      const path = views.current.shown.host.workspace.pathOf(uri);
      if (path === undefined) throw new Problem('That file is outside the workspace.');
      return fix(views.current, { path, line, message });
    }),
    command('fixFinding', (thread: vscode.CommentThread) => {
      const id = findings.idOf(thread);
      return id && fixFinding(views, id);
    }),
    command('dismissFinding', (thread: vscode.CommentThread) => {
      const id = findings.idOf(thread);
      return id && closeFinding(id, 'dismissed');
    }),
  ];
}

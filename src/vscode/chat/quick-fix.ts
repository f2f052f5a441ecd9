import * as vscode from 'vscode';
import type { Finding } from '../../chat/events';
import { Problem } from '../../util/errors';
import type { Controller } from '../controller';
import { command } from '../report';
import type { ChatView } from './chat-view';
import { closeFinding, type FindingId, findingNow } from './findings';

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

export async function fixFinding(controller: Controller, id: FindingId): Promise<void> {
  const finding = await findingNow(id);
  const view = await controller.open(id.open.chat.id);
  closeFinding(id, 'sent');
  await fix(view, finding);
}

export function registerFixes(controller: Controller): vscode.Disposable[] {
  return [
    vscode.languages.registerCodeActionsProvider(
      '*',
      { provideCodeActions },
      { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
    ),
    command('fixProblem', (uri: vscode.Uri, line: number, message: string) => {
      const path = controller.host.workspace.pathOf(uri);
      if (path === undefined) throw new Problem('That file is outside the workspace.');
      return fix(controller.view, { path, line, message });
    }),
    command('fixFinding', (thread: vscode.CommentThread) => {
      const id = controller.findings.idOf(thread);
      return id && fixFinding(controller, id);
    }),
    command('dismissFinding', (thread: vscode.CommentThread) => {
      const id = controller.findings.idOf(thread);
      return id && closeFinding(id, 'dismissed');
    }),
  ];
}

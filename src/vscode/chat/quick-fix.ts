import * as vscode from 'vscode';
import { Problem } from '../../util/errors';
import type { Controller } from '../controller';
import { command } from '../report';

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
      return controller.fix({ path, line, message });
    }),
    command('fixFinding', (thread: vscode.CommentThread) => {
      const finding = controller.findings.take(thread);
      return finding && controller.fix(finding);
    }),
    command('dismissFinding', (thread: vscode.CommentThread) => controller.findings.take(thread)),
  ];
}

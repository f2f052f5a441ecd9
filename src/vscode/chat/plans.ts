import { basename, dirname } from 'node:path';
import * as vscode from 'vscode';
import { carryOut } from '../../session/plan';
import { latestPlan, PLAN_NAME, planFile } from '../../session/plan-file';
import { command } from '../report';
import type { ChatViews } from './chat-views';
import type { OpenChat } from './open-chat';
import { savePlan } from './plan-document';

const PLANS = { scheme: 'file', pattern: `**/chats/*/plans/*/${PLAN_NAME}` };
export async function openPlan({ chat }: OpenChat): Promise<void> {
  await vscode.window.showTextDocument(vscode.Uri.file(await planFile(chat)), { preview: false });
}

/**
 * Call this when a turn has ended with a plan. The plan opens beside the user's work, so that their
 * typing cannot go astray.
 */
export async function revealPlan({ chat }: OpenChat, isShown: boolean): Promise<void> {
  const plan = latestPlan(chat);
  const isNew = plan?.end === chat.events.findLast(({ type }) => type === 'end')?.seq;
  await savePlan(chat);
  const uri = vscode.Uri.file(await planFile(chat));
  const isVisible = vscode.window.visibleTextEditors.some(
    ({ document }) => `${document.uri}` === `${uri}`,
  );
  // Any numbered answer can be carried out, but only one that calls itself a plan opens unasked.
  if (!isShown || !isNew || !plan?.isNamed || isVisible) return;
  const isOccupied = vscode.window.tabGroups.activeTabGroup.tabs.length > 0;
  await vscode.window.showTextDocument(uri, {
    viewColumn: isOccupied ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active,
    preserveFocus: true,
    preview: false,
  });
}

/** Carries out the plan as it is in the editor, saved or not. */
export async function carryOutPlan({ chat, session }: OpenChat, uri?: vscode.Uri): Promise<void> {
  const document = await vscode.workspace.openTextDocument(
    uri ?? vscode.Uri.file(await planFile(chat)),
  );
  const text = document.getText();
  if (document.isDirty) await document.save();
  await carryOut(session, text);
}

export function registerPlans(views: ChatViews): vscode.Disposable[] {
  return [
    vscode.languages.registerCodeLensProvider(PLANS, {
      provideCodeLenses: ({ uri }) => [
        new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), {
          title: '$(play) Carry out this plan',
          command: 'redline.carryOutPlan',
          arguments: [uri],
        }),
      ],
    }),
    command('carryOutPlan', async (clicked?: vscode.Uri) => {
      const active = vscode.window.activeTextEditor?.document;
      const uri =
        clicked ?? (active && vscode.languages.match(PLANS, active) ? active.uri : undefined);
      const view = uri
        ? await views.open(basename(dirname(dirname(dirname(uri.fsPath)))))
        : views.current;
      await view.compose();
      await carryOutPlan(view.shown, uri);
    }),
  ];
}

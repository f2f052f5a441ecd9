import * as vscode from 'vscode';
import { auditText } from '../chat/audit';
import { describeDiagnosis, diagnose } from '../model/diagnose';
import { traced } from '../util/trace';
import { chooseChecks } from './chat/choose-checks';
import { attachUris } from './chat/dropped';
import { exportChat, showHistory } from './chat/history';
import { registerPlans } from './chat/plans';
import { proveChanges } from './chat/proof';
import { registerFixes } from './chat/quick-fix';
import { selectionAttachment } from './chat/selection';
import type { Controller } from './controller';
import type { EditorHost } from './host/editor-host';
import { showText } from './reading';
import { command } from './report';
import { registerChangesView } from './review/changes-view';
import { reviewCommands } from './review/commands';
import { registerChatsView } from './tasks/chats-view';

async function diagnoseModel(host: EditorHost): Promise<void> {
  const progress = {
    location: vscode.ProgressLocation.Notification,
    title: 'Checking the model',
    cancellable: true,
  };
  const lines = await vscode.window.withProgress(progress, async (_, token) => {
    const abort = new AbortController();
    token.onCancellationRequested(() => abort.abort());
    return diagnose(await host.model(), host.settings().contextWindow, abort.signal).catch(
      traced('Trying the model'),
    );
  });
  if (!lines) return;
  const message = lines.every(({ ok }) => ok)
    ? 'The model is ready.'
    : 'The model needs attention.';
  await vscode.window.showInformationMessage(message, {
    modal: true,
    detail: describeDiagnosis(lines),
  });
}

async function editAllowed(host: EditorHost): Promise<void> {
  const items = host.allowedInWorkspace.map((label) => ({ label, picked: true }));
  const placeHolder =
    items.length > 0 ? 'Untick a prefix to be asked again' : 'No command is always allowed here';
  const kept = await vscode.window.showQuickPick(items, {
    title: 'Commands allowed in this workspace',
    placeHolder,
    canPickMany: true,
  });
  if (kept) await host.setAllowedInWorkspace(kept.map(({ label }) => label));
}

export function registerCommands(controller: Controller): vscode.Disposable[] {
  const { guide } = controller;
  return [
    command('ask', async () => {
      controller.view.shown.attach(await selectionAttachment(controller.view.shown));
      await controller.view.compose();
    }),
    command('newChat', async () => (await controller.newChat()).compose()),
    command('attach', async (clicked?: vscode.Uri, selected?: vscode.Uri[]) => {
      const uris = Array.isArray(selected)
        ? selected
        : [clicked ?? vscode.window.activeTextEditor?.document.uri];
      await attachUris(
        controller.view.shown,
        uris.flatMap((uri) => uri?.toString() ?? []),
      );
      await controller.view.compose();
    }),
    ...reviewCommands(controller.editors),
    ...registerChangesView(controller),
    ...controller.inPlace.register(),
    ...registerPlans(controller),
    command('showAudit', () =>
      showText('Redline audit.log', auditText(controller.session.chat.events)),
    ),
    command('editAllowed', () => editAllowed(controller.host)),
    command('chooseChecks', () => chooseChecks(controller)),
    command('proveChanges', () => proveChanges(controller)),
    command('history', () => showHistory(controller)),
    command('export', () => exportChat(controller.session.chat)),
    command('compact', () => controller.session.compact()),
    command('checkConnection', () => diagnoseModel(controller.host)),
    ...registerFixes(controller),
    ...registerChatsView(controller),
    command('review', async () => {
      const choices = [
        { label: 'Uncommitted changes', text: '/review' },
        { label: 'This branch against its base', text: '/review branch' },
      ];
      const choice = await vscode.window.showQuickPick(choices, {
        title: 'What should Redline review?',
      });
      if (!choice) return;
      await controller.view.compose();
      await controller.view.shown.send(choice.text);
    }),

    command('stop', () => (controller.inPlace.chat ?? controller.view.shown).session.stop()),
    command('setUp', async () => {
      await guide.open(false);
      await controller.view.compose();
    }),
  ];
}

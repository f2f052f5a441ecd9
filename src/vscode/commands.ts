import * as vscode from 'vscode';
import { auditText } from '../chat/audit';
import type { Controller } from './controller';
import type { EditorHost } from './editor-host';
import { showText } from './reading';
import { command } from './report';
import { reviewCommands } from './review/commands';
import { selectionAttachment } from './selection';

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
  const { view, models } = controller;
  return [
    command('ask', async () => {
      controller.attach(await selectionAttachment(controller.host));
      await view.compose();
    }),
    command('newChat', async () => {
      await controller.open();
      await view.compose();
    }),
    ...reviewCommands(controller.editors),
    command('showAudit', () =>
      showText('Redline audit.log', auditText(controller.session.chat.events)),
    ),
    command('editAllowed', () => editAllowed(controller.host)),
    command('stop', () => controller.session.stop()),
    command('setUp', async () => {
      await models.openSetup(false);
      await view.compose();
    }),
  ];
}

import type * as vscode from 'vscode';
import type { Controller } from './controller';
import { command } from './report';
import { reviewCommands } from './review/commands';
import { selectionAttachment } from './selection';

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
    command('stop', () => controller.session.stop()),
    command('setUp', async () => {
      await models.openSetup(false);
      await view.compose();
    }),
  ];
}

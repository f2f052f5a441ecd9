import * as vscode from 'vscode';
import { ChatView } from './chat-view';
import { registerCommands } from './commands';
import { Controller } from './controller';
import { lastChat } from './last-chat';
import { Models } from './models';
import { OpenFolders } from './open-folders';
import { registerReadingDocuments } from './reading';

let controller: Controller | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const models = new Models(context.secrets);
  const folders = new OpenFolders(context, models);
  controller = new Controller(context, models, folders, await lastChat(context, folders.store));
  context.subscriptions.push(
    vscode.window.registerWebviewViewProvider(ChatView.id, controller.view, {
      webviewOptions: { retainContextWhenHidden: true },
    }),
    ...registerCommands(controller),
    ...registerReadingDocuments(),
  );
}

export async function deactivate(): Promise<void> {
  await controller?.shutDown();
}

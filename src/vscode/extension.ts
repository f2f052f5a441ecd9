import * as vscode from 'vscode';
import { ChatView } from './chat-view';
import { registerCommands } from './commands';
import { Controller } from './controller';
import { registerReadingDocuments } from './reading';

let controller: Controller | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const view = new ChatView(context.extensionUri);
  controller = new Controller(context, view);
  context.subscriptions.push(
    vscode.window.registerWebviewViewProvider(ChatView.id, view, {
      webviewOptions: { retainContextWhenHidden: true },
    }),
    ...registerCommands(controller),
    ...registerReadingDocuments(),
  );
}

export async function deactivate(): Promise<void> {
  await controller?.shutDown();
}

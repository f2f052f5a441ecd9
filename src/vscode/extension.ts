import { setImmediate } from 'node:timers/promises';
import * as vscode from 'vscode';
import { ChatStore } from '../chat/store';
import { ChatView } from './chat-view';
import { registerCommands } from './commands';
import { Controller } from './controller';
import { homeOf } from './editor-host';
import { EditorWorkspace } from './editor-workspace';
import { lastChat } from './last-chat';
import { registerReadingDocuments } from './reading';

let controller: Controller | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  // Loading this file was work enough for one turn of the event loop.
  await setImmediate();
  const chat = await lastChat(context, new ChatStore(homeOf(context), new EditorWorkspace().roots));
  const view = new ChatView(context.extensionUri);
  controller = new Controller(context, view, chat);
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

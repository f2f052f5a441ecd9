import type * as vscode from 'vscode';
import { startRedacting } from '../util/secrets/environment';
import { lastChat } from './chat/last-chat';
import { Controller } from './controller';
import { Models } from './host/models';
import { OpenFolders } from './open-folders';
import { registerReadingDocuments } from './reading';
import { registerOutputChannel } from './report';

let controller: Controller | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  startRedacting();
  context.subscriptions.push(registerOutputChannel());
  const models = new Models(context);
  const folders = new OpenFolders(context, models);
  await folders.update();
  controller = new Controller(context, models, folders, await lastChat(context, folders.chats));
  context.subscriptions.push(...registerReadingDocuments());
}

export async function deactivate(): Promise<void> {
  await controller?.shutDown();
}

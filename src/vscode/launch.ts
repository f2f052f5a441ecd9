import { setTimeout as sleep } from 'node:timers/promises';
import type * as vscode from 'vscode';
import { Bundle } from '../util/lazy/bundle';

// A host that is being closed may be given no time to save.
const SAVE_CACHE_AFTER_MS = 2000;

let extension: typeof import('./extension') | undefined;

/** Compiling, loading and starting the extension each get a whole turn of the event loop. */
export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const bundle = new Bundle('editor', context.globalStorageUri.fsPath);
  await sleep(0);
  extension = bundle.run();
  await sleep(0);
  await extension?.activate(context);
  setTimeout(() => bundle.saveCache(), SAVE_CACHE_AFTER_MS);
}

export async function deactivate(): Promise<void> {
  await extension?.deactivate();
}

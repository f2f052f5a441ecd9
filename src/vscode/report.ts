import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { messageOf } from '../util/errors';
import { redact } from '../util/secrets/redact';
import { trace, traceTo } from '../util/trace';

/** A notification turns `[text](command:…)` into a button, and this text may come from anywhere. */
export function inert(text: string): string {
  return redact(text).replaceAll('](', '] (');
}

/** In a list to pick from, the editor would draw `$(name)` as an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll('$(', '\\$(');
}

/** The channel is created just after activation, which it would otherwise slow. */
export function registerOutputChannel(): vscode.Disposable {
  const channel = sleep(0).then(() => vscode.window.createOutputChannel('Redline', { log: true }));
  traceTo((entry) => void channel.then((output) => output.error(entry)));
  return { dispose: () => channel.then((output) => output.dispose()) };
}

/** Runs what the user asked for, and tells them if it fails. */
export async function reporting(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    trace('A request failed', error);
    void vscode.window.showErrorMessage(inert(messageOf(error)));
  }
}

export function command<Args extends unknown[]>(
  name: string,
  run: (...args: Args) => unknown,
): vscode.Disposable {
  return vscode.commands.registerCommand(`redline.${name}`, (...args: Args) =>
    reporting(() => run(...args)),
  );
}

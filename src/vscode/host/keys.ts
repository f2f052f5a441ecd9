import * as vscode from 'vscode';
import { keyFromEnvironment } from '../../model/config';
import { registerKey } from '../../util/secrets/known';

/** A key belongs to one server, and is never sent to another. */
function secretName(baseUrl: string): string {
  return `key:${new URL(baseUrl).origin}`;
}

export class Keys {
  constructor(private readonly secrets: vscode.SecretStorage) {}

  async for(baseUrl: string): Promise<string | undefined> {
    const key = (await this.secrets.get(secretName(baseUrl))) || keyFromEnvironment(baseUrl);
    registerKey(key);
    return key;
  }

  /**
   * Asks in the editor's own box, so that the key never enters the webview. Returns false if
   * cancelled.
   */
  async ask(baseUrl: string): Promise<boolean> {
    const key = await vscode.window.showInputBox({
      title: `API key for ${new URL(baseUrl).host}`,
      prompt: "It is kept in the editor's secret storage. Leave it empty to remove the key.",
      password: true,
      ignoreFocusOut: true,
    });
    if (key === undefined) return false;
    await this.secrets.store(secretName(baseUrl), key.trim());
    return true;
  }
}

import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import * as z from 'zod';
import { Listeners } from '../../util/listeners';
import { redactValue } from '../../util/secrets/redact';
import { traced } from '../../util/trace';
import { TO_HOST, type ToHost, type ToView, type ViewState } from '../../webview/protocol';
import { reporting } from '../report';
import { Feed } from './feed';
import type { OpenChat } from './open-chat';

export type Handlers = {
  [Name in Exclude<keyof ToHost, 'ready'>]: (args: ToHost[Name]) => unknown;
};

const Envelope = z.object({ name: z.keyof(z.object(TO_HOST)), args: z.unknown() });

function page(webview: vscode.Webview, folder: vscode.Uri): string {
  const nonce = randomUUID();
  const asset = (name: string): vscode.Uri =>
    webview.asWebviewUri(vscode.Uri.joinPath(folder, name));
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${webview.cspSource}; font-src ${webview.cspSource}`;
  return `<!DOCTYPE html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Redline</title>
    <link rel="stylesheet" href="${asset('style.css')}">
  </head>
  <body><script nonce="${nonce}" src="${asset('chat.js')}" defer></script></body>
</html>`;
}

/** The page of the sidebar or of a tab, the checked channel to it, and the chat that it shows. */
export class ChatView implements vscode.WebviewViewProvider {
  static readonly id = 'redline.chat';
  /** The page is new or shown again, and needs everything sent. */
  readonly onReady = new Listeners();
  /** The user has done something in this view. */
  readonly onUse = new Listeners();
  feed: Feed;

  private view: vscode.WebviewView | vscode.WebviewPanel | undefined;
  private isReady = false;
  private readState: (() => ViewState) | undefined;
  private isShowingState = false;
  private owedFocus: ToView | undefined;
  private detach: () => void;
  private readonly handlers: Handlers;

  constructor(
    private readonly extensionUri: vscode.Uri,
    public shown: OpenChat,
    handlersFor: (view: ChatView) => Handlers,
  ) {
    this.handlers = handlersFor(this);
    this.feed = new Feed(shown.chat, (message) => this.post(message));
    this.detach = shown.watch();
  }

  get isVisible(): boolean {
    return this.view?.visible ?? false;
  }

  show(open: OpenChat): void {
    this.dispose();
    this.shown = open;
    this.feed = new Feed(open.chat, (message) => this.post(message));
    this.detach = open.watch();
    this.onReady.notify();
  }

  dispose(): void {
    this.feed.dispose();
    this.detach();
  }

  resolveWebviewView(view: vscode.WebviewView | vscode.WebviewPanel): void {
    const folder = vscode.Uri.joinPath(this.extensionUri, 'dist', 'webview');
    this.view = view;
    view.webview.options = { enableScripts: true, localResourceRoots: [folder] };
    view.webview.onDidReceiveMessage((message) => reporting(() => this.receive(message)));
    if ('onDidChangeVisibility' in view)
      view.onDidChangeVisibility(() => view.visible && this.onReady.notify());
    view.onDidDispose(() => {
      this.view = undefined;
      this.isReady = false;
    });
    view.webview.html = page(view.webview, folder);
  }

  /** Resolves once the window has taken the message. A page that misses one asks for everything. */
  async post(message: ToView): Promise<void> {
    if (!this.isReady) return;
    await this.view?.webview
      .postMessage(redactValue(message))
      .then(undefined, traced('Updating the chat'));
  }

  /** Sends one state at a time, so that a busy window gets only the latest. */
  async showState(read: () => ViewState): Promise<void> {
    this.readState = read;
    if (this.isShowingState) return;
    this.isShowingState = true;
    try {
      for (let next = this.takeState(); next; next = this.takeState())
        await this.post({ type: 'state', state: next });
    } finally {
      this.isShowingState = false;
    }
  }

  private takeState(): ViewState | undefined {
    const { readState } = this;
    this.readState = undefined;
    return readState?.();
  }

  setBadge(value: number, tooltip: string): void {
    if (this.view && !('reveal' in this.view)) this.view.badge = { value, tooltip };
  }

  /** Shows the chat with the cursor in the message box. Text is added to what is there. */
  async compose(text?: string): Promise<void> {
    if (this.view && 'reveal' in this.view) this.view.reveal();
    else await vscode.commands.executeCommand(`${ChatView.id}.focus`);
    if (this.isReady) this.post({ type: 'compose', text });
    else this.owedFocus = { type: 'compose', text };
  }

  private async receive(message: unknown): Promise<void> {
    const { name, args } = Envelope.parse(message);
    if (name !== 'ready') {
      this.onUse.notify();
      const handle = this.handlers[name] as (args: unknown) => unknown;
      await handle(TO_HOST[name].parse(args));
      return;
    }
    this.isReady = true;
    this.onReady.notify();
    if (this.owedFocus) this.post(this.owedFocus);
    this.owedFocus = undefined;
  }
}

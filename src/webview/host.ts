import type { ToHost, ToView } from './protocol';

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  getState(): { text?: string } | undefined;
  setState(state: { chatId: string }): void;
};

const api = acquireVsCodeApi();

export function post<Name extends keyof ToHost>(name: Name, args: ToHost[Name]): void {
  api.postMessage({ name, args });
}

/** Returns the function that stops listening. */
export function listen(listener: (message: ToView) => void): () => void {
  const receive = (event: MessageEvent<ToView>): void => listener(event.data);
  window.addEventListener('message', receive);
  return () => window.removeEventListener('message', receive);
}

/** An older version may have left unsent text in the webview's state. */
let oldText = api.getState()?.text;

export function takeOldText(): string | undefined {
  const text = oldText;
  oldText = undefined;
  return text;
}

/** Stores the chat's id, by which a tab is restored after a reload. */
export function rememberChat(chatId: string): void {
  api.setState({ chatId });
}

import type { ToHost, ToView } from './protocol';

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  getState(): { text: string } | undefined;
  setState(state: { text: string }): void;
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

/** What is typed but not sent outlasts the page. */
export const unsent = {
  load: (): string => api.getState()?.text ?? '',
  save: (text: string): void => api.setState({ text }),
};

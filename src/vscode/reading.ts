import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { newId } from '../util/hash';
import { traced } from '../util/trace';
import { untilChanged } from './host/buffers';

const SCHEME = 'redline-text';
const FOLLOW_MS = 500;

const texts = new Map<string, string>();
const changed = new vscode.EventEmitter<vscode.Uri>();

export function registerReadingDocuments(): vscode.Disposable[] {
  return [
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: changed.event,
      provideTextDocumentContent: (uri) => texts.get(uri.query) ?? '',
    }),
    vscode.workspace.onDidCloseTextDocument(
      ({ uri }) => uri.scheme === SCHEME && texts.delete(uri.query),
    ),
  ];
}

export function readingUri(name: string, text: string): vscode.Uri {
  const query = newId();
  texts.set(query, text);
  return vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query });
}

/** Opens text in a read-only tab, which never asks to be saved. */
export async function showText(
  name: string,
  text: string,
  options?: vscode.TextDocumentShowOptions,
): Promise<void> {
  await vscode.window.showTextDocument(readingUri(name, text), options);
}

/**
 * Works like `showText`, for text that grows until `isDone`. The view follows while the cursor is
 * on the last line.
 */
export async function showGrowingText(
  name: string,
  read: () => Promise<string>,
  isDone: () => boolean,
): Promise<void> {
  const uri = readingUri(name, await read());
  const { document } = await vscode.window.showTextDocument(uri);
  let { lineCount } = document;
  const toEnd = (editor: vscode.TextEditor): void => {
    editor.selection = new vscode.Selection(document.lineCount, 0, document.lineCount, 0);
    editor.revealRange(editor.selection);
  };
  const editors = (): vscode.TextEditor[] =>
    vscode.window.visibleTextEditors.filter((editor) => editor.document === document);
  editors().forEach(toEnd);
  const follow = async (): Promise<void> => {
    for (let isLast = false; !isLast && texts.has(uri.query); ) {
      await sleep(FOLLOW_MS);
      isLast = isDone();
      const [old, text] = [texts.get(uri.query), await read()];
      if (old === undefined || text === old) continue;
      const following = editors().filter(({ selection }) => selection.active.line >= lineCount - 1);
      texts.set(uri.query, text);
      changed.fire(uri);
      await untilChanged(document);
      lineCount = document.lineCount;
      following.forEach(toEnd);
    }
  };
  follow().catch(traced('Following output'));
}

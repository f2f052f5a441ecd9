import * as vscode from 'vscode';
import { newId } from '../util/hash';

const SCHEME = 'redline-text';

const texts = new Map<string, string>();

export function registerReadingDocuments(): vscode.Disposable[] {
  return [
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => texts.get(uri.query) ?? '',
    }),
    vscode.workspace.onDidCloseTextDocument(
      ({ uri }) => uri.scheme === SCHEME && texts.delete(uri.query),
    ),
  ];
}

/** Opens text in a read-only tab, which never asks to be saved. */
export async function showText(name: string, text: string): Promise<void> {
  const query = newId();
  texts.set(query, text);
  await vscode.window.showTextDocument(
    vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query }),
  );
}

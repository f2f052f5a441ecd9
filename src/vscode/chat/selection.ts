import * as vscode from 'vscode';
import type { Attachment } from '../../chat/attachment';
import { fitted, linesLabel } from '../../host/mentions';
import { inert } from '../report';
import { attachmentFor } from './mentions';
import type { OpenChat } from './open-chat';

/** Lines count from 1. A selection that ends at the start of a line does not include that line. */
export function selectedLines({ start, end }: vscode.Selection): [first: number, last: number] {
  return [start.line + 1, Math.max(start.line + 1, end.line + (end.character > 0 ? 1 : 0))];
}

export async function selectionAttachment(open: OpenChat): Promise<Attachment | undefined> {
  const { workspace } = open.host;
  const editor = vscode.window.activeTextEditor;
  if (!editor || editor.selection.isEmpty) return undefined;
  const { document, selection } = editor;
  const path = workspace.pathOf(document.uri);
  if (path && (await workspace.boundary()).isHidden(path)) {
    void vscode.window.showWarningMessage(
      inert(`${path} is hidden from the agent, so the selection is not attached.`),
    );
    return undefined;
  }
  const lines = selectedLines(selection);
  if (path) return attachmentFor(open, { kind: 'file', path, lines });
  const label = linesLabel(document.uri.path.split('/').at(-1) ?? '', lines);
  return fitted({ label, text: document.getText(selection) }, open.session.windowSize);
}

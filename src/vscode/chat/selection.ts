import * as vscode from 'vscode';
import type { Attachment } from '../../chat/attachment';
import { clipMiddle } from '../../util/text';
import type { EditorHost } from '../host/editor-host';
import { inert } from '../report';

const MAX_SELECTION_CHARS = 40_000;

export async function selectionAttachment({
  workspace,
}: EditorHost): Promise<Attachment | undefined> {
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
  const first = selection.start.line + 1;
  const last = selection.end.line + (selection.end.character > 0 ? 1 : 0);
  const name = path ?? document.uri.path.split('/').at(-1);
  return {
    label: `${name}:${last > first ? `${first}-${last}` : first}`,
    text: clipMiddle(document.getText(selection), MAX_SELECTION_CHARS),
  };
}

import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { EditorWorkspace } from '../../src/vscode/host/editor-workspace';
import { useRigs } from '../support/rig';
import { Scratch } from '../support/scratch';

export function folderOf(project, name = 'project') {
  return { name, index: 0, uri: vscode.Uri.file(project.dir) };
}

/** Rigs whose files go through the editor, in folders that it watches. */
export function useEditorRigs() {
  const startRig = useRigs();
  afterEach(async () => {
    for (const document of vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty)) {
      await vscode.window.showTextDocument(document);
      await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
    }
    await vscode.commands.executeCommand('workbench.action.closeAllEditors');
  });
  return async (files = {}, options = () => ({})) => {
    const project = new Scratch(
      files,
      mkdtempSync(join(vscode.workspace.workspaceFolders[0].uri.fsPath, 'p')),
    );
    const workspace = new EditorWorkspace([folderOf(project)]);
    return startRig(project, { workspace, ...options(workspace) });
  };
}

export function show(rig, path) {
  return vscode.window.showTextDocument(vscode.Uri.file(rig.project.path(path)), {
    preview: false,
  });
}

export function type(editor, line, text) {
  return editor.edit((builder) => builder.insert(new vscode.Position(line, 0), text));
}

import * as vscode from 'vscode';
import type { Chat } from '../../chat/chat';
import { isWithin } from '../../workspace/paths';

/** The plan is Redline's own file, and what the user has typed in it counts whether or not they saved. */
export async function savePlan({ folder }: Chat): Promise<void> {
  for (const document of vscode.workspace.textDocuments) {
    const isPlan =
      document.uri.scheme === 'file' && isWithin(`${folder}/plans`, document.uri.fsPath);
    if (isPlan && document.isDirty) await document.save();
  }
}

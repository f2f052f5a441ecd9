import * as vscode from 'vscode';
import { UNSANDBOXED_QUESTION } from '../../policy/approver';
import { untilAborted } from '../../util/async';

export async function askToRunUnsandboxed(signal: AbortSignal): Promise<boolean> {
  const options = { modal: true, detail: UNSANDBOXED_QUESTION };
  const answer = vscode.window.showWarningMessage(
    'Run altered code without a sandbox?',
    options,
    'Run It',
  );
  return (await untilAborted(answer, signal)) !== undefined;
}

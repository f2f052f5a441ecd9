import * as vscode from 'vscode';
import { REACHES_OUT_QUESTION, UNSANDBOXED_QUESTION } from '../../policy/approver';
import { untilAborted } from '../../util/async';

export async function askToRunUnsandboxed(
  signal: AbortSignal,
  reachesOut = false,
): Promise<boolean> {
  const options = { modal: true, detail: reachesOut ? REACHES_OUT_QUESTION : UNSANDBOXED_QUESTION };
  const answer = vscode.window.showWarningMessage(
    reachesOut ? 'Let altered code reach your services?' : 'Run altered code without a sandbox?',
    options,
    'Run It',
  );
  return (await untilAborted(answer, signal)) !== undefined;
}

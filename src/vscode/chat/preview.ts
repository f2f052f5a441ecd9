import * as vscode from 'vscode';
import { plainOutput } from '../../exec/process/output';
import type { Session } from '../../session/session';

const ADDRESS = /https?:\/\/(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d{2,5})(\/[\w./-]*)?/;
const NAMED_PORT = /\bport\W{1,3}(\d{2,5})\b/i;
const READ_BYTES = 64 * 1024;

/** Shows the page that a job serves, with the draft as Accept would write it. */
export async function openPreview({ jobs, draft, activity }: Session, id: string): Promise<void> {
  const job = jobs.get(id);
  const output = plainOutput(await job.output.headAndTail(READ_BYTES));
  const [address = '', printed, path = '/'] =
    ADDRESS.exec(output) ?? NAMED_PORT.exec(`${output} ${job.command}`) ?? [];
  const validateInput = (text: string): string | undefined =>
    /^[1-9]\d{0,4}$/.test(text) && Number(text) < 65_536 ? undefined : 'Give a port, such as 3000.';
  const port = Number(
    printed ??
      (await vscode.window.showInputBox({
        title: 'Which port does this job serve?',
        validateInput,
      })),
  );
  if (!port) return;
  if (draft.review && !activity.isRunning) await jobs.follow(() => draft.selection());
  const own = (await job.expose?.(port)) ?? port;
  // In a remote window, the editor forwards the port to the user's own machine.
  await vscode.env.openExternal(
    vscode.Uri.parse(
      `${address.startsWith('https') ? 'https' : 'http'}://${job.expose ? '127.0.0.1' : 'localhost'}:${own}${path}`,
    ),
  );
}

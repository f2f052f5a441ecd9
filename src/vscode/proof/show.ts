import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { OldTest } from '../../proof/proof';
import { lineNumberAt } from '../../text/lines';
import { openFile } from '../chat/links';
import type { OpenChat } from '../chat/open-chat';
import { readingUri } from '../reading';
import type { ReviewEditors } from '../review/editors';

/** Goes to a line of a proof, in the kind of tab that the user is reading. */
export async function showLine(
  editors: ReviewEditors,
  open: OpenChat,
  { path, line }: { path: string; line: number },
): Promise<void> {
  const [{ review }, active] = [open, editors.find(vscode.window.activeTextEditor?.document.uri)];
  const file = review?.review.file(path);
  if (review && file && active?.side === 'inline')
    await editors.inline.show(review, file, { line }, {});
  else await openFile(editors, open, path, line);
}

/** Shows what an old test expected beside what it expects now. */
export async function showOldTest(
  editors: ReviewEditors,
  open: OpenChat,
  { path, name }: Pick<OldTest, 'path' | 'name'>,
): Promise<void> {
  const file = open.session.prover.files?.find((one) => one.path === path);
  if (!file) return openFile(editors, open, path);
  const title =
    name
      .split(/ › |::|\./)
      .at(-1)
      ?.replace(/\[.*/s, '') ?? name;
  const row = lineNumberAt(file.after, Math.max(0, file.after.indexOf(title))) - 1;
  const base = posix.basename(path);
  await vscode.commands.executeCommand(
    'vscode.diff',
    readingUri(base, file.before),
    readingUri(base, file.after),
    `${base} (before ↔ after)`,
    {
      selection: row > 0 ? new vscode.Range(row, 0, row, 0) : undefined,
    },
  );
}

import * as vscode from 'vscode';
import { DEFAULT_BASE, repositoriesOf, startingPoint } from '../../project/git-diff';
import { workingChanges } from '../../project/working-changes';
import { messageOf, Problem } from '../../util/errors';
import { plural } from '../../util/text';
import type { OpenChat } from '../chat/open-chat';

const ANOTHER = 'Since a branch, tag or commit…';

/** Asks what to compare the files with. No base stands for the last commit. */
export async function chooseBase({
  host: { workspace },
}: OpenChat): Promise<{ base?: string } | undefined> {
  const boundary = await workspace.boundary();
  const countSince = async (base?: string): Promise<number> =>
    (await workingChanges(workspace, boundary, base)).changes.length;
  const hasOwnCommits = async ({ dir }: { dir: string }): Promise<boolean> => {
    const head = await startingPoint(dir, undefined);
    return (await startingPoint(dir, DEFAULT_BASE).catch(() => head)) !== head;
  };
  const isBranch = (
    await Promise.all((await repositoriesOf(workspace)).map(hasOwnCommits))
  ).includes(true);
  const offer = (
    label: string,
    base?: string,
  ): Promise<(vscode.QuickPickItem & { base?: string })[]> =>
    countSince(base).then(
      (count) => (count > 0 ? [{ label, base, description: plural(count, 'file') }] : []),
      (error) => [{ label, base, description: messageOf(error) }],
    );
  const offers = [
    ...(isBranch ? await offer('This branch', DEFAULT_BASE) : []),
    ...(await offer('Uncommitted changes')),
  ];
  const picked = await vscode.window.showQuickPick(
    [...offers, { label: ANOTHER, base: undefined }],
    {
      title: 'What should Redline prove?',
      placeHolder:
        offers.length > 0
          ? undefined
          : 'No file differs from the last commit, or from the main branch.',
    },
  );
  if (picked?.label !== ANOTHER) return picked;

  const base = (
    await vscode.window.showInputBox({
      title: 'Prove what has changed since',
      placeHolder: 'origin/main, v1.2 or HEAD~3',
    })
  )?.trim();
  if (base && (await countSince(base)) === 0)
    throw new Problem(`There is nothing to prove: no file differs from ${base}.`);
  return base ? { base } : undefined;
}

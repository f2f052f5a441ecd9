import * as vscode from 'vscode';
import { textOf } from '../../changes/text-of';
import { listFiles } from '../../host/mentions';
import { Problem } from '../../util/errors';
import { traced } from '../../util/trace';
import { showText } from '../reading';
import type { ReviewEditors } from '../review/editors';
import { filesOf } from './mentions';
import type { OpenChat } from './open-chat';

const NAMES_PER_SEARCH = 50;
const PLAIN_NAME = /^[\p{L}\p{N}_@./ -]+$/u;

/**
 * Finds the files that each name may mean: the one at that path, or else those whose paths end with
 * the name.
 */
export async function filesNamed(
  { host, session }: OpenChat,
  names: string[],
): Promise<Map<string, string[]>> {
  const files = await filesOf(host);
  const proposed = session.draft.changeset.all().map(({ path }) => path);
  const exact = async (name: string): Promise<string[]> => {
    const path = files.resolve(name, 'read');
    return proposed.includes(path) || (await host.workspace.stat(path)) ? [path] : [];
  };
  const found = new Map<string, string[]>();
  // A name that is outside the workspace, or hidden, is no link.
  for (const name of names) found.set(name, await exact(name).catch(() => []));
  const loose = names.filter(
    (name) => !found.get(name)?.length && PLAIN_NAME.test(name) && !/^[./]*\//.test(name),
  );
  while (loose.length > 0) {
    const some = loose.splice(0, NAMES_PER_SEARCH);
    const glob = some.length > 1 ? `**/{${some.join(',')}}` : `**/${some[0]}`;
    const paths = new Set([
      ...proposed,
      ...(await listFiles(files, '', glob).catch(traced('Finding links', []))),
    ]);
    for (const name of some)
      found.set(
        name,
        [...paths].filter((path) => path.endsWith(`/${name}`)),
      );
  }
  return found;
}

/** A line of a file under review is a line of the proposed text. */
export async function openFile(
  editors: ReviewEditors,
  chat: OpenChat,
  name: string,
  line = 1,
): Promise<void> {
  const { workspace } = chat.host;
  const paths = (await filesNamed(chat, [name])).get(name) ?? [];
  if (paths.length === 0) throw new Problem(`${name} is not in the workspace.`);
  const path =
    paths.length > 1
      ? await vscode.window.showQuickPick(paths.sort(), { title: `Which ${name}?` })
      : paths[0];
  if (path === undefined) return;
  const selection = new vscode.Range(Math.max(0, line - 1), 0, Math.max(0, line - 1), 0);
  const uri = workspace.uriOf(path);
  const reviewed = chat.review?.review.file(path);
  if (chat.review && reviewed) {
    const file =
      (reviewed.isMovedAway && chat.review.review.file(reviewed.twin?.path ?? '')) || reviewed;
    return editors.sideBySide.open(chat.review, file, selection);
  }
  const drafted = chat.session.draft.changeset.get(path)?.next;
  if (drafted && drafted.kind !== 'absent') {
    const text = textOf(drafted, workspace.encoding(path))?.text ?? 'This is not text.';
    return showText(`Draft of ${path.split('/').at(-1)}`, text, { selection });
  }
  const isFolder = (await workspace.stat(path))?.kind === 'folder';
  await vscode.commands.executeCommand(isFolder ? 'revealInExplorer' : 'vscode.open', uri, {
    selection,
  });
}

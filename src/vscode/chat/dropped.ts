import { basename } from 'node:path';
import * as vscode from 'vscode';
import { Attachment } from '../../chat/attachment';
import { fitted } from '../../host/mentions';
import { decode } from '../../text/encoding';
import { pictureOf } from '../../tools/picture';
import { Problem } from '../../util/errors';
import { sha256 } from '../../util/hash';
import type { ToHost } from '../../webview/protocol';
import { reporting } from '../report';
import { attachmentFor } from './mentions';
import type { OpenChat } from './open-chat';

/** Attaches a file that comes with its content, as from the clipboard or the desktop. */
export async function attachFile(
  open: OpenChat,
  { name, base64 }: ToHost['attachFile'],
): Promise<void> {
  if (base64 === undefined)
    throw new Problem(`${name} is not attached. It must be a file of at most 5 MB.`);
  const { workspace } = open.host;
  const [root] = workspace.roots;
  const inRoot = root && workspace.pathOf(vscode.Uri.joinPath(root.uri, basename(name)));
  if (inRoot && (await workspace.boundary()).isHidden(inRoot))
    throw new Problem(`A file named ${name} is hidden from the agent, so it is not attached.`);
  const bytes = Buffer.from(base64, 'base64');
  const image = pictureOf(name, bytes);
  const text = image ? undefined : decode(bytes)?.text;
  if (!image && text === undefined)
    throw new Problem(`${name} is not attached. Attach text, or a PNG, JPEG, GIF or WebP image.`);
  const content = image ? { image } : { text };
  const attachment = fitted(Attachment.parse({ label: name, ...content }), open.session.windowSize);
  // Everything that is pasted has the same name.
  const isTaken = open.unsent.attachments.some(({ label }) => label === attachment.label);
  open.attach(
    isTaken
      ? { ...attachment, label: `${attachment.label} (${sha256(base64).slice(0, 4)})` }
      : attachment,
  );
}

async function attachUri(open: OpenChat, text: string): Promise<void> {
  const { workspace } = open.host;
  const given = vscode.Uri.parse(text);
  if (/^https?$/.test(given.scheme))
    return open.attach(await attachmentFor(open, { kind: 'url', path: text }));
  // The page names the files of a remote window as the editor does.
  const uri = given.scheme === 'vscode-remote' ? vscode.Uri.file(given.path) : given;
  const path = workspace.pathOf(uri);
  if (path === undefined)
    return open.attach(await attachmentFor(open, { kind: 'outside', path: uri.fsPath }));
  const stat = await vscode.workspace.fs.stat(uri);
  const kind = stat.type & vscode.FileType.Directory ? 'folder' : 'file';
  open.attach(await attachmentFor(open, { kind, path }));
}

/**
 * Attaches links and workspace files, as from the Explorer. One failure does not hold up the rest.
 */
export async function attachUris(open: OpenChat, uris: string[]): Promise<void> {
  for (const uri of uris) await reporting(() => attachUri(open, uri));
}

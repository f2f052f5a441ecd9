import { basename, extname } from 'node:path';
import * as vscode from 'vscode';
import { Attachment } from '../../chat/attachment';
import { fitted } from '../../host/mentions';
import { decode } from '../../text/encoding';
import { Problem } from '../../util/errors';
import { sha256 } from '../../util/hash';
import type { ToHost } from '../../webview/protocol';
import { reporting } from '../report';
import { attachmentFor } from './mentions';
import type { OpenChat } from './open-chat';

const MAX_BYTES = 5_000_000;
const IMAGE_TYPES: Record<string, string> = {
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
  '.jpeg': 'image/jpeg',
  '.gif': 'image/gif',
  '.webp': 'image/webp',
};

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
  const type = IMAGE_TYPES[extname(name).toLowerCase()];
  const text = type ? undefined : decode(Buffer.from(base64, 'base64'))?.text;
  if (!type && text === undefined)
    throw new Problem(`${name} is not attached. Attach text, or a PNG, JPEG, GIF or WebP image.`);
  const content = type ? { image: `data:${type};base64,${base64}` } : { text };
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
  if (stat.type & vscode.FileType.Directory)
    return open.attach(await attachmentFor(open, { kind: 'folder', path }));
  if (!IMAGE_TYPES[extname(path).toLowerCase()])
    return open.attach(await attachmentFor(open, { kind: 'file', path }));
  (await workspace.boundary()).resolve(path, 'read');
  const bytes = stat.size > MAX_BYTES ? undefined : await vscode.workspace.fs.readFile(uri);
  await attachFile(open, { name: path, base64: bytes && Buffer.from(bytes).toString('base64') });
}

/**
 * Attaches links and workspace files, as from the Explorer. One failure does not hold up the rest.
 */
export async function attachUris(open: OpenChat, uris: string[]): Promise<void> {
  for (const uri of uris) await reporting(() => attachUri(open, uri));
}

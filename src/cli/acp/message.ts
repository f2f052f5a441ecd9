import { fileURLToPath } from 'node:url';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import { type Attachment, Image } from '../../chat/attachment';
import {
  attachmentOf,
  fitted,
  mentionNamed,
  type Reach,
  reachOf,
  typedNames,
} from '../../session/mentions';
import type { Session } from '../../session/session';
import { messageOf, Problem } from '../../util/errors';
import { realLocation } from '../../workspace/disk';
import { fromDiskPath } from '../../workspace/paths';

/** Undefined unless it is in the workspace. It throws if the file is hidden. */
function pathOf(uri: string, { files, host }: Reach): string | undefined {
  const file = uri.startsWith('file:') && realLocation(fileURLToPath(uri));
  const path = file ? fromDiskPath(host.workspace.roots, file) : undefined;
  return path === undefined ? undefined : files.resolve(path || '.', 'read') || '.';
}

/** As it would be typed after `@`. */
function nameOf(uri: string, reach: Reach): string {
  const path = pathOf(uri, reach);
  const [, first, last = first] = /#L(\d+)(?:[:-]L?(\d+))?$/.exec(uri) ?? [];
  return path && first ? `${path}:${first}-${last}` : (path ?? uri);
}

async function named(name: string, reach: Reach): Promise<Attachment | undefined> {
  const mention = await mentionNamed(reach, name);
  return mention && attachmentOf(reach, mention);
}

function image(data: string, type: string | null | undefined): Attachment {
  const url = Image.safeParse(`data:${type};base64,${data}`).data;
  if (url) return { label: 'Image', image: url };
  throw new Problem('Attach text, or a PNG, JPEG, GIF or WebP image of at most 5 MB.');
}

async function attached(
  block: Exclude<ContentBlock, { type: 'text' }>,
  reach: Reach,
): Promise<Attachment> {
  if (block.type === 'image' || block.type === 'audio') return image(block.data, block.mimeType);
  if (block.type === 'resource') {
    const { resource } = block;
    const label = nameOf(resource.uri, reach);
    return 'text' in resource
      ? { label, text: resource.text }
      : image(resource.blob, resource.mimeType);
  }
  const name = nameOf(block.uri, reach);
  const attachment = name.startsWith('file:') ? undefined : await named(name, reach);
  if (!attachment) throw new Problem(`${block.name} is not in the workspace.`);
  return attachment;
}

/** What the editor sent, as a message. The user is told of whatever cannot be attached. */
export async function messageIn(
  blocks: ContentBlock[],
  session: Session,
  signal: AbortSignal,
): Promise<{ text: string; attachments: Attachment[] }> {
  const reach = await reachOf(session.host, signal);
  const attachments: Attachment[] = [];
  const add = async (work: Promise<Attachment | undefined>): Promise<string> => {
    const found = await work.catch((error) =>
      session.chat.tellUser(`Not attached: ${messageOf(error)}`),
    );
    if (found) attachments.push(fitted(found, session.window?.size));
    return found ? ` ${found.label} ` : '';
  };
  let text = '';
  for (const block of blocks) {
    if (block.type !== 'text') text += await add(attached(block, reach));
    else {
      text += block.text;
      for (const name of typedNames(block.text)) await add(named(name, reach));
    }
  }
  return { text: text.trim(), attachments };
}

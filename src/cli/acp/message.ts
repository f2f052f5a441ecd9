import { fileURLToPath } from 'node:url';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import { type Attachment, Image } from '../../chat/attachment';
import {
  attachmentOf,
  fitted,
  type MentionSources,
  mentionNamed,
  mentionSources,
  typedNames,
} from '../../host/mentions';
import type { Session } from '../../session/session';
import { messageOf, Problem } from '../../util/errors';
import { realLocation } from '../../workspace/disk';
import { fromDiskPath } from '../../workspace/paths';

/** Returns undefined unless the URI is in the workspace. Throws if the file is hidden. */
function pathOf(uri: string, { files, host }: MentionSources): string | undefined {
  const file = uri.startsWith('file:') && realLocation(fileURLToPath(uri));
  const path = file ? fromDiskPath(host.workspace.roots, file) : undefined;
  return path === undefined ? undefined : files.resolve(path || '.', 'read') || '.';
}

/** Returns the URI's name as it would be typed after `@`. */
function nameOf(uri: string, sources: MentionSources): string {
  const path = pathOf(uri, sources);
  const [, first, last = first] = /#L(\d+)(?:[:-]L?(\d+))?$/.exec(uri) ?? [];
  return path && first ? `${path}:${first}-${last}` : (path ?? uri);
}

async function named(name: string, sources: MentionSources): Promise<Attachment | undefined> {
  const mention = await mentionNamed(sources, name);
  return mention && attachmentOf(sources, mention);
}

function image(data: string, type: string | null | undefined): Attachment {
  const url = Image.safeParse(`data:${type};base64,${data}`).data;
  if (url) return { label: 'Image', image: url };
  throw new Problem('Attach text, or a PNG, JPEG, GIF or WebP image of at most 5 MB.');
}

async function attached(
  block: Exclude<ContentBlock, { type: 'text' }>,
  sources: MentionSources,
): Promise<Attachment> {
  if (block.type === 'image' || block.type === 'audio') return image(block.data, block.mimeType);
  if (block.type === 'resource') {
    const { resource } = block;
    const label = nameOf(resource.uri, sources);
    return 'text' in resource
      ? { label, text: resource.text }
      : image(resource.blob, resource.mimeType);
  }
  const name = nameOf(block.uri, sources);
  const attachment = name.startsWith('file:') ? undefined : await named(name, sources);
  if (!attachment) throw new Problem(`${block.name} is not in the workspace.`);
  return attachment;
}

/** Turns what the editor sent into a message. The user is told of whatever cannot be attached. */
export async function messageIn(
  blocks: ContentBlock[],
  session: Pick<Session, 'chat' | 'host' | 'windowSize'>,
  signal: AbortSignal,
): Promise<{ text: string; attachments: Attachment[] }> {
  const sources = await mentionSources(session.host, signal);
  const attachments: Attachment[] = [];
  const add = async (work: Promise<Attachment | undefined>): Promise<string> => {
    const found = await work.catch((error) =>
      session.chat.tellUser(`Not attached: ${messageOf(error)}`),
    );
    if (found) attachments.push(fitted(found, session.windowSize));
    return found ? ` ${found.label} ` : '';
  };
  let text = '';
  for (const block of blocks) {
    if (block.type !== 'text') text += await add(attached(block, sources));
    else {
      text += block.text;
      for (const name of typedNames(block.text)) await add(named(name, sources));
    }
  }
  return { text: text.trim(), attachments };
}

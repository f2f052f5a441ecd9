import type { Attachment } from '../chat/attachment';
import {
  attachmentOf,
  fitted,
  listFiles,
  mentionNamed,
  mentionSources,
  typedNames,
} from '../host/mentions';
import { resourceOffers } from '../host/server-offers';
import type { Session } from '../session/session';
import { messageOf, Problem } from '../util/errors';
import { stderr } from './terminal';

/** Reads what a message's `@` words attach, and tells the user of each. */
export async function attachmentsIn(
  text: string,
  session: Pick<Session, 'host' | 'windowSize'>,
  signal?: AbortSignal,
  /** A task that runs unattended fetches nothing by itself. */
  { onlyFiles = false } = {},
): Promise<Attachment[]> {
  const attachments: Attachment[] = [];
  for (const name of typedNames(text)) {
    try {
      const sources = await mentionSources(session.host, signal);
      const mention = await mentionNamed(sources, name);
      if (onlyFiles && (!mention || mention.kind === 'url' || mention.kind === 'resource'))
        continue;
      if (mention?.kind === 'url') stderr.line(`Fetching ${name}…`, 'dim');
      const attachment =
        mention && fitted(await attachmentOf(sources, mention), session.windowSize);
      stderr.line(
        attachment ? `Attached ${attachment.label}.` : `@${name} is no file here, and stays text.`,
        'dim',
      );
      if (attachment) attachments.push(attachment);
    } catch (error) {
      if (signal?.aborted) throw new Problem('Stopped. The message was not sent.');
      stderr.line(`@${name} is not attached: ${messageOf(error)}`, 'yellow');
    }
  }
  return attachments;
}

/**
 * Completes the next folder or file of a typed path. Failing that, it lists the paths that contain
 * the typed text.
 */
export async function completeMention(
  typed: string,
  session: Pick<Session, 'host'>,
): Promise<string[]> {
  const { files } = await mentionSources(session.host);
  const resources = (await resourceOffers(session.host, typed)).filter(({ name }) =>
    name.startsWith(typed),
  );
  if (resources.length > 0 && typed.includes(':')) return resources.map(({ name }) => `@${name}`);
  const start = typed.slice(0, typed.lastIndexOf('/') + 1);
  const entries = await files.changeset.workspace
    .list(files.resolve(start || '.', 'read'))
    .catch(() => []);
  const next = entries
    .map(([name, kind]) => `${start}${name}${kind === 'folder' ? '/' : ''}`)
    .filter((path) => path.startsWith(typed) && path !== '.git/' && !files.boundary.isHidden(path));
  const found = next.length > 0 || start ? next : await listFiles(files, '', `*${typed}*`);
  return [...found, ...resources.map(({ name }) => name)]
    .map((path) => (/\s/.test(path) ? `@"${path}${path.endsWith('/') ? '' : '"'}` : `@${path}`))
    .sort();
}

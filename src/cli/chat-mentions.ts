import type { Attachment } from '../chat/attachment';
import { Boundary } from '../policy/boundary';
import {
  diffAttachment,
  fileAttachment,
  fitted,
  folderAttachment,
  listFiles,
  mentionableFiles,
} from '../session/mentions';
import type { Session } from '../session/session';
import type { Files } from '../tools/files';
import { messageOf } from '../util/errors';
import { stderr } from './terminal';

const MENTION = /(?<!\S)@(?:"([^"\n]+)"|(\S+?)(?=[,.;:!?)]*(?:\s|$)))/g;

async function filesOf({ host }: Session): Promise<Files> {
  return mentionableFiles(host.workspace, await Boundary.load(host.workspace, true));
}

/** Undefined for a word that names nothing here, such as a decorator. */
async function attachmentOf(files: Files, name: string): Promise<Attachment | undefined> {
  const [, path = name, first, last = first] = /^(.*?):(\d+)(?:-(\d+))?$/.exec(name) ?? [];
  const stat = await files.changeset.workspace.stat(files.resolve(path, 'read'));
  if (!stat) return name === 'diff' ? diffAttachment(files) : undefined;
  if (stat.kind === 'folder') return folderAttachment(files, path);
  return fileAttachment(files, path, first ? [Number(first), Number(last)] : undefined);
}

/** What a message's `@` words attach. The user is told of each. */
export async function attachmentsIn(text: string, session: Session): Promise<Attachment[]> {
  const names = new Set(
    [...text.matchAll(MENTION)].map(([, quoted, plain]) => quoted ?? plain ?? ''),
  );
  const attachments: Attachment[] = [];
  for (const name of names) {
    try {
      const whole = await attachmentOf(await filesOf(session), name);
      const attachment = whole && fitted(whole, session.window?.size);
      const cut = attachment?.text === whole?.text ? '' : ', cut to fit';
      stderr.line(
        attachment
          ? `Attached ${attachment.label}${cut}.`
          : `@${name} is no file here, and stays text.`,
        'dim',
      );
      if (attachment) attachments.push(attachment);
    } catch (error) {
      stderr.line(`@${name} is not attached: ${messageOf(error)}`, 'yellow');
    }
  }
  return attachments;
}

/** The next folder or file of each path that starts so. Failing that, the paths that hold it. */
export async function completeMention(typed: string, session: Session): Promise<string[]> {
  const files = await filesOf(session);
  const start = typed.slice(0, typed.lastIndexOf('/') + 1);
  const entries = await files.changeset.workspace
    .list(files.resolve(start || '.', 'read'))
    .catch(() => []);
  const next = entries
    .map(([name, kind]) => `${start}${name}${kind === 'folder' ? '/' : ''}`)
    .filter((path) => path.startsWith(typed) && path !== '.git/' && !files.boundary.isHidden(path));
  const found = next.length > 0 || start ? next : await listFiles(files, '', `*${typed}*`);
  return found
    .map((path) => (/\s/.test(path) ? `@"${path}${path.endsWith('/') ? '' : '"'}` : `@${path}`))
    .sort();
}

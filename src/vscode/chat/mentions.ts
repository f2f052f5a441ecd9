import * as vscode from 'vscode';
import type { Attachment, Mention } from '../../chat/attachment';
import {
  attachmentOf,
  fitted,
  mentionableFiles,
  mentionNamed,
  mentionSources,
  typedNames,
} from '../../host/mentions';
import type { Session } from '../../session/session';
import { findLine } from '../../text/find-line';
import { bareLines } from '../../text/lines';
import type { Files } from '../../tools/files';
import { messageOf, Problem } from '../../util/errors';
import { uniqueBy } from '../../util/lists';
import { problemsIn, problemText } from '../host/diagnostics';
import type { EditorHost } from '../host/editor-host';
import { inert } from '../report';

/** The chat for which a mention is read. */
interface MentionScope {
  host: EditorHost;
  session: Pick<Session, 'host' | 'windowSize'>;
}

class Cancelled extends Problem {}

export async function filesOf({ workspace }: EditorHost): Promise<Files> {
  return mentionableFiles(workspace, await workspace.boundary());
}

async function contentOf(open: MentionScope, mention: Mention): Promise<Attachment> {
  const sources = await mentionSources(open.session.host);
  if (mention.kind === 'problems') {
    const problems = problemsIn(open.host.workspace, vscode.DiagnosticSeverity.Warning).filter(
      (problem) => !sources.files.boundary.isHidden(problem.path),
    );
    return {
      label: 'Problems',
      text:
        problems.map(problemText).join('\n') || 'The editor lists none. It checks only open files.',
    };
  }
  if (mention.kind === 'diff' && !vscode.workspace.isTrusted) {
    throw new Problem('The diff needs git, which needs a trusted workspace.');
  }
  if (mention.kind !== 'url' && mention.kind !== 'resource') return attachmentOf(sources, mention);
  const { Notification: location } = vscode.ProgressLocation;
  const title = inert(`Fetching ${mention.path}`);
  return vscode.window.withProgress({ location, title, cancellable: true }, (_, token) => {
    const abort = new AbortController();
    token.onCancellationRequested(() => abort.abort(new Cancelled('It was cancelled.')));
    return attachmentOf({ ...sources, signal: abort.signal }, mention);
  });
}

export async function attachmentFor(open: MentionScope, mention: Mention): Promise<Attachment> {
  return { ...fitted(await contentOf(open, mention), open.session.windowSize), mention };
}

/** Reads an attachment as it is now. Lines that have only moved are followed. */
export async function readAgain(open: MentionScope, attachment: Attachment): Promise<Attachment> {
  const { mention, text = '' } = attachment;
  if (!mention) return attachment;
  if (!mention.lines) return attachmentFor(open, mention);
  const [first, last] = mention.lines;
  const file = await (await filesOf(open.host)).openExisting(mention.path, 'read');
  const now = findLine(bareLines(file.text), text.split('\n'), first) ?? first;
  return attachmentFor(open, { ...mention, lines: [now, now + last - first] });
}

/** What goes with a message: its chips as they read now, and what its `@` words name. */
export async function attachmentsToSend(
  open: MentionScope,
  text: string,
  chips: Attachment[],
): Promise<Attachment[]> {
  const attachments: Attachment[] = [];
  for (const chip of chips) {
    const fresh = await readAgain(open, chip).catch((error) => {
      throw new Problem(
        `${chip.label} cannot be attached, so nothing was sent. ${messageOf(error)}`,
      );
    });
    attachments.push(fresh);
  }
  for (const name of typedNames(text)) {
    try {
      const mention =
        (await mentionNamed(await mentionSources(open.session.host), name)) ??
        (name === 'problems' ? { kind: 'problems' as const, path: '' } : undefined);
      if (mention) attachments.push(await attachmentFor(open, mention));
    } catch (error) {
      if (error instanceof Cancelled) throw error;
      void vscode.window.showWarningMessage(inert(`@${name} is not attached: ${messageOf(error)}`));
    }
  }
  return uniqueBy(attachments, ({ label }) => label);
}

import * as vscode from 'vscode';
import { Changeset } from '../../changes/changeset';
import type { Attachment } from '../../chat/attachment';
import { Chat } from '../../chat/chat';
import { gitDiff } from '../../project/git-diff';
import { bareLines } from '../../text/lines';
import { Files } from '../../tools/files';
import { Problem } from '../../util/errors';
import { clipEnd } from '../../util/text';
import type { Mention } from '../../webview/protocol';
import { contentHash } from '../../workspace/workspace';
import { problemsIn, problemText } from '../host/diagnostics';
import type { EditorHost } from '../host/editor-host';

const MAX_ATTACHED_CHARS = 40_000;
const MAX_LISTED_FILES = 300;

/** Through the same boundary as the agent's tools, so that a hidden file cannot be mentioned. */
export async function filesOf({ workspace }: EditorHost): Promise<Files> {
  return new Files(new Changeset(workspace), await workspace.boundary(), Chat.inMemory());
}

export function listFiles(files: Files, path: string, glob: string | undefined): Promise<string[]> {
  return files.finder.list({
    path,
    glob,
    limit: MAX_LISTED_FILES,
    signal: AbortSignal.timeout(10_000),
  });
}

async function contentOf(host: EditorHost, { kind, path, lines }: Mention): Promise<Attachment> {
  const files = await filesOf(host);
  const { boundary } = files;
  if (kind === 'problems') {
    const problems = problemsIn(host.workspace, vscode.DiagnosticSeverity.Warning).filter(
      (problem) => !boundary.isHidden(problem.path),
    );
    return {
      label: 'Problems',
      text:
        problems.map(problemText).join('\n') || 'The editor lists none. It checks only open files.',
    };
  }
  if (kind === 'diff') {
    if (!vscode.workspace.isTrusted) {
      throw new Problem('The diff needs git, which needs a trusted workspace.');
    }
    return {
      label: 'Uncommitted changes',
      text: (await gitDiff(host.workspace, boundary)) || 'There are none.',
    };
  }
  if (kind === 'folder') {
    const paths = await listFiles(files, files.resolve(path, 'read'), undefined);
    return { label: `${path}/`, text: paths.sort().join('\n') };
  }
  const file = await files.openExisting(path, 'read');
  if (!lines) {
    return { label: path, text: file.text, seen: { [file.path]: contentHash(file.state) } };
  }
  const [first, last] = lines;
  const part = bareLines(file.text).slice(first - 1, last);
  return { label: `${path}:${first}-${last}`, text: part.join('\n') };
}

export async function attachmentFor(
  host: EditorHost,
  mention: Mention,
  window: number | undefined,
): Promise<Attachment> {
  const { label, text = '', seen } = await contentOf(host, mention);
  const maxChars = Math.min(MAX_ATTACHED_CHARS, window ?? MAX_ATTACHED_CHARS);
  return text.length <= maxChars
    ? { label, text, seen }
    : { label, text: `${clipEnd(text, maxChars)}\n[Cut here. Use the tools for the rest.]` };
}

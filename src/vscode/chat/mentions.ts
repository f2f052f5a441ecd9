import * as vscode from 'vscode';
import type { Attachment } from '../../chat/attachment';
import {
  diffAttachment,
  fileAttachment,
  fitted,
  folderAttachment,
  mentionableFiles,
} from '../../session/mentions';
import type { Files } from '../../tools/files';
import { Problem } from '../../util/errors';
import type { Mention } from '../../webview/protocol';
import { problemsIn, problemText } from '../host/diagnostics';
import type { EditorHost } from '../host/editor-host';

export async function filesOf({ workspace }: EditorHost): Promise<Files> {
  return mentionableFiles(workspace, await workspace.boundary());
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
    return diffAttachment(files);
  }
  return kind === 'folder' ? folderAttachment(files, path) : fileAttachment(files, path, lines);
}

export async function attachmentFor(
  host: EditorHost,
  mention: Mention,
  window: number | undefined,
): Promise<Attachment> {
  return fitted(await contentOf(host, mention), window);
}

import * as vscode from 'vscode';
import { slashCommands } from '../agent/slash';
import { Changeset } from '../changes/changeset';
import type { Attachment } from '../chat/attachment';
import { Chat } from '../chat/chat';
import { Boundary } from '../policy/boundary';
import { gitDiff } from '../project/git-diff';
import { bareLines } from '../text/lines';
import { Files } from '../tools/files';
import { within } from '../util/async';
import { Problem } from '../util/errors';
import { clipEnd } from '../util/text';
import type { Mention, Suggestion } from '../webview/protocol';
import { ancestorsOf } from '../workspace/paths';
import { contentHash } from '../workspace/workspace';
import { problemsIn, problemText } from './diagnostics';
import type { EditorHost } from './editor-host';

const MAX_ATTACHED_CHARS = 40_000;
const MAX_CANDIDATES = 300;
const SYMBOL_WAIT_MS = 400;

const FIXED: Suggestion[] = [
  {
    label: 'problems',
    detail: 'Errors and warnings',
    icon: 'warning',
    mention: { kind: 'problems', path: '' },
  },
  {
    label: 'diff',
    detail: 'Uncommitted changes',
    icon: 'diff',
    mention: { kind: 'diff', path: '' },
  },
];

/** Through the same boundary as the agent's tools, so that a hidden file cannot be mentioned. */
async function filesOf({ workspace }: EditorHost): Promise<Files> {
  return new Files(
    new Changeset(workspace),
    await Boundary.load(workspace, vscode.workspace.isTrusted),
    Chat.inMemory(),
  );
}

function list(files: Files, path: string, glob: string | undefined): Promise<string[]> {
  return files.finder.list({
    path,
    glob,
    limit: MAX_CANDIDATES,
    signal: AbortSignal.timeout(10_000),
  });
}

async function suggestPaths(files: Files, query: string): Promise<Suggestion[]> {
  const anyCase = [...query].map((char) =>
    /[a-z]/i.test(char)
      ? `[${char.toLowerCase()}${char.toUpperCase()}]`
      : char.replace(/[^\p{L}\p{N}/]/u, '?'),
  );
  const paths = await list(files, '', query ? `**/*${anyCase.join('')}*{,/**}` : undefined);
  const matches = (path: string): boolean => path.toLowerCase().includes(query.toLowerCase());
  const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);
  const suggestion =
    (kind: 'file' | 'folder') =>
    (path: string): Suggestion => ({
      label: nameOf(path),
      detail: ancestorsOf(path).at(-1) ?? '',
      icon: kind,
      mention: { kind, path },
    });
  const byName = paths
    .filter(matches)
    .toSorted((a, b) => Number(matches(nameOf(b))) - Number(matches(nameOf(a))));
  const folders = query ? [...new Set(paths.flatMap(ancestorsOf))].filter(matches) : [];
  return [
    ...byName.slice(0, 6).map(suggestion('file')),
    ...folders.slice(0, 3).map(suggestion('folder')),
  ];
}

async function suggestSymbols(
  { workspace }: EditorHost,
  files: Files,
  query: string,
): Promise<Suggestion[]> {
  const asking = vscode.commands.executeCommand<vscode.SymbolInformation[]>(
    'vscode.executeWorkspaceSymbolProvider',
    query,
  );
  const symbols = (await within(SYMBOL_WAIT_MS, asking).catch(() => undefined)) ?? [];
  return symbols
    .slice(0, 20)
    .flatMap(({ name, location: { uri, range } }) => {
      const path = workspace.pathOf(uri);
      if (path === undefined || files.boundary.isHidden(path)) return [];
      const mention: Mention = {
        kind: 'symbol',
        path,
        lines: [range.start.line + 1, range.end.line + 1],
      };
      return { label: name, detail: path, icon: 'symbol-method', mention };
    })
    .slice(0, 4);
}

/** Completes a word that starts with `@` or `/`. */
export async function suggest(host: EditorHost, word: string): Promise<Suggestion[]> {
  const query = word.slice(1);
  if (word.startsWith('/')) {
    const commands = (await slashCommands(host)).filter(({ name }) => name.startsWith(query));
    return commands.map(({ name, description }) => ({
      label: `/${name}`,
      detail: description,
      icon: 'zap',
    }));
  }
  const files = await filesOf(host);
  const [paths, symbols] = await Promise.all([
    suggestPaths(files, query),
    query.length > 1 ? suggestSymbols(host, files, query) : [],
  ]);
  return [...FIXED.filter(({ label }) => label.startsWith(query)), ...paths, ...symbols];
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
    if (!vscode.workspace.isTrusted)
      throw new Problem('The diff needs git, which needs a trusted workspace.');
    return {
      label: 'Uncommitted changes',
      text: (await gitDiff(host.workspace, boundary)) || 'There are none.',
    };
  }
  if (kind === 'folder')
    return {
      label: `${path}/`,
      text: (await list(files, await files.resolve(path, 'read'), undefined)).sort().join('\n'),
    };
  const file = await files.openExisting(path, 'read');
  if (lines)
    return {
      label: `${path}:${lines.join('-')}`,
      text: bareLines(file.text)
        .slice(lines[0] - 1, lines[1])
        .join('\n'),
    };
  return { label: path, text: file.text, seen: { [file.path]: contentHash(file.state) } };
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

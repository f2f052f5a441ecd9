import * as vscode from 'vscode';
import type { Mention } from '../../chat/attachment';
import type { Host } from '../../host/host';
import { listFiles } from '../../host/mentions';
import { resourceOffers } from '../../host/server-offers';
import { slashCommands } from '../../session/slash';
import type { Files } from '../../tools/files';
import { within } from '../../util/async';
import { traced } from '../../util/trace';
import type { Suggestion } from '../../webview/protocol';
import { ancestorsOf } from '../../workspace/paths';
import type { EditorHost } from '../host/editor-host';
import { filesOf } from './mentions';
import type { OpenChat } from './open-chat';

/** Suggestions from other programs get this long, so that they do not hold up the files. */
const OTHERS_WAIT_MS = 400;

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

async function suggestPaths(files: Files, query: string): Promise<Suggestion[]> {
  const anyCase = [...query].map((char) =>
    /[a-z]/i.test(char)
      ? `[${char.toLowerCase()}${char.toUpperCase()}]`
      : char.replace(/[^\p{L}\p{N}/]/u, '?'),
  );
  const paths = await listFiles(files, '', query ? `**/*${anyCase.join('')}*{,/**}` : undefined);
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
  const symbols = (await within(OTHERS_WAIT_MS, asking).catch(traced('Finding symbols'))) ?? [];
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

async function suggestResources(host: Host, query: string): Promise<Suggestion[]> {
  const offers = (await within(OTHERS_WAIT_MS, resourceOffers(host, query))) ?? [];
  return offers.slice(0, query.includes(':') ? 20 : 4).map(({ name, description }) => ({
    label: description,
    detail: name,
    icon: 'plug',
    mention: { kind: 'resource', path: name },
  }));
}

/** Completes a word that starts with `@` or `/`. */
export async function suggest({ host, session }: OpenChat, word: string): Promise<Suggestion[]> {
  const query = word.slice(1);
  if (word.startsWith('/')) {
    const commands = (await slashCommands(session.host)).filter(
      ({ name }) => name.startsWith(query) || name.includes(`:${query}`),
    );
    return commands.map(({ name, description }) => ({
      label: `/${name}`,
      detail: description,
      icon: 'zap',
    }));
  }
  const files = await filesOf(host);
  const [paths, symbols, resources] = await Promise.all([
    suggestPaths(files, query),
    query.length > 1 ? suggestSymbols(host, files, query) : [],
    suggestResources(session.host, query),
  ]);
  return [
    ...FIXED.filter(({ label }) => label.startsWith(query)),
    ...paths,
    ...symbols,
    ...resources,
  ];
}

import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { LanguageService, SourcePosition, TextEdit } from '../../code/language';
import type { CodeSymbol } from '../../code/outline';
import { within } from '../../util/async';
import { Problem } from '../../util/errors';
import { watchErrors } from './diagnostics';
import type { EditorWorkspace } from './editor-workspace';

const START_UP_MS = 6000;
const ANSWER_MS = 30_000;

type AnySymbol = vscode.DocumentSymbol | vscode.SymbolInformation;

function ask<T>(provider: string, ...args: unknown[]): Promise<T | undefined> {
  return within(
    ANSWER_MS,
    vscode.commands.executeCommand<T>(`vscode.execute${provider}Provider`, ...args),
  );
}

function flatten(symbols: AnySymbol[], depth: number): CodeSymbol[] {
  const rangeOf = (symbol: AnySymbol): vscode.Range =>
    'range' in symbol ? symbol.range : symbol.location.range;
  return symbols
    .toSorted((a, b) => rangeOf(a).start.compareTo(rangeOf(b).start))
    .flatMap((symbol) => {
      const { start, end } = rangeOf(symbol);
      const kind = vscode.SymbolKind[symbol.kind].toLowerCase();
      const hasOnlyLocals = /function|method|constructor|variable|constant/.test(kind);
      const children =
        'children' in symbol && !hasOnlyLocals ? flatten(symbol.children, depth + 1) : [];
      return [
        { name: symbol.name, kind, line: start.line + 1, endLine: end.line + 1, depth },
        ...children,
      ];
    });
}

function pointOf({ line, character }: vscode.Position): TextEdit['start'] {
  return { line: line + 1, column: character };
}

function editOf({ range, newText }: vscode.TextEdit): TextEdit {
  return { start: pointOf(range.start), end: pointOf(range.end), text: newText };
}

/** The editor's language providers. */
export class EditorLanguage implements LanguageService {
  private readonly started = new Map<string, Promise<void>>();

  constructor(private readonly workspace: EditorWorkspace) {}

  async outline(path: string): Promise<CodeSymbol[]> {
    return flatten((await ask<AnySymbol[]>('DocumentSymbol', await this.open(path))) ?? [], 0);
  }

  async find(what: 'definition' | 'references', place: SourcePosition): Promise<SourcePosition[]> {
    const provider = what === 'definition' ? 'Definition' : 'Reference';
    const found = await ask<(vscode.Location | vscode.LocationLink)[]>(
      provider,
      ...(await this.target(place)),
    );
    return (found ?? []).flatMap((location) => {
      const [uri, range] =
        'uri' in location
          ? [location.uri, location.range]
          : [location.targetUri, location.targetSelectionRange ?? location.targetRange];
      const path = this.workspace.pathOf(uri);
      return path === undefined ? [] : { path, ...pointOf(range.start) };
    });
  }

  async rename(place: SourcePosition, newName: string): Promise<Map<string, TextEdit[]>> {
    const edit = await ask<vscode.WorkspaceEdit>(
      'DocumentRename',
      ...(await this.target(place)),
      newName,
    );
    const byPath = new Map<string, TextEdit[]>();
    for (const [uri, edits] of edit?.entries() ?? []) {
      const path = this.workspace.pathOf(uri);
      if (path === undefined) {
        throw new Problem('The rename would change a file outside the workspace.');
      }
      byPath.set(path, edits.map(editOf));
    }
    return byPath;
  }

  watchErrors(): ReturnType<LanguageService['watchErrors']> {
    return watchErrors(this.workspace);
  }

  private async target({
    path,
    line,
    column,
  }: SourcePosition): Promise<[vscode.Uri, vscode.Position]> {
    const target: [vscode.Uri, vscode.Position] = [
      await this.open(path),
      new vscode.Position(line - 1, column),
    ];
    // While TypeScript loads a project it answers from the one file alone, except to this question.
    await ask('TypeDefinition', ...target);
    return target;
  }

  /** Opening a document starts its language's extension, which takes a moment to answer. */
  private async open(path: string): Promise<vscode.Uri> {
    const { uri, languageId } = await vscode.workspace.openTextDocument(this.workspace.uriOf(path));
    const untilAnswering = async (): Promise<void> => {
      const deadline = Date.now() + (languageId === 'plaintext' ? 0 : START_UP_MS);
      while (Date.now() < deadline && !(await ask('DocumentSymbol', uri))) await sleep(150);
    };
    if (!this.started.has(languageId)) this.started.set(languageId, untilAnswering());
    await this.started.get(languageId);
    return uri;
  }
}

import type { SourcePosition } from '../code/language';
import { type CodeSymbol, outlineOf } from '../code/outline';
import type { Match } from '../search/engine';
import { bareLines } from '../text/lines';
import { Problem } from '../util/errors';
import { escapeRegExp } from '../util/text';
import { traced } from '../util/trace';
import type { OpenFile } from './open-file';

import type { ToolContext } from './tool';

export interface SymbolDefinition extends CodeSymbol {
  file: OpenFile;
}

export interface SymbolQuery {
  symbol: string;
  path?: string;
  line?: number;
}

const MAX_MENTIONS = 2000;
const MAX_PARSED_FILES = 30;
const DEFINING_WORD =
  /\b(def|class|function|func|fn|struct|interface|type|enum|trait|const|let|var|public|private)\b/;

/** `Cart.total` is found as `total`. */
function lastName(symbol: string): string {
  return symbol.split(/\.|::/).at(-1) ?? symbol;
}

function wordPattern(name: string): string {
  const literal = escapeRegExp(name);
  return `${/^\w/.test(name) ? '\\b' : ''}${literal}${/\w$/.test(name) ? '\\b' : ''}`;
}

/** The editor knows nothing of a draft, so it is asked only when there is none. */
export function editorKnowledge({ language, files }: ToolContext): ToolContext['language'] {
  return files.changeset.size === 0 ? language : undefined;
}

export function mentionsOf(symbol: string, { files, signal }: ToolContext): Promise<Match[]> {
  return files.finder.search(wordPattern(lastName(symbol)), {
    path: '',
    glob: undefined,
    limit: MAX_MENTIONS,
    signal,
  });
}

export async function symbolsOf(file: OpenFile, context: ToolContext): Promise<CodeSymbol[]> {
  const fromEditor = await editorKnowledge(context)?.outline(file.path);
  return fromEditor?.length ? fromEditor : outlineOf(file.path, file.text);
}

async function likelyFiles(symbol: string, context: ToolContext): Promise<string[]> {
  const mentions = await mentionsOf(symbol, context);
  const defining = mentions.filter(({ text }) => DEFINING_WORD.test(text));
  const paths = new Set([...defining, ...mentions].map(({ path }) => path));
  return [...paths].slice(0, MAX_PARSED_FILES);
}

function encloses(outer: CodeSymbol, inner: CodeSymbol): boolean {
  return outer.line <= inner.line && outer.endLine >= inner.endLine;
}

/**
 * Finds a symbol's definitions. For `Cart.total`, only those inside `Cart` count, if there are any.
 */
export async function definitionsOf(
  symbol: string,
  context: ToolContext,
): Promise<SymbolDefinition[]> {
  const [name, ownerName] = symbol.split(/\.|::/).reverse();
  const definitions: SymbolDefinition[] = [];
  const owned: SymbolDefinition[] = [];
  for (const path of await likelyFiles(symbol, context)) {
    const file = await context.files.open(path, 'read').catch(traced(`Reading ${path}`));
    if (!file) continue;
    const symbols = await outlineOf(path, file.text);
    const owners = symbols.filter((candidate) => candidate.name === ownerName);
    for (const found of symbols.filter((candidate) => candidate.name === name)) {
      definitions.push({ ...found, file });
      if (owners.some((owner) => encloses(owner, found))) owned.push({ ...found, file });
    }
  }
  return owned.length > 0 ? owned : definitions;
}

function placeIn(
  { path, text }: OpenFile,
  name: string,
  fromLine: number,
): SourcePosition | undefined {
  const pattern = new RegExp(wordPattern(name));
  const lines = bareLines(text);
  const index = lines.findIndex((line, at) => at >= fromLine - 1 && pattern.test(line));
  return index === -1
    ? undefined
    : { path, line: index + 1, column: lines[index]?.search(pattern) ?? 0 };
}

/** Finds the one occurrence that a query means, for a language provider to start from. */
export async function placeOf(
  { symbol, path, line }: SymbolQuery,
  context: ToolContext,
): Promise<SourcePosition> {
  const name = lastName(symbol);
  if (path) {
    const file = await context.files.openExisting(path, 'read');
    const defined = (await outlineOf(file.path, file.text)).find(
      (candidate) => candidate.name === name,
    );
    const place = placeIn(file, name, line ?? defined?.line ?? 1);
    if (place) return place;
    throw new Problem(`${name} does not occur in ${path}${line ? ` from line ${line}` : ''}.`);
  }
  const definitions = await definitionsOf(symbol, context);
  const [only] = definitions;
  const place = only && definitions.length === 1 ? placeIn(only.file, name, only.line) : undefined;
  if (place) return place;
  const places = definitions.map((found) => `${found.file.path}:${found.line}`).join(', ');
  const cause = places
    ? `${symbol} is defined at ${places}`
    : `No definition of ${symbol} was found`;
  throw new Problem(`${cause}. Give path and line.`);
}

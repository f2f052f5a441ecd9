import { extname } from 'node:path';
import * as z from 'zod';
import type { SourcePosition } from '../code/language';
import { grammarOf, outlineText } from '../code/outline';
import { bareLines, numbered } from '../text/lines';
import { Problem } from '../util/errors';
import { clipEnd, joinLines } from '../util/text';
import { isCode } from '../workspace/file-kinds';
import type { ToolOutput } from './output';
import {
  definitionsOf,
  editorKnowledge,
  mentionsOf,
  placeOf,
  type SymbolDefinition,
  type SymbolQuery,
  symbolsOf,
} from './symbols';
import { defineTool, maxResultChars, type ToolContext } from './tool';

const MAX_DEFINITIONS = 5;
const MAX_SOURCE_LINES = 200;
const MAX_REFERENCES = 100;

async function askEditor(
  what: 'definition' | 'references',
  query: SymbolQuery,
  context: ToolContext,
): Promise<SourcePosition[]> {
  const language = editorKnowledge(context);
  if (!language) return [];
  const place = await placeOf(query, context).catch((error) => {
    // With no path, a name that is unknown or ambiguous is left to the search by name.
    if (query.path) throw error;
  });
  const places = place ? await language.find(what, place) : [];
  return places.filter(({ path }) => !context.files.boundary.isHidden(path));
}

async function definitionAt(
  { path, line }: SourcePosition,
  context: ToolContext,
): Promise<SymbolDefinition> {
  const file = await context.files.openExisting(path, 'read');
  const innermost = (await symbolsOf(file, context)).findLast(
    (symbol) => symbol.line <= line && line <= symbol.endLine,
  );
  return {
    ...(innermost ?? { name: '', kind: 'symbol', line, endLine: line + 10, depth: 0 }),
    file,
  };
}

function unsupported(paths: string[]): string | undefined {
  const ending = paths.filter((path) => isCode(path) && !grammarOf(path, '')).map(extname)[0];
  const language = ending && (/^\.[ch]$/.test(ending) ? `C (${ending})` : ending);
  return (
    language &&
    `${language} is not supported, only TypeScript, JavaScript, Python, Go, Rust and Java. `
  );
}

async function definition(query: SymbolQuery, context: ToolContext): Promise<ToolOutput> {
  const places = await askEditor('definition', query, context);
  const found =
    places.length > 0
      ? await Promise.all(places.map((place) => definitionAt(place, context)))
      : await definitionsOf(query.symbol, context);
  if (found.length === 0) {
    const paths = (await mentionsOf(query.symbol, context)).map(({ path }) => path);
    throw new Problem(
      `No definition of ${query.symbol} was found. ${unsupported(paths) ?? ''}Try search_files.`,
    );
  }
  const shown = found.slice(0, MAX_DEFINITIONS);
  const sources = shown.map(({ file, line, endLine, kind }) => {
    const source = bareLines(file.text).slice(line - 1, Math.min(endLine, line + MAX_SOURCE_LINES));
    return `${file.path}:${line}-${endLine} ${kind}\n${numbered(source, line)}`;
  });
  const others = found.slice(MAX_DEFINITIONS).map(({ file, line }) => `${file.path}:${line}`);
  // Seeing a part is enough for edit_file, but not for write_file, which needs the whole content to
  // be known.
  const seen = Object.fromEntries(shown.map(({ file }) => [file.path, 'part']));
  return {
    text: joinLines(sources.join('\n\n'), others.length > 0 && `Also at ${others.join(', ')}`),
    seen,
  };
}

async function references(query: SymbolQuery, context: ToolContext): Promise<ToolOutput> {
  const places = await askEditor('references', query, context);
  const lineAt = async ({ path, line }: SourcePosition): Promise<string> => {
    const { text } = await context.files.open(path, 'read');
    const content = bareLines(text)[line - 1] ?? '';
    return `${path}:${line}:${clipEnd(content.trim(), 200)}`;
  };
  const matches = places.length > 0 ? [] : await mentionsOf(query.symbol, context);
  const lines = [
    ...new Set(await Promise.all(places.slice(0, MAX_REFERENCES).map(lineAt))),
    ...matches
      .slice(0, MAX_REFERENCES)
      .map(({ path, line, text }) => `${path}:${line}:${text.trim()}`),
  ];
  const total = places.length + matches.length;
  if (total === 0) return { text: 'No references.' };
  const text = joinLines(
    ...lines,
    total > MAX_REFERENCES && `[The first ${MAX_REFERENCES} of ${total}.]`,
    places.length === 0 && '[Matched by name, so other symbols of this name are included.]',
  );
  return { text };
}

async function outline(path: string, context: ToolContext): Promise<ToolOutput> {
  const symbols = await symbolsOf(await context.files.openExisting(path, 'read'), context);
  const text = outlineText(symbols, maxResultChars(context.situation) / 2);
  return { text: text || `No symbols found. ${unsupported([path]) ?? ''}Use read_file.` };
}

export const code = defineTool({
  name: 'code',
  description:
    "Look up code: a symbol's definition with its source, its references, or the outline of the file at path. path and line pick among symbols of one name.",
  schema: z.object({
    action: z.enum(['definition', 'references', 'outline']),
    symbol: z.string().optional(),
    path: z.string().optional(),
    line: z.int().min(1).optional(),
  }),
  affects: 'read',
  icon: 'symbol-method',
  title: ({ action, symbol, path }) => `Find ${action} of ${action === 'outline' ? path : symbol}`,
  isOffered: ({ compact }) => !compact,
  async run({ action, symbol, path, line }, context) {
    if (action === 'definition' && symbol) return definition({ symbol, path, line }, context);
    if (action === 'references' && symbol) return references({ symbol, path, line }, context);
    if (action === 'outline' && path) return outline(path, context);
    throw new Problem('An outline needs path; the other actions need symbol.');
  },
});

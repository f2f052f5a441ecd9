import { extname } from 'node:path';
import { bareLines, toLf } from '../text/lines';
import { oneLine } from '../util/text';
import { descendantsOf, type SyntaxNode, withSyntaxTree } from './tree-sitter';

/** A definition in a file. Lines count from 1, and `endLine` is included. */
export interface CodeSymbol {
  name: string;
  kind: string;
  line: number;
  endLine: number;
  depth: number;
}

// Parsing blocks the thread. Past this size, definitions are found by their first word.
const MAX_PARSED_CHARS = 400_000;

const GRAMMARS: Record<string, string> = {
  '.ts': 'typescript',
  '.mts': 'typescript',
  '.cts': 'typescript',
  '.tsx': 'tsx',
  '.js': 'javascript',
  '.mjs': 'javascript',
  '.cjs': 'javascript',
  '.jsx': 'javascript',
  '.py': 'python',
  '.pyi': 'python',
  '.go': 'go',
  '.rs': 'rust',
  '.java': 'java',
};

/** Lists the node types of each kind of symbol, across all of the grammars. */
const DEFINITIONS: Record<string, string[]> = {
  function: [
    'function_declaration',
    'generator_function_declaration',
    'function_definition',
    'function_item',
    'function_signature_item',
    'macro_definition',
  ],
  method: [
    'method_definition',
    'method_declaration',
    'constructor_declaration',
    'abstract_method_signature',
    'method_signature',
  ],
  class: [
    'class_declaration',
    'abstract_class_declaration',
    'class_definition',
    'record_declaration',
    'struct_item',
  ],
  interface: ['interface_declaration', 'trait_item'],
  type: ['type_alias_declaration', 'type_spec', 'type_item', 'enum_declaration', 'enum_item'],
  module: ['internal_module', 'mod_item'],
  impl: ['impl_item'],
  variable: [
    'variable_declarator',
    'public_field_definition',
    'const_spec',
    'var_spec',
    'const_item',
    'static_item',
    'assignment',
  ],
};
const KIND_OF = new Map(
  Object.entries(DEFINITIONS).flatMap(([kind, types]) => types.map((type) => [type, kind])),
);
const BY_KEYWORD =
  /^(\s{0,4})(?:(?:export|default|pub|public|private|static|async) )*(def|class|function|func|fn|struct|interface|module|enum) +([\w.$]+)/;
const HEADING = /^(#{1,4}) +(.+)/;

export function grammarOf(path: string, text: string): string | undefined {
  return text.length <= MAX_PARSED_CHARS ? GRAMMARS[extname(path).toLowerCase()] : undefined;
}

function symbolsIn(root: SyntaxNode): CodeSymbol[] {
  const symbols: CodeSymbol[] = [];
  const enclosing: { end: number; kind: string }[] = [];
  for (const node of descendantsOf(root, ...KIND_OF.keys())) {
    while ((enclosing.at(-1)?.end ?? Number.POSITIVE_INFINITY) <= node.startIndex) enclosing.pop();
    const kind = KIND_OF.get(node.type) ?? '';
    const isLocal =
      kind === 'variable' && enclosing.some((outer) => /function|method|variable/.test(outer.kind));
    if (isLocal) continue;
    const name =
      node.childForFieldName('name') ??
      node.childForFieldName('left') ??
      node.childForFieldName('type');
    if (!name || !/identifier|_type/.test(name.type)) continue;
    const start = node.parent?.type === 'decorated_definition' ? node.parent : node;
    symbols.push({
      name: name.text,
      kind,
      line: start.startPosition.row + 1,
      endLine: node.endPosition.row + 1,
      depth: enclosing.length,
    });
    enclosing.push({ end: node.endIndex, kind });
  }
  return symbols;
}

function symbolsByKeyword(path: string, text: string): CodeSymbol[] {
  const lines = bareLines(text);
  const isProse = /\.(md|markdown)$/i.test(path);
  const symbols = lines.flatMap((content, index) => {
    const place = { line: index + 1, endLine: lines.length };
    const [, hashes, title] = (isProse && HEADING.exec(content)) || [];
    if (hashes && title) {
      return { ...place, name: oneLine(title, 80), kind: 'section', depth: hashes.length - 1 };
    }
    const [, indent, kind, name] = (!isProse && BY_KEYWORD.exec(content)) || [];
    return kind && name ? { ...place, name, kind, depth: indent ? 1 : 0 } : [];
  });
  const open: CodeSymbol[] = [];
  for (const symbol of symbols) {
    for (let last = open.at(-1); last && last.depth >= symbol.depth; last = open.at(-1)) {
      last.endLine = symbol.line - 1;
      open.pop();
    }
    open.push(symbol);
  }
  return symbols;
}

export async function outlineOf(path: string, text: string): Promise<CodeSymbol[]> {
  const grammar = grammarOf(path, text);
  return grammar ? withSyntaxTree(grammar, toLf(text), symbolsIn) : symbolsByKeyword(path, text);
}

/**
 * If the outline does not fit, inner symbols are dropped and the rest are thinned evenly, so that
 * it still spans the file.
 */
export function outlineText(symbols: CodeSymbol[], maxChars: number): string {
  const render = (shown: CodeSymbol[]): string =>
    shown
      .map(
        ({ name, kind, line, endLine, depth }) =>
          `${'  '.repeat(depth)}${line}-${endLine} ${kind} ${name}`,
      )
      .join('\n');
  const whole = render(symbols);
  if (whole.length <= maxChars) return whole;
  const outer = symbols.filter(({ depth }) => depth === 0);
  const stride = Math.ceil(render(outer).length / maxChars);
  const shown = outer.filter((_, index) => index % stride === 0);
  return `${render(shown)}\n[${shown.length} of ${symbols.length} symbols. Use search_files to find others.]`;
}

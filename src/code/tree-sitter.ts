import { createRequire } from 'node:module';
import { setFlagsFromString } from 'node:v8';
import type * as TreeSitter from '@vscode/tree-sitter-wasm';
import { assetPath } from '../util/assets';
import { Serial } from '../util/async';

export type SyntaxNode = TreeSitter.Node;

const parsers = new Map<string, Promise<TreeSitter.Parser>>();
const loading = new Serial();
let runtime: Promise<typeof TreeSitter> | undefined;

async function loadRuntime(): Promise<typeof TreeSitter> {
  const file = assetPath('wasm', 'tree-sitter.cjs');
  const module: typeof TreeSitter = createRequire(file)(file);
  await module.Parser.init();
  return module;
}

async function loadParser(grammar: string): Promise<TreeSitter.Parser> {
  runtime ??= loadRuntime();
  const { Parser, Language } = await runtime;
  // Optimising a grammar's huge lexer takes V8 seconds and 100 MB, and holds up the process's exit.
  setFlagsFromString('--no-wasm-dynamic-tiering --no-wasm-tier-up');
  try {
    return new Parser().setLanguage(
      await Language.load(assetPath('wasm', `tree-sitter-${grammar}.wasm`)),
    );
  } finally {
    setFlagsFromString('--wasm-dynamic-tiering --wasm-tier-up');
  }
}

/** The tree lives in WebAssembly memory, and only for as long as `read` runs. */
export async function withSyntaxTree<T>(
  grammar: string,
  text: string,
  read: (root: SyntaxNode) => T,
): Promise<T> {
  const parser = parsers.get(grammar) ?? loading.run(() => loadParser(grammar));
  parsers.set(grammar, parser);
  const tree = (await parser).parse(text);
  if (!tree) throw new Error(`The ${grammar} parser gave no tree.`);
  try {
    return read(tree.rootNode);
  } finally {
    tree.delete();
  }
}

export function childrenOf(node: SyntaxNode): SyntaxNode[] {
  return node.namedChildren.filter((child) => child !== null);
}

export function fieldsOf(node: SyntaxNode, field: string): SyntaxNode[] {
  return node.childrenForFieldName(field).filter((child) => child !== null);
}

export function descendantsOf(node: SyntaxNode, ...types: string[]): SyntaxNode[] {
  return node.descendantsOfType(types).filter((child) => child !== null);
}

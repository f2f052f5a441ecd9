import { setImmediate } from 'node:timers/promises';
import type * as TreeSitter from '@vscode/tree-sitter-wasm';
import pLimit from 'p-limit';
import { assetPath, requireAsset } from '../util/assets';

export type SyntaxNode = TreeSitter.Node;

const SLICE_MS = 15;

const parsers = new Map<string, TreeSitter.Parser>();
// A parser works on one text at a time.
const parsing = pLimit(1);
let prepare: (() => Promise<void>) | undefined;
let runtime: Promise<typeof TreeSitter> | undefined;

/**
 * Defers work until the first grammar loads, since changing V8's flags any sooner would void its
 * code cache.
 */
export function beforeFirstGrammar(work: () => Promise<void>): void {
  prepare = work;
}

async function loadRuntime(): Promise<typeof TreeSitter> {
  await prepare?.();
  const module = requireAsset<typeof TreeSitter>('wasm', 'tree-sitter.cjs');
  await module.Parser.init();
  return module;
}

async function loadParser(grammar: string): Promise<TreeSitter.Parser> {
  runtime ??= loadRuntime();
  const { Parser, Language } = await runtime;
  return new Parser().setLanguage(
    await Language.load(assetPath('wasm', `tree-sitter-${grammar}.wasm`)),
  );
}

/** A parse that was interrupted goes on where it stopped, so a large file blocks nothing. */
async function parseInSlices(grammar: string, text: string): Promise<TreeSitter.Tree> {
  const parser = parsers.get(grammar) ?? (await loadParser(grammar));
  parsers.set(grammar, parser);
  for (;;) {
    const until = performance.now() + SLICE_MS;
    let wasInterrupted = false;
    const progressCallback = (): boolean => {
      wasInterrupted = performance.now() > until;
      return wasInterrupted;
    };
    const tree = parser.parse(text, null, { progressCallback });
    if (tree) return tree;
    if (!wasInterrupted) throw new Error(`The ${grammar} parser gave no tree.`);
    await setImmediate();
  }
}

/** The tree lives in WebAssembly memory, and only for as long as `read` runs. */
export async function withSyntaxTree<T>(
  grammar: string,
  text: string,
  read: (root: SyntaxNode) => T,
): Promise<T> {
  const tree = await parsing(() => parseInSlices(grammar, text));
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

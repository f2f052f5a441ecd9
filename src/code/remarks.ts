import { toLf } from '../text/lines';
import { grammarOf } from './outline';
import { type SyntaxNode, withSyntaxTree } from './tree-sitter';

// Directives look like comments, but tell a compiler or a runner what to do.
const DIRECTIVE =
  /^(#!|\/\/ ?(go:|\+build|export |@ts-|\/ <reference)|\/\*\*? *@(jsx|\w+-environment))|>>>/;
const LINE_COMMENTS: [files: RegExp, line: RegExp][] = [
  [/\.(c|cc|cpp|h|hpp|cs|kts?|scala|swift|php|jsonc)$/, /^\s*(\/\/.*)?$/],
  [
    /\.(sh|rb|exs?|ya?ml|toml|ini|cfg)$|(^|\/)(Makefile|Dockerfile|\.gitignore)$/,
    /^\s*(#(?!!).*)?$/,
  ],
];

function isRemark({ type, namedChildren, text }: SyntaxNode, grammar: string): boolean {
  const isDocstring =
    grammar === 'python' &&
    type === 'expression_statement' &&
    namedChildren.length === 1 &&
    namedChildren[0]?.type === 'string' &&
    !/^\w*f/i.test(text.slice(0, 2));
  return (isDocstring || type.endsWith('comment')) && !DIRECTIVE.test(text);
}

function codeIn(node: SyntaxNode, grammar: string): string {
  if (isRemark(node, grammar)) return '';
  if (node.childCount === 0 || /string|comment|ERROR/.test(node.type)) return `${node.text}\0`;
  return `(${node.children.map((child) => (child ? codeIn(child, grammar) : '')).join('')})`;
}

/**
 * Returns the same string for two texts that differ only in comments and layout, or undefined where
 * that cannot be told.
 */
export async function withoutRemarks(path: string, text: string): Promise<string | undefined> {
  const grammar = grammarOf(path, text);
  if (grammar) return withSyntaxTree(grammar, toLf(text), (root) => codeIn(root, grammar));
  const [, comment] = LINE_COMMENTS.find(([files]) => files.test(path)) ?? [];
  const lines = toLf(text).split('\n');
  return comment && lines.filter((line) => !comment.test(line)).join('\n');
}

import type { ParseError } from 'jsonc-parser';
import { AS_PEOPLE_WRITE } from '../text/jsonc';
import { lineNumberAt, toLf } from '../text/lines';
import { load } from '../util/lazy/load';
import { grammarOf } from './outline';
import { type SyntaxNode, withSyntaxTree } from './tree-sitter';

function errorLinesIn(node: SyntaxNode): number[] {
  if (node.isError || node.isMissing) return [node.startPosition.row + 1];
  if (!node.hasError) return [];
  const inner = node.children.flatMap((child) => (child ? errorLinesIn(child) : []));
  return inner.length > 0 ? inner : [node.startPosition.row + 1];
}

async function errorLines(path: string, text: string): Promise<number[]> {
  if (/\.jsonc?$/i.test(path)) {
    const errors: ParseError[] = [];
    load('jsonc').parse(text, errors, AS_PEOPLE_WRITE);
    return errors.slice(0, 20).map(({ offset }) => lineNumberAt(text, offset));
  }
  const grammar = grammarOf(path, text);
  return grammar ? withSyntaxTree(grammar, text, errorLinesIn) : [];
}

/** Counts errors on both sides, since a grammar can lag behind its language. */
export async function newSyntaxError(
  path: string,
  before: string,
  after: string,
): Promise<number | undefined> {
  const lines = after ? await errorLines(path, toLf(after)) : [];
  const old = lines.length > 0 ? await errorLines(path, toLf(before)) : [];
  return lines.length > old.length
    ? (lines.find((line) => !old.includes(line)) ?? lines[0])
    : undefined;
}

import { type CodeNode, codeTreeOf } from '../../code/code-tree';
import { grammarOf } from '../../code/outline';
import { splitLines } from '../../text/lines';
import { LANGUAGES } from '../languages/all';
import type { Language, StatementKind } from '../languages/language';

const PUNCTUATION = [';', ',', 'else'];
const HOLDS_TEXT = /string|template|regex|jsx_text|char|rune|text_block/;

export interface CodeToken {
  text: string;
  node: CodeNode;
}

/** One statement. What lies in the statements within it is not its own. */
export interface SourceStatement {
  node: CodeNode;
  kind: StatementKind;
  parent: SourceStatement | undefined;
  /** Names the branches that lead to the statement, since moving it among them changes what it does. */
  context: string;
  nodes: CodeNode[];
  tokens: CodeToken[];
  /** A compound statement's header ends here. */
  headerEnd: number;
}

/** A formatter adds and removes the brackets that do not change how an expression binds. */
function isIdleBracket({ type, parent }: CodeNode): boolean {
  if (!parent || !/^[()]$/.test(type)) return false;
  if (parent.is('formal_parameters')) return true;
  const isWhole = /statement$|declarator$|^(arguments|assignment|arrow_function)/.test(
    parent.parent?.type ?? '',
  );
  return (
    parent.is('parenthesized_expression') && isWhole && !parent.named[0]?.is('sequence_expression')
  );
}

/** One version of a file, as statements without comments, types or layout. */
export class Source {
  readonly statements: SourceStatement[] = [];
  private readonly lineStarts = [0];

  private constructor(
    readonly language: Language,
    readonly root: CodeNode,
    readonly comments: CodeNode[],
  ) {
    let offset = 0;
    for (const line of splitLines(root.source)) {
      offset += line.length;
      this.lineStarts.push(offset);
    }
    this.visit(root, undefined, '');
  }

  /** Returns undefined for a language that proof does not know, or a text that it cannot parse. */
  static async of(path: string, text: string): Promise<Source | undefined> {
    const grammar = grammarOf(path, text) ?? '';
    const language = LANGUAGES.find(({ grammars }) => grammars.includes(grammar));
    const tree = language && (await codeTreeOf(grammar, text));
    return tree && new Source(language, tree.root, tree.comments);
  }

  /** Lines count from 1. */
  lineAt(offset: number): number {
    let [low, high] = [0, Math.max(1, this.lineStarts.length - 1)];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((this.lineStarts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return low + 1;
  }

  linesOf({ start, end }: { start: number; end: number }): [first: number, last: number] {
    return [this.lineAt(start), this.lineAt(Math.max(start, end - 1))];
  }

  private visit(node: CodeNode, outer: SourceStatement | undefined, way: string): void {
    const { language } = this;
    if (language.isIgnored(node)) return;
    const kind = language.kindOf(node);
    const isBlock = node.is(...language.blocks);
    if (outer && (kind || isBlock) && node.start > outer.node.start && kind !== 'opaque')
      outer.headerEnd = Math.min(outer.headerEnd, node.start);
    const isOtherwise = node.field === 'alternative' || /^(else|finally)_clause$/.test(node.type);
    const step = isOtherwise
      ? `${way}/${node.type.startsWith('finally') ? 'finally' : 'else'}`
      : way;
    const context = `${outer?.context ?? ''}${step}>`;
    const own = kind
      ? { node, kind, parent: outer, context, nodes: [], tokens: [], headerEnd: node.end }
      : outer;
    if (kind && own) this.statements.push(own);
    if (kind === 'tests') return;
    own?.nodes.push(node);

    const add = (text: string, of: CodeNode): unknown => own?.tokens.push({ text, node: of });
    if (node.children.length === 0 && !isBlock) {
      const isBrace = /^[{}]$/.test(node.type) && node.parent?.is(...language.blocks);
      const isQuote = /^["']$|^string_(start|end)$/.test(node.type);
      if (!isBrace && !isIdleBracket(node) && !PUNCTUATION.includes(node.type))
        add(isQuote ? node.text.replaceAll("'", '"') : node.text, node);
    }
    // Some grammars give no node for the plain text between a string's escapes.
    const keepsGaps = HOLDS_TEXT.test(node.type) && !node.is('concatenated_string');
    let offset = node.start;
    for (const child of node.children) {
      if (keepsGaps && child.start > offset) add(node.source.slice(offset, child.start), node);
      this.visit(child, own, kind ? '' : step);
      offset = child.end;
    }
    if (keepsGaps && offset > node.start && offset < node.end)
      add(node.source.slice(offset, node.end), node);
  }
}

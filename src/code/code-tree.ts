import { type SyntaxNode, withSyntaxTree } from './tree-sitter';

// Whatever walks a tree may then use recursion.
const MAX_DEPTH = 400;

/** A node of a syntax tree that outlives its parser. Comments are not among its children. */
export class CodeNode {
  readonly children: CodeNode[] = [];

  constructor(
    readonly type: string,
    /** The parent knows the node by this name. */
    readonly field: string | undefined,
    readonly isNamed: boolean,
    readonly start: number,
    readonly end: number,
    readonly parent: CodeNode | undefined,
    readonly source: string,
  ) {}

  get text(): string {
    return this.source.slice(this.start, this.end);
  }

  get named(): CodeNode[] {
    return this.children.filter(({ isNamed }) => isNamed);
  }

  child(field: string): CodeNode | undefined {
    return this.children.find((child) => child.field === field);
  }

  is(...types: string[]): boolean {
    return types.includes(this.type);
  }

  /** Returns the nearest ancestor that matches. */
  above(matches: (node: CodeNode) => boolean): CodeNode | undefined {
    let node = this.parent;
    while (node && !matches(node)) node = node.parent;
    return node;
  }

  /** Lists the node and all below it in the order of the text, without the subtrees that are skipped. */
  all(skips: (node: CodeNode) => boolean = () => false, found: CodeNode[] = []): CodeNode[] {
    found.push(this);
    for (const child of this.children) if (!skips(child)) child.all(skips, found);
    return found;
  }
}

export interface CodeTree {
  root: CodeNode;
  comments: CodeNode[];
}

function copyOf(top: SyntaxNode, source: string): CodeTree | undefined {
  const root = new CodeNode(top.type, undefined, true, 0, source.length, undefined, source);
  const comments: CodeNode[] = [];
  const cursor = top.walk();
  const copyChildren = (parent: CodeNode, depth: number): boolean => {
    if (!cursor.gotoFirstChild()) return true;
    do {
      const { nodeType, currentFieldName, nodeIsNamed, startIndex, endIndex } = cursor;
      const field = currentFieldName ?? undefined;
      const node = new CodeNode(nodeType, field, nodeIsNamed, startIndex, endIndex, parent, source);
      const isComment = /comment$|^hash_bang_line$|^line_continuation$/.test(nodeType);
      (isComment ? comments : parent.children).push(node);
      if (!isComment && (depth === MAX_DEPTH || !copyChildren(node, depth + 1))) return false;
    } while (cursor.gotoNextSibling());
    return cursor.gotoParent();
  };
  try {
    return copyChildren(root, 0) ? { root, comments } : undefined;
  } finally {
    cursor.delete();
  }
}

/** Returns undefined for a text that the grammar does not understand in full. */
export function codeTreeOf(grammar: string, text: string): Promise<CodeTree | undefined> {
  return withSyntaxTree(grammar, text, (top) => (top.hasError ? undefined : copyOf(top, text)));
}

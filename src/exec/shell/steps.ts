import {
  childrenOf,
  descendantsOf,
  fieldsOf,
  type SyntaxNode,
  withSyntaxTree,
} from '../../code/tree-sitter';
import { wordsOf } from './bash';
import type { Word } from './script';

/** One program in a command line, with its place in the line. */
export interface Step {
  words: Word[];
  /** Those set in front of it, as written: `CI=1`. */
  variables: string[];
  /** As written, with its variables, and without the pipes and redirects after it. */
  text: string;
  /** Where its program is named in the line. */
  start: number;
  output: 'shown' | 'piped' | 'redirected';
  /** A pipe aside, the line cannot succeed if this step fails. */
  decides: boolean;
}

interface Context extends Pick<Step, 'output' | 'decides'> {
  /** The grammar hangs a pipe on a whole list, though only the list's last step writes to it. */
  ofGroup: Step['output'];
}

const REDIRECTS_OUTPUT = /^(1|&)?>(?!&)/;
const FAILS = /^(exit( +([1-9]\d?|\$\?))?|false)$/;
const SETS_VARIABLES = ['declaration_command', 'variable_assignment', 'variable_assignments'];

function stepOf(node: SyntaxNode, { output, decides }: Context): Step {
  const [name, ...args] = [...fieldsOf(node, 'name'), ...fieldsOf(node, 'argument')];
  // At the very start, `time` is a keyword, and must stay there.
  const isTimed = name?.text === 'time' && name.startIndex === node.startIndex;
  const program = isTimed ? args.find(({ text }) => !/^(-p$|\w+=)/.test(text)) : name;
  const isRedirected = fieldsOf(node, 'redirect').some(({ text }) => REDIRECTS_OUTPUT.test(text));
  const assignments = childrenOf(node).filter(({ type }) => type === 'variable_assignment');
  return {
    words: wordsOf(node),
    variables: assignments.map(({ text }) => text),
    text: node.text,
    start: (program ?? node).startIndex,
    output: isRedirected ? 'redirected' : output,
    decides,
  };
}

function* stepsIn(node: SyntaxNode, context: Context): Generator<Step> {
  const parts = childrenOf(node).filter(({ type }) => type !== 'comment');
  const unsure: Context = { ...context, decides: false };
  const visit = function* (contextOf: (part: SyntaxNode, isLast: boolean) => Context) {
    for (const part of parts) yield* stepsIn(part, contextOf(part, part === parts.at(-1)));
  };

  if (node.type === 'command' || SETS_VARIABLES.includes(node.type)) {
    // What it substitutes runs first, and is not shown.
    for (const inner of descendantsOf(node, 'command').filter(({ id }) => id !== node.id)) {
      yield stepOf(inner, { ...unsure, output: 'piped' });
    }
    const words = [{ text: 'export', computed: false }];
    yield node.type === 'command' ? stepOf(node, context) : { ...stepOf(node, context), words };
  } else if (['program', 'subshell', 'compound_statement'].includes(node.type)) {
    yield* visit((part, isLast) => ({
      output: context.output,
      ofGroup: context.output,
      decides: context.decides && isLast && part.nextSibling?.type !== '&',
    }));
  } else if (node.type === 'list') {
    const isOr =
      node.children.some((child) => child?.type === '||') && !FAILS.test(parts.at(-1)?.text ?? '');
    yield* visit((_, isLast) =>
      isLast ? context : { ...(isOr ? unsure : context), output: context.ofGroup },
    );
  } else if (node.type === 'pipeline') {
    yield* visit((_, isLast) => (isLast ? context : { ...context, output: 'piped' }));
  } else if (node.type === 'redirected_statement') {
    const isRedirected = fieldsOf(node, 'redirect').some(({ text }) => REDIRECTS_OUTPUT.test(text));
    // Whatever follows a here-document's mark on its line hangs below the redirect.
    const goesOn = parts.slice(1).some((part) => descendantsOf(part, 'command').length > 0);
    const body = { ...(goesOn ? unsure : context), ...(isRedirected && { output: 'redirected' }) };
    yield* visit((part) => (part === parts[0] ? (body as Context) : unsure));
  } else {
    yield* visit(() => ({ ...unsure, ofGroup: context.output }));
  }
}

/** The steps of a bash line, in the order that they run. Undefined if the line cannot be followed. */
export function stepsOf(line: string): Promise<Step[] | undefined> {
  return withSyntaxTree('bash', line, (root) => {
    if (root.hasError || descendantsOf(root, 'function_definition').length > 0) return undefined;
    return [...stepsIn(root, { output: 'shown', ofGroup: 'shown', decides: true })];
  });
}

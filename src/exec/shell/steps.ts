import type { Command, Redirection, SyntaxNode } from 'unbash';
import { load } from '../../util/lazy/load';
import { DECLARES, wordsOf } from './bash';
import { descendants } from './bash-words';
import { literal, type Word } from './script';

/** One program in a command line, with its place in the line. */
export interface Step {
  words: Word[];
  /** These variables are set in front of the program, and are kept as written: `CI=1`. */
  variables: string[];
  /**
   * This is the step as written, with its variables, and without the pipes and redirects after it.
   */
  text: string;
  /** The program's name starts at this offset in the line. */
  start: number;
  output: 'shown' | 'piped' | 'redirected';
  /** A pipe aside, the line cannot succeed if this step fails. */
  decides: boolean;
  /** What the step does to its shell, such as `cd`, lasts until this offset in the line. */
  scopeEnd: number;
}

type StepContext = Pick<Step, 'output' | 'decides' | 'scopeEnd'>;

const FAILS = /^(exit( +([1-9]\d?|\$\?))?|false)$/;
const GROUPS = ['Script', 'CompoundList', 'Subshell', 'BraceGroup'];

function redirectsOutput(redirects: readonly Redirection[]): boolean {
  return redirects.some(
    ({ operator, descriptor }) =>
      /^&?>[>|]?$/.test(operator) &&
      (!descriptor || ('value' in descriptor && descriptor.value === 1)),
  );
}

function stepOf(node: Command, line: string, { output, decides, scopeEnd }: StepContext): Step {
  const variables = node.prefix.flatMap((part) => (part.type === 'Assignment' ? part.text : []));
  const onlySets = !node.name || DECLARES.test(node.name.value);
  const end = (node.args.at(-1) ?? node.name ?? node).end;
  return {
    words: onlySets && (node.name || variables.length > 0) ? [literal('export')] : wordsOf(node),
    variables,
    text: line.slice(node.pos, end),
    start: (node.name ?? node).pos,
    output: redirectsOutput(node.redirects) ? 'redirected' : output,
    decides,
    scopeEnd,
  };
}

function* stepsIn(node: SyntaxNode, line: string, outer: StepContext): Generator<Step> {
  const context = node.type === 'Subshell' ? { ...outer, scopeEnd: node.end } : outer;
  const parts: SyntaxNode[] = [];
  load('bash').forEachChild(node, (child) => void parts.push(child));
  const unsure: StepContext = { ...context, decides: false };
  const visit = function* (contextOf: (isLast: boolean, part: SyntaxNode) => StepContext) {
    for (const part of parts) yield* stepsIn(part, line, contextOf(part === parts.at(-1), part));
  };

  if (node.type === 'Command') {
    // A command's substitutions run first, and their output is not shown.
    yield* visit(() => ({ decides: false, output: 'piped', scopeEnd: node.end }));
    yield stepOf(node, line, context);
  } else if (GROUPS.includes(node.type)) {
    yield* visit((isLast) => (isLast ? context : unsure));
  } else if (node.type === 'Statement') {
    yield* visit(() => (node.background ? unsure : context));
  } else if (node.type === 'AndOr') {
    const isExcused = (part: SyntaxNode): boolean =>
      node.commands.some(
        (later, index) =>
          later.pos > part.pos &&
          node.operators[index - 1] === '||' &&
          !FAILS.test(line.slice(later.pos, later.end)),
      );
    yield* visit((_, part) => (isExcused(part) ? unsure : context));
  } else if (node.type === 'Pipeline') {
    const own = node.prefixes.some(({ type }) => type === 'Negation') ? unsure : context;
    yield* visit((isLast) => (isLast ? own : { ...own, output: 'piped' }));
  } else if (node.type === 'Redirected') {
    const body: StepContext = redirectsOutput(node.redirects)
      ? { ...context, output: 'redirected' }
      : context;
    yield* visit((_, part) => (part === node.command ? body : unsure));
  } else {
    yield* visit(() => unsure);
  }
}

/**
 * Returns the steps of a bash line in the order that they run, or undefined if the line cannot be
 * followed.
 */
export function stepsOf(line: string): Step[] | undefined {
  const root = load('bash').parse(line);
  const isBeyond = (node: SyntaxNode): boolean =>
    node.type === 'Function' ||
    (node.type === 'Script' && Boolean(node.errors?.length || node.source));
  if (descendants(root).some(isBeyond)) return undefined;
  return [...stepsIn(root, line, { output: 'shown', decides: true, scopeEnd: line.length })];
}

import type { CodeNode } from '../../code/code-tree';
import { type Language, type Mutant, replacing } from './language';

const BINARY = ['binary_expression', 'binary_operator', 'boolean_operator', 'comparison_operator'];
const COMPOUND =
  /^(augmented_assignment|compound_assignment_expr|assignment_(statement|expression))/;
const NUMBER =
  /^(number|integer|float|(int|integer|float|\w+_integer|\w+_floating_point)_literal)$/;
const STRING = /^((concatenated_|template_)?string|\w*string_literal|text_block)$/;
const LOOP = /^(while|do|for)_/;
const AND = ['&&', 'and'];
const LOGICAL = [...AND, '||', 'or', '??'];
const swaps = (pairs: string): Map<string, string> =>
  new Map(pairs.split(', ').map((pair) => pair.split(' to ') as [string, string]));
const BOUNDARIES = swaps('< to <=, <= to <, > to >=, >= to >');
const OPPOSITES = swaps(
  '== to !=, != to ==, === to !==, !== to ===, is to is not, is not to is, in to not in, not in to in',
);
const ARITHMETIC = swaps('+ to -, - to +, * to /, / to *, // to *, % to *, += to -=, -= to +=');
// Each of these gives back a text or a list, as it was given one, so the code runs without it.
const REFINES =
  /^(replace(All)?|trim(Start|End)?|[lr]?strip|lower|upper|to(Lower|Upper)Case|filter|slice|substring)$/;
const TRUTHS = swaps('true to false, false to true, True to False, False to True');

interface Binary {
  left: CodeNode;
  operator: CodeNode;
  right: CodeNode;
}

export function unwrapped(node: CodeNode): CodeNode {
  const [inner, another] = node.is('parenthesized_expression') ? node.named : [];
  return inner && !another ? unwrapped(inner) : node;
}

function around(node: CodeNode): CodeNode | undefined {
  return node.above(({ type }) => type !== 'parenthesized_expression');
}

function binaryOf(node: CodeNode | undefined): Binary | undefined {
  const [left, operator, right, more] = node?.children ?? [];
  const isBinary = node && (node.is(...BINARY) || COMPOUND.test(node.type));
  return isBinary && left && operator && right && !more ? { left, operator, right } : undefined;
}

const operatorOf = (node: CodeNode | undefined): string => binaryOf(node)?.operator.text ?? '';
const isNegation = (node: CodeNode): boolean =>
  node.is('not_operator') || (node.is('unary_expression') && node.text.startsWith('!'));

export const isString = (node: CodeNode): boolean => STRING.test(node.type);

/** Whether the expression can be seen to give a truth value. */
export function isTruthValue(outer: CodeNode): boolean {
  const node = unwrapped(outer);
  const { left, operator, right } = binaryOf(node) ?? {};
  if (!left || !operator || !right) return isNegation(node);
  if (LOGICAL.includes(operator.text)) return isTruthValue(left) && isTruthValue(right);
  return BOUNDARIES.has(operator.text) || OPPOSITES.has(operator.text);
}

function isText(outer: CodeNode): boolean {
  const node = unwrapped(outer);
  const { left, right } = binaryOf(node) ?? {};
  return left && right ? isText(left) || isText(right) : isString(node);
}

/** Returns another literal of the same type. A small step would mostly show limits that no test pins. */
export function otherLiteral(node: CodeNode): string | undefined {
  const { text, type } = node;
  if (TRUTHS.has(text)) return TRUTHS.get(text);
  if (type === 'regex') return '/(?!)/';
  if (isString(node)) {
    const quote = /['"`]/.exec(text)?.[0] ?? '"';
    const isEmpty = /^\w*['"`]{2}$/.test(text);
    return (/^r?b/i.test(text) ? 'b' : '') + quote + (isEmpty ? '?' : '') + quote;
  }
  const [digits] = /^0[xob][\da-f_]+|^[\d_]*\.?[\d_]*(e[+-]?\d+)?/i.exec(text) ?? [];
  if (!NUMBER.test(type) || !digits) return undefined;
  const other = Number(digits.replaceAll('_', '')) === 1 ? '0' : '1';
  return other + (/^[\d_]*[.e]/i.test(digits) ? '.0' : '') + text.slice(digits.length);
}

/** Makes a truth value constant. Where dropping an operand tells more, only one constant is tried. */
export function forcing(outer: CodeNode, language: Language): Mutant[] {
  const node = unwrapped(outer);
  const operator = operatorOf(node);
  const values = LOGICAL.includes(operator) ? [!AND.includes(operator)] : [false, true];
  return values.map((value) => replacing(node, language.forced(node, value), 'decision'));
}

/** In `if (a > most) most = a`, it makes no difference which way equal values go. */
function choosesAmong(node: CodeNode, { left, right }: Binary): boolean {
  const choice = around(node);
  const branches = choice?.named.filter((part) => part.start > node.end || part.end < node.start);
  const text = ` ${branches?.map((part) => part.text).join(' ')} `.replace(/[\s;{}()]+/g, ' ');
  const has = (part: CodeNode): boolean =>
    text.includes(` ${part.text.replace(/[()]+/g, ' ').trim()} `);
  const isClamp = /^ return /.test(text) && text.length < 80 && (has(left) || has(right));
  return (
    /^(if|ternary|conditional)_/.test(choice?.type ?? '') &&
    (isClamp || (text.length < 160 && has(left) && has(right)))
  );
}

function ofBinary(node: CodeNode, binary: Binary, isDecided: boolean): Mutant[] {
  const { left, operator, right } = binary;
  const swapped = (to: string | undefined, kind: Mutant['kind']): Mutant[] =>
    to ? [replacing(operator, to, kind, node)] : [];
  if (LOGICAL.includes(operator.text)) {
    return [
      [right, left],
      [left, right],
    ].flatMap(([dropped, kept]) =>
      dropped && kept && operatorOf(dropped) !== operator.text
        ? replacing(node, kept.text, 'decision', dropped)
        : [],
    );
  }
  if (BOUNDARIES.has(operator.text)) {
    // One more round of a loop mostly reads nothing, or never ends.
    const holder = node.above((outer) => !outer.is(...BINARY, 'parenthesized_expression'));
    const isIdle = LOOP.test(holder?.type ?? '') || choosesAmong(node, binary);
    // No length is below zero, so this would only repeat a forced condition.
    const isLength = right.text === '0' && /len|size|count/i.test(left.text);
    return isIdle || isLength ? [] : swapped(BOUNDARIES.get(operator.text), 'decision');
  }
  if (OPPOSITES.has(operator.text)) {
    if (isDecided) return [];
    // JavaScript has `in`, and no `not in`.
    return operator.text === 'in' && node.is('binary_expression')
      ? [replacing(node, `!(${node.text})`, 'decision')]
      : swapped(OPPOSITES.get(operator.text), 'decision');
  }
  const isNeutral = right.text === (/[+-]/.test(operator.text) ? '0' : '1');
  // A counter that steps back never ends its loop.
  const isStep = operator.text.endsWith('=') && node.above(({ type }) => LOOP.test(type));
  return isText(node) || isNeutral || isStep ? [] : swapped(ARITHMETIC.get(operator.text), 'value');
}

/** Whether the node is a sentence for people, as a query, a script or a template is not. */
export function isWording(node: CodeNode): boolean {
  const isCode =
    /[\n=<>;|]|\b[A-Z]{3,}\b.*\b[A-Z]{3,}\b|^\W*(select|insert|update|delete) .*\b(from|into|set)\b/;
  return isString(node) && /\p{L}\p{P}? +\p{L}/u.test(node.text) && !isCode.test(node.text);
}

function ofLiteral(node: CodeNode, { functions }: Language): Mutant[] {
  const other = otherLiteral(node);
  if (!other || isWording(node) || node.field === 'key' || node.field === 'source') return [];
  const holder = node.parent?.is('expression_list') ? node.parent : node;
  const isGiven = /^(value|right)$/.test(holder.field ?? '');
  // Where a local count starts shows in the statements that use it, if at all.
  const isStart =
    NUMBER.test(node.type) &&
    node.above((outer) => outer.field === 'body' && outer.parent?.is(...functions) === true);
  const isNamed = /declar|assignment|_spec|_item|parameter|field_definition/.test(
    holder.parent?.type ?? '',
  );
  return [
    replacing(node, other, isGiven && isNamed && !isString(node) && !isStart ? 'value' : 'edit'),
  ];
}

/** Gives what a call such as `name.trim()` is made on. */
function refined(node: CodeNode): CodeNode | undefined {
  const member = node.is('call_expression', 'call') ? node.named[0] : node;
  const isCall = member !== node || node.is('method_invocation');
  const [object, name] = member?.named ?? [];
  return isCall &&
    object?.field === 'object' &&
    REFINES.test(name?.text ?? '') &&
    node.parent?.type !== 'expression_statement'
    ? object
    : undefined;
}

/** Whether the node is a whole value: an argument, an element, or what a name is given. */
function isValue({ field, parent, type }: CodeNode): boolean {
  const isGiven = /^(value|right)$/.test(field ?? '') && !parent?.is(...BINARY, 'with_item');
  const isListed = parent?.is('arguments', 'argument_list', 'array', 'list', 'tuple') ?? false;
  return (
    (isGiven || isListed) &&
    !/spread|splat|keyword_argument|function|lambda|^class|_pattern$/.test(type)
  );
}

/** Returns the mutants of a statement's own expressions, in the order of the text. */
export function mutantsAmong(nodes: CodeNode[], language: Language): Mutant[] {
  const decided = new Set<CodeNode>();
  return nodes.flatMap((node): Mutant[] => {
    const mutants: Mutant[] = [];
    if (node.isNamed && language.isCondition(node)) {
      const inner = unwrapped(node);
      decided.add(inner);
      const isLoop = LOOP.test(node.parent?.type ?? '');
      if (isLoop && !TRUTHS.has(inner.text))
        mutants.push(replacing(inner, language.forced(inner, false), 'decision'));
      if (!isLoop) mutants.push(...forcing(inner, language));
    }
    const outer = around(node);
    const isOperand = LOGICAL.includes(operatorOf(outer)) || (outer && isNegation(outer));
    const isDecided = decided.has(node) || Boolean(isOperand);
    // Without an operand, a loop's condition may never be false.
    const isEndless = decided.has(node) && LOOP.test(outer?.type ?? '');
    const binary = binaryOf(node);
    const negated = isNegation(node) && !isDecided && node.named[0];
    const unrefined = refined(node);
    if (binary && !isEndless) mutants.push(...ofBinary(node, binary, isDecided));
    else if (unrefined) mutants.push(replacing(node, unrefined.text, 'value'));
    else if (negated) mutants.push(replacing(node, negated.text, 'decision'));
    else if (node.isNamed && otherLiteral(node) && !decided.has(node))
      mutants.push(...ofLiteral(node, language));
    else if (
      language.nothing &&
      node.isNamed &&
      isValue(node) &&
      !/^(null|undefined|None)$/.test(node.text)
    )
      mutants.push(replacing(node, language.nothing, 'edit'));
    return mutants;
  });
}

/** Whether the statement moves the variable of a loop's condition, so that the loop needs it to end. */
export function drivesLoop(statement: CodeNode, language: Language): boolean {
  const name =
    /^\W*([\w.]+) *(\+\+|--|[-+*/>]*=)|(?:^\+\+|^--|\b(?=\w+\.(?:pop|shift|remove|next|poll)))(\w+)/.exec(
      statement.text,
    );
  const loop = statement.above(({ type }) => LOOP.test(type));
  const condition = loop?.named.find((part) => language.isCondition(part));
  return (
    condition?.text
      .match(/[\w.]+/g)
      ?.some((word) => `${word}.`.startsWith(`${name?.[1] ?? name?.[3]}.`)) ?? false
  );
}

/** Whether nothing follows the statement before the end of the function or the loop around it. */
export function isLastIn(statement: CodeNode, holder: CodeNode | undefined): boolean {
  for (let node = statement; node.parent && node !== holder; node = node.parent) {
    const { parent } = node;
    const isSequence =
      /block$|statement_list|_body$/.test(parent.type) || /case|default|group/.test(parent.type);
    if (parent !== holder && LOOP.test(parent.type)) return false;
    if (isSequence && !parent.is('match_block') && parent.named.at(-1) !== node) return false;
  }
  return true;
}

/** Whether a bare `return` or a `continue` skips anything. */
export function jumps(statement: CodeNode, { functions }: Language): boolean {
  const isReturn = statement.text.startsWith('return');
  const ends = (node: CodeNode): boolean =>
    isReturn ? node.is(...functions) : /^(while|do|for|loop|enhanced_for)_/.test(node.type);
  return !isLastIn(statement, statement.above(ends));
}

export function deletion(statement: CodeNode, text: string): Mutant {
  return replacing(statement, text, 'deletion');
}

/** Whether the node is the condition of an `if`, a loop or a choice between two values. */
export function hasConditionField({ field, parent, type }: CodeNode): boolean {
  return (
    field === 'condition' && !/switch/.test(parent?.type ?? '') && !/^(let_|empty_)/.test(type)
  );
}

/** Lists the names below a node that have one of these types. */
export function identifiersIn(node: CodeNode | undefined, ...types: string[]): string[] {
  return node?.all().flatMap((part) => (part.is(...types) ? part.text : [])) ?? [];
}

import type { Script as BashScript, Command, SyntaxNode } from 'unbash';
import { load } from '../../util/lazy/load';
import { descendants, expand, originOfOutput, type Variables } from './bash-words';
import { type Invocation, literal, type Script, type Word, type WordOrigin } from './script';
import { syntaxOf } from './syntax';

export const DECLARES = /^(export|declare|typeset|local|readonly)$/;
const READS_INTO = /^(read|mapfile|readarray|getopts)$/;
// After one of these commands, any variable may hold anything.
const SETS_ANYTHING = /^(eval|source|\.|let|unset|declare|typeset|trap)$/;
const ARITHMETIC_TEST = /^-(eq|ne|lt|le|gt|ge|v)$/;
const MAX_READINGS = 50;

/** What a node is part of. */
interface NodeContext {
  source: string;
  variables: Variables;
  piped?: WordOrigin;
  isCertain: boolean;
}

export function wordsOf({ name, args }: Command, variables: Variables = new Map()): Word[] {
  return [...(name ? [name] : []), ...args].flatMap((arg): Word[] =>
    arg.type === 'Word'
      ? expand(arg, variables)
      : [{ text: arg.text, computed: /[$`]/.test(arg.text) && 'output' }],
  );
}

/**
 * Returns the names that a builtin such as `read` or `export` sets, other than by a plain
 * assignment.
 */
function namesSetBy({ name, args }: Command): string[] {
  const words = args.flatMap((arg) => (arg.type === 'Word' ? arg.value : []));
  if (name?.value === 'printf')
    return words.includes('-v') ? [words[words.indexOf('-v') + 1] ?? ''] : [];
  if (!DECLARES.test(name?.value ?? '') && !READS_INTO.test(name?.value ?? '')) return [];
  return words
    .filter((word) => word && !word.startsWith('-'))
    .map((word) => word.replace(/=.*/s, ''));
}

/** Finds what kind of input each `read` in a script is given. */
function inputsOfRead(nodes: SyntaxNode[]): Map<SyntaxNode, WordOrigin> {
  const inputs = new Map<SyntaxNode, WordOrigin>();
  for (const node of nodes) {
    const stages = node.type === 'Pipeline' ? node.commands : [];
    for (const [index, stage] of stages.entries()) {
      if (index === 0) continue;
      for (const inner of descendants(stage))
        inputs.set(inner, originOfOutput(stages.slice(0, index)));
    }
  }
  return inputs;
}

/** Collects every value that the script may give each variable, wherever it does so. */
function variablesOf(root: BashScript, known: Variables, assigns: string[]): Variables {
  const variables: Variables = new Map(known);
  const add = (name: string, values: Word[]): void => {
    assigns.push(name);
    variables.set(name, [...(variables.get(name) ?? []), ...values]);
  };
  const computed = (origin: WordOrigin): Word[] => [{ text: '', computed: origin }];
  const nodes = descendants(root);
  const inputs = inputsOfRead(nodes);
  const inFront = new Set<SyntaxNode>(
    nodes.flatMap((node) => (node.type === 'Command' && node.name ? node.prefix : [])),
  );
  for (const node of nodes) {
    if (node.type === 'Assignment') {
      const values =
        node.value.type === 'Word' && !node.append && !node.index
          ? expand(node.value, variables)
          : computed('environment');
      // `A=1 echo $A` shows the old value.
      add(node.name, inFront.has(node) ? computed('environment') : values);
    } else if (node.type === 'For' || node.type === 'Select') {
      add(
        node.name.value,
        node.wordlist?.flatMap((word) => expand(word, variables)) ?? computed('environment'),
      );
    } else if (node.type === 'Command') {
      for (const name of namesSetBy(node)) add(name, computed(inputs.get(node) ?? 'output'));
    } else if (node.type === 'ParameterExpansion' && /^:?=$/.test(node.operation?.operator ?? '')) {
      add(node.parameter, computed('environment'));
    }
  }
  const isOpen = nodes.some(
    (node) => node.type === 'Command' && SETS_ANYTHING.test(node.name?.value ?? ''),
  );
  if (!isOpen) return variables;
  return new Map([...variables].map(([name, values]) => [name, [...values, ...computed('names')]]));
}

function evaluates(node: SyntaxNode): boolean {
  switch (node.type) {
    case 'ArithmeticWord':
      return !/^\d+$/.test(node.value);
    case 'ArithmeticCommandExpansion':
      return true;
    case 'TestBinary':
    case 'TestUnary':
      return ARITHMETIC_TEST.test(node.operator);
    case 'ParameterExpansion': {
      const isAtRunTime = /^(Slice|Transform|Unknown)$/.test(node.operation?.type ?? '');
      return node.prefix === '!' || isAtRunTime || !/^[\d@*]*$/.test(node.index?.text ?? '');
    }
    default:
      return node.type === 'Assignment' && node.index !== undefined;
  }
}

/**
 * Returns one reading for each value of the variables that a node uses, if all of those values are
 * known.
 */
function readingsOf(text: string, variables: Variables): Variables[] {
  let readings = [variables];
  for (const [name, values] of variables) {
    const isUsed = text.includes(`$${name}`) || text.includes(`\${${name}`);
    const isKnown = values.every(({ computed }) => !computed);
    if (!isUsed || !isKnown || values.length < 2 || readings.length * values.length > MAX_READINGS)
      continue;
    readings = readings.flatMap((reading) =>
      values.map((value) => new Map([...reading, [name, [value]]])),
    );
  }
  return readings;
}

function inputOf({ redirects }: Command, variables: Variables): Word | undefined {
  const last = redirects.findLast(({ operator }) => operator.startsWith('<'));
  if (last?.type === 'HereString') return last.target && expand(last.target, variables)[0];
  if (last?.type !== 'HereDoc') return undefined;
  const { text, parts } = last.body;
  const isAsWritten =
    last.delimiter?.quoted ||
    (!parts?.some(({ type }) => type !== 'Literal') && !text.includes('\\'));
  return isAsWritten ? literal(text) : { text, computed: 'environment' };
}

class BashReader {
  readonly script: Script = {
    commands: [],
    writes: [],
    reads: [],
    assigns: [],
    evaluates: false,
    unclear: false,
  };

  visit(node: SyntaxNode, outer: NodeContext): void {
    const { script } = this;
    const context =
      node.type === 'Script' ? { ...outer, source: node.source ?? outer.source } : outer;
    const unsure = { ...context, isCertain: false };
    script.evaluates ||= evaluates(node);
    if (node.type === 'Script' && node.errors?.length) script.unclear = true;
    if (
      /^(CommandExpansion|ProcessSubstitution)$/.test(node.type) &&
      !('script' in node && node.script)
    )
      script.unclear = true;
    if (node.type === 'Redirect') this.addRedirect(node, context);

    if (node.type === 'Pipeline' && node.commands.length > 1) {
      for (const [index, stage] of node.commands.entries()) {
        const piped = index > 0 ? originOfOutput(node.commands.slice(0, index)) : context.piped;
        this.visit(stage, { ...unsure, piped });
      }
    } else if (node.type === 'AndOr') {
      const isWholeLine =
        context.source.slice(node.end).trim() === '' && !node.operators.includes('||');
      for (const [index, step] of node.commands.entries())
        this.visit(step, index === 0 || isWholeLine ? context : unsure);
    } else {
      const staysCertain =
        node.type === 'Script' || (node.type === 'Statement' && !node.background);
      load('bash').forEachChild(node, (child) =>
        this.visit(child, staysCertain ? context : unsure),
      );
    }
    if (node.type === 'Command' && node.name) this.addCommand(node, context);
  }

  private addCommand(node: Command, { source, variables, piped, isCertain }: NodeContext): void {
    const end = Math.max(node.name?.end ?? 0, node.args.at(-1)?.end ?? 0);
    const text = source.slice(node.pos, end);
    const readings = readingsOf(text, variables);
    for (const reading of readings) {
      const words = wordsOf(node, reading);
      const invocation: Invocation = {
        words,
        text,
        piped,
        input: inputOf(node, reading),
        isCertain: isCertain && readings.length === 1,
      };
      // Such a builtin only sets variables, so it is judged as an assignment and not as a command.
      const onlySets =
        DECLARES.test(node.name?.value ?? '') &&
        node.args.length > 0 &&
        !words.some((word) => word.text.startsWith('-'));
      if (!onlySets) this.script.commands.push(invocation);
    }
  }

  private addRedirect(
    { operator, target }: Extract<SyntaxNode, { type: 'Redirect' }>,
    { variables }: NodeContext,
  ): void {
    if (!target || (operator.endsWith('&') && /^(\d+-?|-)$/.test(target.text))) return;
    const words = readingsOf(target.text, variables).flatMap((reading) => expand(target, reading));
    if (operator.includes('>')) this.script.writes.push(...words);
    if (operator.includes('<')) this.script.reads.push(...words);
  }
}

/** `known` holds the variables that Redline sets. */
export function parseBash(text: string, known: Variables = new Map()): Script {
  const [root, reader] = [syntaxOf(text), new BashReader()];
  const variables = variablesOf(root, known, reader.script.assigns);
  reader.visit(root, { source: text, variables, isCertain: true });
  return reader.script;
}

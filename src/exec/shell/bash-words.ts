import type { Word as BashWord, SyntaxNode, WordPart } from 'unbash';
import { load } from '../../util/lazy/load';
import { literal, programName, type Word, type WordOrigin } from './script';

/**
 * The values that each variable of a script may have. A variable that is missing comes from the
 * environment.
 */
export type Variables = Map<string, Word[]>;

const ORIGINS: WordOrigin[] = ['names', 'output', 'environment'];
const GIVES_NAMES =
  /^(find|fd|ls|git|[ef]?grep|rg|mktemp|pwd|dirname|basename|realpath|sort|uniq|head|tail|cut|wc|date|seq|which|nproc)$/;
const ALWAYS_NAMES = /^([?$!#]|PWD|OLDPWD|HOME|TMPDIR|RANDOM|LINENO|PIPESTATUS)$/;
const SIMPLE_BRACES = /^\{[^{}$`'"\\*?[]*,[^{}$`'"\\*?[]*\}$/;
const MAX_WORDS = 200;

export function descendants(node: SyntaxNode, all: SyntaxNode[] = []): SyntaxNode[] {
  all.push(node);
  load('bash').forEachChild(node, (child) => void descendants(child, all));
  return all;
}

function leastKnown(origins: (WordOrigin | false)[]): WordOrigin {
  return ORIGINS.findLast((origin) => origins.includes(origin)) ?? 'names';
}

/** Says what kind of text these commands print. */
export function originOfOutput(nodes: SyntaxNode[]): WordOrigin {
  const names = nodes
    .flatMap((node) => descendants(node))
    .flatMap((node) =>
      node.type === 'Command' ? programName(literal(node.name?.value ?? '')) : [],
    );
  return names.every((name) => GIVES_NAMES.test(name)) ? 'names' : 'output';
}

/** Returns the name of the variable that a part expands, if the part does nothing else. */
function variableOf(part: SyntaxNode): string | undefined {
  if (part.type === 'SimpleExpansion') return part.text.slice(1);
  const isPlain =
    part.type === 'ParameterExpansion' && !part.operation && !part.prefix && !part.index;
  return isPlain ? part.parameter : undefined;
}

function originOfVariable(name: string, variables: Variables): WordOrigin {
  const values = variables.get(name);
  if (!values) return ALWAYS_NAMES.test(name) ? 'names' : 'environment';
  return leastKnown(
    values.map(({ text, computed }) => computed || (/(^|\s)-/.test(text) && 'output')),
  );
}

function originOf(part: WordPart, variables: Variables): WordOrigin {
  switch (part.type) {
    case 'SimpleExpansion':
      return originOfVariable(part.text.slice(1), variables);
    case 'ParameterExpansion': {
      const own = part.prefix === '!' ? 'environment' : originOfVariable(part.parameter, variables);
      const trims = !part.operation || part.operation.type === 'Remove';
      return trims
        ? own
        : leastKnown([own, /[$`]/.test(part.text.slice(1)) ? 'environment' : 'output']);
    }
    case 'CommandExpansion':
      return part.script ? originOfOutput([part.script]) : 'output';
    case 'ArithmeticExpansion':
    case 'ProcessSubstitution':
      return 'names';
    default:
      return /^\{\w+\.\.\w+\}$/.test(part.text) ? 'names' : 'environment';
  }
}

/**
 * Returns each spelling that a part may take or, if those are not known, where the part comes from.
 */
function spellingsOf(part: WordPart, variables: Variables): Word[] | WordOrigin {
  if (part.type === 'Glob') return [{ ...literal(part.value), isGlob: true }];
  if ('value' in part) return [literal(part.value)];
  if (part.type === 'BraceExpansion' && SIMPLE_BRACES.test(part.text)) {
    return part.text.slice(1, -1).split(',').map(literal);
  }
  const [only, ...others] = variables.get(variableOf(part) ?? '') ?? [];
  return only && !only.computed && others.length === 0 ? [only] : originOf(part, variables);
}

/** Expands one word into the words that bash makes of it, as far as that can be told. */
export function expand(
  word: Pick<BashWord, 'text' | 'value' | 'parts'>,
  variables: Variables,
): Word[] {
  if (!word.parts) return [literal(word.value)];
  const parts = word.parts.flatMap((part): [WordPart, isQuoted: boolean][] =>
    part.type === 'DoubleQuoted' || part.type === 'LocaleString'
      ? part.parts.map((inner) => [inner, true])
      : [[part, false]],
  );
  const origins: WordOrigin[] = [];
  let words = [literal('')];
  let splits = false;
  for (const [part, isQuoted] of parts) {
    const spellings = spellingsOf(part, variables);
    if (typeof spellings === 'string' || words.length * spellings.length > MAX_WORDS) {
      origins.push(typeof spellings === 'string' ? spellings : 'environment');
      continue;
    }
    const isBare = !isQuoted && variableOf(part) !== undefined;
    splits ||= isBare && spellings.some(({ text }) => /\s/.test(text));
    words = words.flatMap((start) =>
      spellings.map(({ text, isGlob }) => ({
        ...literal(start.text + text),
        isGlob: start.isGlob || isGlob || (isBare && /[*?[]/.test(text)) || undefined,
      })),
    );
  }
  if (origins.length === 0 && !splits) return words;
  if (origins.length === 0 && parts.length === 1) {
    return words.flatMap((whole) =>
      whole.text
        .trim()
        .split(/\s+/)
        .map((text) => ({ ...whole, text })),
    );
  }
  const origin = leastKnown([...origins, (splits || /^["']?-/.test(word.text)) && 'output']);
  return [{ text: word.text, computed: origin, isOneWord: /^"[^"@]*"$/.test(word.text) }];
}

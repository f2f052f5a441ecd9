import type { CodeNode } from '../../code/code-tree';
import type { CodeToken, Source } from './source';

interface FunctionShape {
  /** This text is the same for two functions that differ only in the names of their own variables. */
  shape: string;
  /** The variables are in the order of their first use. */
  variables: string[];
  uses: CodeToken[];
}

function functionsIn({ root, language }: Source): CodeNode[] {
  return root.all().filter((node) => node.isNamed && node.is(...language.functions));
}

/** Gives the tokens in the order of the text, each with the context of its statement. */
function tokensIn({ statements }: Source): [CodeToken, string][] {
  return statements
    .flatMap(({ tokens, context }) => tokens.map((token): [CodeToken, string] => [token, context]))
    .sort(([a], [b]) => a.node.start - b.node.start);
}

function shapesOf(source: Source, functions: CodeNode[]): FunctionShape[] {
  const all = functions.length > 0 ? tokensIn(source) : [];
  const { variableAt } = source.language;
  let from = 0;
  return functions.map(({ start, end }) => {
    while ((all[from]?.[0].node.start ?? end) < start) from++;
    let to = from;
    while ((all[to]?.[0].node.start ?? end) < end) to++;
    const own = all.slice(from, to);
    const bound = new Set(
      own.flatMap(([{ node, text }]) => (variableAt(node) === 'bound' ? text : [])),
    );
    const uses = new Set(
      own.flatMap(([token]) => (bound.has(token.text) && variableAt(token.node) ? token : [])),
    );
    const numbers = new Map<string, number>();
    for (const { text } of uses) numbers.set(text, numbers.get(text) ?? numbers.size);
    const words = own.map(
      ([token, context]) =>
        context + (uses.has(token) ? `\0${numbers.get(token.text)}` : token.text),
    );
    return { shape: words.join('\n'), variables: [...numbers.keys()], uses: [...uses] };
  });
}

/** Gives back their old names to the variables of each function in which nothing else has changed. */
export function undoRenames(before: Source, after: Source): void {
  const [old, now] = [functionsIn(before), functionsIn(after)];
  const changed = (own: CodeNode[], others: CodeNode[]): CodeNode[] => {
    const texts = new Set(others.map(({ text }) => text));
    return own.filter(({ text }) => !texts.has(text));
  };
  const known = new Map(
    shapesOf(before, changed(old, now)).map((one) => [one.shape, one.variables]),
  );
  const renamed = new Set<CodeToken>();
  for (const { shape, variables, uses } of known.size > 0
    ? shapesOf(after, changed(now, old))
    : []) {
    const names = known.get(shape);
    for (const token of names ? uses.filter((use) => !renamed.has(use)) : []) {
      token.text = names?.[variables.indexOf(token.text)] ?? token.text;
      renamed.add(token);
    }
  }
}

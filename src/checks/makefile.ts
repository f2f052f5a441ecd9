import { addTo } from '../util/lists';

interface MakeRule {
  targets: string[];
  needs: string[];
  recipe: string[];
}

export interface Makefile {
  rules: MakeRule[];
  variables: Map<string, string[]>;
  /** Includes, conditions and exports, which bear on every rule. */
  directives: string[];
}

/** The names are in the order that make tries them. */
export const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];

const ASSIGNMENT = /^(?:override +)?([\w.-]+) *(?:[:?+!]|::)?=(.*)/;
const RULE = /^([^:=#]+?) *::?(?!=)([^;]*)(?:;(.*))?$/;
const BEARS_ON_ALL = /^(SHELL|\.SHELLFLAGS|MAKEFLAGS|\.DEFAULT_GOAL)$/;

const wordsIn = (text = ''): string[] => text.split(/\s+/).filter(Boolean);

export function parseMakefile(text: string): Makefile {
  const makefile: Makefile = { rules: [], variables: new Map(), directives: [] };
  const { rules, variables, directives } = makefile;
  for (const raw of text.replace(/\\\r?\n\s*/g, ' ').split(/\r?\n/)) {
    const line = raw.replace(/(^|\s)#.*/, '').trim();
    if (!line) continue;
    const [, name, value = ''] = ASSIGNMENT.exec(line) ?? [];
    const [, targets, needs, inline] = RULE.exec(line) ?? [];
    if (raw.startsWith('\t')) {
      (rules.at(-1)?.recipe ?? directives).push(line);
    } else if (name && !BEARS_ON_ALL.test(name)) {
      addTo(variables, name, value.trim());
    } else if (!name && targets && !/^(\.IGNORE|\.ONESHELL|export )/.test(targets)) {
      const recipe = inline?.trim() ? [inline.trim()] : [];
      rules.push({ targets: wordsIn(targets), needs: wordsIn(needs), recipe });
    } else {
      directives.push(line);
    }
  }
  return makefile;
}

/** Variables that refer to each other could otherwise grow without end. */
const MAX_EXPANDED_CHARS = 10_000;

function expand(text: string, { variables }: Makefile): string {
  let expanded = text.replace(/\$[({]MAKE[)}]/g, 'make');
  for (let depth = 0; depth < 5 && expanded.length < MAX_EXPANDED_CHARS; depth++) {
    expanded = expanded.replace(
      /\$[({]([\w.-]+)[)}]/g,
      (reference, name) => variables.get(name)?.join(' ').slice(0, 1000) ?? reference,
    );
  }
  return expanded;
}

/**
 * Returns what making the targets runs: the recipes and names of the rules that lead to them. Rules
 * that build a file are left out, since a new source file changes such rules.
 */
export function recipesFor(
  makefile: Makefile,
  targets: string[],
): { names: string[]; lines: string[] } {
  const { rules } = makefile;
  const first = rules.flatMap((rule) => rule.targets).find((name) => !/^\.|%/.test(name));
  const wanted = new Set(targets.length === 0 && first ? [first] : targets);
  const phony = rules.flatMap(({ targets: [name], needs }) => (name === '.PHONY' ? needs : []));
  const isTask = (name: string): boolean =>
    phony.includes(name) ||
    (/^[\w-]+$/.test(name) &&
      rules.some((rule) => rule.targets.includes(name) && !/\$@|-o /.test(rule.recipe.join())));
  const lines: string[] = [];
  for (const target of wanted) {
    for (const rule of rules.filter(({ targets: made }) => made.includes(target))) {
      lines.push(...rule.recipe.map((line) => expand(line, makefile)));
      const needs = wordsIn(expand(rule.needs.join(' '), makefile));
      for (const name of needs.filter(isTask)) wanted.add(name);
    }
  }
  return { names: [...wanted], lines };
}

/** Reads those of these Makefiles that exist, and all that they include, by their paths. */
export async function readMakefiles(
  names: string[],
  pathOf: (name: string) => string,
  read: (path: string) => Promise<string | undefined>,
): Promise<Map<string, string>> {
  const paths = new Set(names.map(pathOf));
  const texts = new Map<string, string>();
  for (const path of paths) {
    const text = await read(path);
    if (text !== undefined) texts.set(path, text);
    for (const [, included] of text?.matchAll(/^-?include (.*)/gm) ?? [])
      for (const name of wordsIn(included)) paths.add(pathOf(name));
  }
  return texts;
}

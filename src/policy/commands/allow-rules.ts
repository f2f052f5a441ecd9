import { parseBash } from '../../exec/shell/bash';
import { quote } from '../../exec/shell/quote';
import { literal, programName, type Word } from '../../exec/shell/script';
import { unwrap } from '../../exec/shell/wrappers';
import { isWholeLine } from '../ruling';

// For these programs, the first word says too little to be worth allowing.
const HAS_SUBCOMMANDS =
  /^(git|npm|npx|pnpm|yarn|bunx?|deno|cargo|go|docker|podman|kubectl|make|just|uvx?|poetry|pipenv|pdm|hatch|conda|bundle|rails|pip3?|dotnet|gh)$/;
// These run the code that they are given, so only a script's name narrows them.
const INTERPRETER =
  /^(python[\d.]*|py|pypy\d?|ipython|node(js)?|tsx|ts-node|(ba|da|z|k|fi)?sh|pwsh|powershell|cmd|perl|ruby|irb|php|lua(jit)?|r|rscript|julia|java|jshell|groovy|kotlin|scala|swift|elixir|iex|erl|tclsh|expect|osascript)$/;
// Whatever follows one of these can be a command or a program.
const TAKES_CODE =
  /^(\.|source|eval|timeit|pdb|runpy|cprofile|trace|env|xargs|find|[gmn]?awk|sed|tar|rsync|ssh|vim?|emacs|gdb|lldb|sqlite3|psql|mysql|mongo(sh)?|(docker|podman|kubectl) (run|exec|compose|debug)|git (rebase|bisect|config|submodule|difftool|mergetool|filter-\S+)|(deno|bun) (eval|repl|x|exec)|rails (runner|r|console)|(npm|pnpm|yarn) (x|node|explore))( |$)/;
const CODE_FLAG = /^(-e|--(eval|exec|execute|command))(=|$)/;

/**
 * Returns how many of the words say what runs, or undefined if what follows them could run
 * anything.
 */
function prefixLength(words: Word[]): number | undefined {
  const [name, second = ''] = [programName(words[0]), words[1]?.text];
  if (TAKES_CODE.test(`${name} ${second}`)) return undefined;
  const wrapped = unwrap({ words });
  if (wrapped) {
    const [inner] = wrapped.commands ?? [];
    const length = inner && prefixLength(inner);
    return inner && length && words.length - inner.length + length;
  }
  if (INTERPRETER.test(name)) return /^[^-].*[./]/.test(second) ? 2 : undefined;
  if (!HAS_SUBCOMMANDS.test(name))
    return words.some(({ text }) => CODE_FLAG.test(text)) ? undefined : 1;
  const length = second === 'run' ? 3 : 2;
  const isNamed =
    words.length >= length && !words.slice(1, length).some(({ text }) => text.startsWith('-'));
  return isNamed ? length : undefined;
}

/**
 * Returns undefined if no prefix could match these words, or if the prefix would allow any code at
 * all.
 */
export function suggestPrefix(words: Word[]): string | undefined {
  const start = words.slice(0, prefixLength(words) ?? 0);
  return start.length === 0 || start.some(({ computed }) => computed)
    ? undefined
    : start.map(({ text }) => quote(text, 'posix')).join(' ');
}

/**
 * Makes a rule for exactly this line. Without the semicolon, a plain command would also allow any
 * further arguments.
 */
export function wholeLineRule(text: string): string {
  return isWholeLine([text.trim()]) ? text.trim() : `${text.trim()};`;
}

/** A rule that is a whole line, with a pipe or a redirect, is no prefix of anything. */
export function prefixWords(rule: string): Word[] {
  if (!/['"]/.test(rule)) return rule.trim().split(/\s+/).map(literal);
  const {
    commands: [first],
    assigns,
  } = parseBash(rule);
  return first?.text === rule.trim() && assigns.length === 0 ? first.words : [];
}

export function startsWith(words: Word[], prefix: Word[]): boolean {
  return (
    prefix.length > 0 &&
    prefix.every(({ text }, index) => words[index]?.text === text && !words[index].computed)
  );
}

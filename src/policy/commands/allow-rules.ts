import { parseBash } from '../../exec/shell/bash';
import { literal, programName, type Word } from '../../exec/shell/script';

// For these the first word says too little to be worth allowing.
const HAS_SUBCOMMANDS =
  /^(git|npm|npx|pnpm|yarn|bun|cargo|go|docker|kubectl|make|uv|poetry|pip3?|python[\d.]*|node|dotnet|gh|(ba)?sh)$/;

/** Undefined if no prefix could match these words. */
export function suggestPrefix(words: Word[]): string | undefined {
  const isTwoLevel = /^(run|exec|-m)$/.test(words[1]?.text ?? '');
  const start = words.slice(
    0,
    HAS_SUBCOMMANDS.test(programName(words[0])) ? (isTwoLevel ? 3 : 2) : 1,
  );
  const quote = ({ text }: Word): string =>
    /^[\w./:=@+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
  return start.some(({ computed }) => computed) ? undefined : start.map(quote).join(' ');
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

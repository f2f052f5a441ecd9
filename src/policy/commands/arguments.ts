import type { Dialect } from '../../exec/shell/quote';
import type { Word } from '../../exec/shell/script';

import type { ReadOnlyProgram } from './read-only-programs';

export interface Arguments {
  /** Each flag is named without its dashes. */
  flags: [name: string, value: Word | undefined][];
  operands: Word[];
}

/** Sorts arguments as the program would. Returns the first flag that is not listed, if there is one. */
export function readArguments(
  args: Word[],
  { short = '', long = '' }: ReadOnlyProgram,
  dialect: Dialect,
): Arguments | string {
  const found: Arguments = { flags: [], operands: [] };
  const rest = [...args];
  const longFlags = long.split(' ');
  for (let word = rest.shift(); word; word = rest.shift()) {
    const { text } = word;
    const [, written, value] =
      (dialect === 'posix' ? /^--([^=]+)(?:=(.*))?$/s : /^-(.+)$/s).exec(text) ?? [];
    const name = dialect === 'posix' ? written : written?.toLowerCase();
    if (text === '--') {
      found.operands.push(...rest.splice(0));
    } else if (name) {
      const takesValue = longFlags.includes(`${name}=`);
      if (!takesValue && !longFlags.includes(name)) return text;
      found.flags.push([
        name,
        value === undefined ? (takesValue ? rest.shift() : undefined) : { ...word, text: value },
      ]);
    } else if (!/^-./s.test(text)) {
      found.operands.push(word);
    } else {
      for (const [index, letter] of [...text.slice(1)].entries()) {
        if (letter === ':' || !short.includes(letter)) return text;
        const takesValue = short.includes(`${letter}:`);
        const attached = text.slice(index + 2);
        found.flags.push([
          letter,
          takesValue ? (attached ? { ...word, text: attached } : rest.shift()) : undefined,
        ]);
        if (takesValue) break;
      }
    }
  }
  return found;
}

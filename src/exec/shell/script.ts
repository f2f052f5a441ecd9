import { quote } from './quote';

/**
 * What the shell makes a word from at run time: file names or numbers, which are no flags; any other
 * output of the line's own commands; or something that the line does not show.
 */
export type WordOrigin = 'names' | 'output' | 'environment';

export interface Word {
  /** The text has no quotes or escapes. If the shell computes the word, this is its source. */
  text: string;
  computed: WordOrigin | false;
  /** Whether the shell replaces the word by the files that it matches. */
  isGlob?: boolean;
  /** Whether the word is computed within quotes, so that it cannot become several words. */
  isOneWord?: boolean;
}

/** One program, with its arguments. */
export interface Invocation {
  words: Word[];
  /** This is the invocation as it was written. */
  text: string;
  /** The input comes from a here-document or a here-string. */
  input?: Word;
  /** Says what kind of text the earlier commands in a pipe give the program. */
  piped?: WordOrigin;
  /** Whether the program is sure to run, in the line's own shell, if anything after it does. */
  isCertain?: boolean;
}

/** Everything that a command line would do, as far as its text tells. */
export interface Script {
  commands: Invocation[];
  /** Output is redirected to the files in `writes`, and input comes from those in `reads`. */
  writes: Word[];
  reads: Word[];
  /** The script sets the variables with these names. */
  assigns: string[];
  /**
   * Whether the script evaluates text that is known only at run time, as bash's arithmetic does.
   */
  evaluates: boolean;
  /** Whether some part of the script is beyond the grammar. */
  unclear: boolean;
}

export function literal(text: string): Word {
  return { text, computed: false };
}

/** `/usr/bin/Git.exe` is `git`. */
export function programName(word: Word | undefined): string {
  const name = word?.text.split(/[\\/]/).at(-1) ?? '';
  return name.toLowerCase().replace(/\.(exe|cmd|bat|com|ps1)$/, '');
}

/** Joins a command and its folder into one line for people to read and to run. */
export function inFolder(folder: string, command: string): string {
  return folder ? `cd ${quote(folder)} && ${command}` : command;
}

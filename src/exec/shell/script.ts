/**
 * What the shell makes a word from at run time: file names or numbers, which are no flags; any other
 * output of the line's own commands; or something that the line does not show.
 */
export type Origin = 'names' | 'output' | 'environment';

export interface Word {
  /** Without quotes and escapes; or the source, if the shell computes it. */
  text: string;
  computed: Origin | false;
  /** The shell replaces it by the files that it matches. */
  isGlob?: boolean;
  /** It is computed within quotes, so it cannot become several. */
  isOneWord?: boolean;
}

/** One program, with its arguments. */
export interface Invocation {
  words: Word[];
  /** As written. */
  text: string;
  /** Its here-document or here-string. */
  input?: Word;
  /** What the commands before it in a pipe give it. */
  piped?: Origin;
  /** It runs, in the line's own shell, if anything after it does. */
  isCertain?: boolean;
}

/** Everything that a command line would do, as far as its text tells. */
export interface Script {
  commands: Invocation[];
  /** Files that output is redirected to, and that input comes from. */
  writes: Word[];
  reads: Word[];
  /** Names of the variables that it sets. */
  assigns: string[];
  /** It evaluates text that is known only at run time, as bash's arithmetic does. */
  evaluates: boolean;
  /** Some part is beyond the grammar. */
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

/** A command with its folder, as one line for people to read and to run. */
export function inFolder(folder: string, command: string): string {
  const quoted = /^[\w./-]+$/.test(folder) ? folder : `'${folder.replaceAll("'", "'\\''")}'`;
  return folder ? `cd ${quoted} && ${command}` : command;
}

export interface Word {
  /** Without quotes and escapes; or the source, if the shell computes it. */
  text: string;
  computed: boolean;
}

/** Everything that a command line would do, as far as its text tells. */
export interface Script {
  commands: Word[][];
  /** Files that output is redirected to, and that input comes from. */
  writes: Word[];
  reads: Word[];
  /** Names of the variables that it sets. */
  assigns: string[];
  /** Some part is beyond the grammar. */
  unclear: boolean;
}

/** `/usr/bin/Git.exe` is `git`. */
export function programName(word: Word | undefined): string {
  const name = word?.text.split(/[\\/]/).at(-1) ?? '';
  return name.toLowerCase().replace(/\.(exe|cmd|bat|com|ps1)$/, '');
}

import { parseBash } from './bash';
import { parsePowerShell } from './powershell';
import type { Script, Word } from './script';
import { unwrap } from './wrappers';

export type Dialect = 'posix' | 'powershell';

export interface Part {
  words: Word[];
  /** False where allowing the command around or inside it is enough. Denials apply regardless. */
  needsAllowing: boolean;
}

export interface Survey extends Omit<Script, 'commands'> {
  parts: Part[];
}

const MAX_NESTING = 8;
const MAX_COMMAND_CHARS = 100_000;
// A program of the same name in the project could do anything.
const INSTALLED_PROGRAM = /^(\/(usr\/)?bin\/)?[^\\/]+$/;

/** Finds every command in a command line: in chains, pipes, substitutions and wrappers. */
export async function survey(text: string, dialect: Dialect): Promise<Survey> {
  const found: Survey = {
    parts: [],
    writes: [],
    reads: [],
    assigns: [],
    unclear: text.length > MAX_COMMAND_CHARS,
  };

  const addScript = async (source: string, language: Dialect, depth: number): Promise<void> => {
    const script = await (language === 'posix' ? parseBash(source) : parsePowerShell(source));
    found.writes.push(...script.writes);
    found.reads.push(...script.reads);
    found.assigns.push(...script.assigns);
    found.unclear ||= script.unclear;
    for (const words of script.commands) await addCommand(words, true, depth);
  };

  const addCommand = async (
    words: Word[],
    needsAllowing: boolean,
    depth: number,
  ): Promise<void> => {
    found.unclear ||= depth > MAX_NESTING;
    const wrapped = depth > MAX_NESTING ? undefined : unwrap(words);
    const isTransparent = wrapped?.transparent && INSTALLED_PROGRAM.test(words[0]?.text ?? '');
    found.parts.push({ words, needsAllowing: needsAllowing && !isTransparent });
    if (!wrapped) return;
    found.assigns.push(...(wrapped.assigns ?? []));
    for (const inner of wrapped.commands ?? []) {
      await addCommand(inner, needsAllowing && !wrapped.vouches, depth + 1);
    }
    if (wrapped.script?.word.computed) {
      found.unclear = true;
    } else if (wrapped.script) {
      await addScript(wrapped.script.word.text, wrapped.script.dialect, depth + 1);
    }
  };

  if (!found.unclear) await addScript(text, dialect, 0);
  return found;
}

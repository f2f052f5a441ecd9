import { parseBash } from './bash';
import type { Variables } from './bash-words';
import { parsePowerShell } from './powershell';
import type { Dialect } from './quote';
import type { Invocation, Script } from './script';
import { refuseLongCommand } from './syntax';
import { unwrap } from './wrappers';

export interface ShellCommand extends Invocation {
  dialect: Dialect;
  /**
   * This is false where allowing the command around or inside this one is enough. Denials apply
   * regardless.
   */
  needsAllowing: boolean;
}

export interface Survey extends Omit<Script, 'commands'> {
  parts: ShellCommand[];
  /** These commands run a script that cannot be read. */
  unreadable: string[];
}

const MAX_NESTING = 8;

// A program of the same name in the project could do anything.
const INSTALLED_PROGRAM = /^(\/(usr\/)?bin\/)?[^\\/]+$/;

/** Finds every command in a command line: in chains, pipes, substitutions and wrappers. */
export async function survey(text: string, dialect: Dialect, known?: Variables): Promise<Survey> {
  refuseLongCommand(text);
  const found: Survey = {
    parts: [],
    writes: [],
    reads: [],
    assigns: [],
    unreadable: [],
    evaluates: false,
    unclear: false,
  };

  const addScript = async (source: string, language: Dialect, depth: number): Promise<void> => {
    const script = language === 'posix' ? parseBash(source, known) : await parsePowerShell(source);
    found.writes.push(...script.writes);
    found.reads.push(...script.reads);
    found.assigns.push(...script.assigns);
    found.unclear ||= script.unclear;
    found.evaluates ||= script.evaluates;
    for (const command of script.commands) {
      const isCertain = command.isCertain && depth === 0;
      await addPart({ ...command, isCertain, dialect: language, needsAllowing: true }, depth);
    }
  };

  const addPart = async (part: ShellCommand, depth: number): Promise<void> => {
    found.unclear ||= depth > MAX_NESTING;
    const wrapped = depth > MAX_NESTING ? undefined : unwrap(part);
    const isTransparent = wrapped?.transparent && INSTALLED_PROGRAM.test(part.words[0]?.text ?? '');
    found.parts.push({ ...part, needsAllowing: part.needsAllowing && !isTransparent });
    if (!wrapped) return;
    found.assigns.push(...(wrapped.assigns ?? []));
    const needsAllowing = part.needsAllowing && !wrapped.vouches;
    for (const words of wrapped.commands ?? []) {
      await addPart({ ...part, words, needsAllowing, isCertain: false }, depth + 1);
    }
    if (wrapped.script?.word.computed) {
      found.unreadable.push(part.text);
    } else if (wrapped.script) {
      await addScript(wrapped.script.word.text, wrapped.script.dialect, depth + 1);
    }
  };

  await addScript(text, dialect, 0);
  return found;
}

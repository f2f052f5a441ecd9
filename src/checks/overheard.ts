import { isAbsolute, resolve } from 'node:path';
import type { Step } from '../exec/shell/steps';
import type { Watched } from '../exec/shell/watch';
import { relativeInside } from '../workspace/paths';
import { callOf } from './call';
import type { CommandLine } from './command-line';
import type { Definition } from './definition';
import type { RunOutcome } from './outcome';
import { innerScriptOf, runsTestFile } from './roles';

export const CHANGES_AFTER = 'Later commands in the same line may have changed the files.';
const NEVER_STARTED =
  /Missing script: |Could not read package\.json|No module named (pytest|mypy|ruff|flake8)$|^Could not find '|No rule to make target [^,]*Stop\.$|could not find `Cargo\.toml`|error: unrecognized arguments/m;
const NAMES_A_PROJECT = /^--(prefix|cwd|dir|rootdir|root|manifest-path|project)=/;

/** A slip of the agent's, such as a wrong name, is no failure of the project's. */
export function neverStarted({ exitCode }: Watched, { counts, tail = '' }: RunOutcome): boolean {
  return !counts && (exitCode === 126 || exitCode === 127 || NEVER_STARTED.test(tail));
}

/** Whether the step is given a file or a folder that lies in none of `dirs`. */
export function namesOutsidePath(step: Step, { cwd }: Watched, dirs: string[]): boolean {
  const args = callOf(step.words).slice(1);
  // The value of any other option is somewhere to write, such as a report.
  const isOperand = (_: string, index: number): boolean => {
    const before = args[index - 1] ?? '';
    return !/^-[^=]{2,}$/.test(before) || NAMES_A_PROJECT.test(`${before}=`) || before === '--test';
  };
  const paths = args
    .filter(isOperand)
    .map((arg) => arg.replace(NAMES_A_PROJECT, ''))
    .filter((arg) => isAbsolute(arg) || /^(\.\.|~)(\/|$)/.test(arg));
  return paths.some(
    (path) =>
      path.startsWith('~') ||
      dirs.every((dir) => relativeInside(dir, resolve(cwd, path)) === undefined),
  );
}

/** Returns the reasons not to take the success of a step that the agent ran for a pass. */
export function doubtsAbout(
  step: Step,
  line: CommandLine,
  { counts }: RunOutcome,
  definition: Definition,
): string[] {
  const isTests = line.roleOf(step) === 'tests';
  const isSilent = !counts && definition.runners.size === 0;
  const isUnseen = step.output === 'redirected' || /2> *[^&\s]/.test(line.text);
  const doubts = [
    !step.decides && 'The rest of the command line hides its exit status.',
    definition.hidesStatus && 'Its script hides its exit status.',
    line.changesAfter(step) && CHANGES_AFTER,
    step.words.some(({ computed }) => computed) && !counts && 'Its arguments could not be read.',
    isTests && !counts && isUnseen && 'Its output was not seen.',
    step.text.includes('--if-present') && !counts && 'It may have run nothing.',
    /[;&|\n]/.test(innerScriptOf(step) ?? '') &&
      'The shell that it runs in may hide its exit status.',
    runsTestFile(step) && isSilent && 'It did not say that any test ran.',
  ];
  return doubts.filter((doubt) => doubt !== false);
}

import { isAbsolute, posix, resolve } from 'node:path';
import type { Step } from '../exec/shell/steps';
import { uniqueBy } from '../util/lists';
import { isCode } from '../workspace/file-kinds';
import { relativeInside } from '../workspace/paths';
import { callOf } from './call';
import type { Candidate } from './candidate';
import { type AgentCheck, keyOf } from './check';
import { CommandLine } from './command-line';
import { innerScriptOf, spellingOf } from './roles';
import type { CheckRun, Measured } from './run-check';

const NAMES_A_PROJECT = /^--(prefix|cwd|dir|rootdir|root|manifest-path|project)=/;
const REWRITES = /^(--(fix|write|update|updateSnapshot|snapshot-update|watch|watchAll)|-u)$/;
const CANNOT_START = [126, 127];

/** Returns what a step is given to work on. The value of an option is mostly somewhere to write. */
function operandsOf(step: Step): string[] {
  const args = callOf(step.words).slice(1);
  const isOperand = (_: string, index: number): boolean => {
    const before = args[index - 1] ?? '';
    return !/^-[^=]{2,}$/.test(before) || NAMES_A_PROJECT.test(`${before}=`) || before === '--test';
  };
  return args.filter(isOperand).map((arg) => arg.replace(NAMES_A_PROJECT, ''));
}

/** Whether a step is about the project, and can be repeated without changing it. */
function isRepeatable(step: Step, leadUp: Step[], folder: string, dirs: string[]): boolean {
  const isOutside = (path: string): boolean =>
    path.startsWith('~') ||
    ((isAbsolute(path) || path.startsWith('..')) &&
      dirs.every((dir) => relativeInside(dir, resolve(dir, folder, path)) === undefined));
  // A loop's variable has no value once the step stands alone.
  const isUnset = ([, name = '']: string[]): boolean =>
    !(name in process.env) && !leadUp.some(({ text }) => text.includes(`${name}=`));
  const variables = step.words.flatMap(({ text, computed }) =>
    computed ? [...text.matchAll(/\$\{?([A-Za-z_]\w*)/g)] : [],
  );
  return (
    !operandsOf(step).some(isOutside) &&
    !variables.some(isUnset) &&
    !callOf(step.words).some((word) => REWRITES.test(word))
  );
}

/**
 * Returns the checks in a line that the agent ran. Each keeps its folder, its variables and its
 * launchers, and loses its filters, its redirects and whatever hides its status.
 */
export function agentChecksIn(line: CommandLine, start: string, dirs: string[]): AgentCheck[] {
  const checks = line.checks.flatMap((step): AgentCheck | AgentCheck[] => {
    const folder = line.folderOf(step, start, dirs);
    const leadUp = line.leadUpTo(step, 'setup', 'build');
    const texts = leadUp.map(({ text }) => text);
    const inner = innerScriptOf(step);
    if (inner !== undefined) {
      const exports = step.variables.map((text) => `export ${text}`);
      return agentChecksIn(new CommandLine([...texts, ...exports, inner].join('; ')), start, dirs);
    }
    if (folder === undefined || !isRepeatable(step, leadUp, folder, dirs)) return [];
    const key = keyOf({ command: spellingOf(step), folder });
    return leadUp.every(({ words }) => words[0]?.text === 'cd')
      ? { command: step.text, folder, key }
      : { command: [...texts, step.text].join(' && '), folder: start, key };
  });
  return uniqueBy(checks, ({ key }) => key);
}

/** A slip of the agent's, such as a wrong name or a test file that has gone, is no failure of the project's. */
export function asAgentsCheck(
  { measured, tests, definition }: CheckRun,
  candidate: Candidate,
): Measured {
  const empty = (doubt: string): Measured => ({ ...measured, outcome: 'empty', doubts: [doubt] });
  if (tests.length > 0) return measured;
  if (measured.outcome === 'passed' && definition.runsNothing)
    return empty('Its script runs nothing.');
  const namesMissingFile = definition.ownSteps.some(({ step, folder }) =>
    operandsOf(step)
      .map((operand) => operand.replace(/::.*/, ''))
      .some(
        (path) =>
          /^[\w./-]+$/.test(path) && isCode(path) && !candidate.has(posix.join(folder, path)),
      ),
  );
  const isSlip =
    definition.callsMissing ||
    namesMissingFile ||
    (CANNOT_START.includes(measured.exitCode ?? 0) &&
      definition.leaves.every(({ isInPackage }) => !isInPackage));
  return measured.outcome === 'failed' && isSlip
    ? empty('It names something that is not there.')
    : measured;
}

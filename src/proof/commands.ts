import { posix } from 'node:path';
import { callOf } from '../checks/call';
import type { Check } from '../checks/check';
import type { Leaf } from '../checks/definition';
import { roleOf, type StepRole } from '../checks/roles';
import { quote } from '../exec/shell/quote';
import { stepsOf } from '../exec/shell/steps';
import { ancestorsOf } from '../workspace/paths';

/** A check, with the steps that it stands for. */
export interface SuiteCheck {
  check: Check;
  leaves: Leaf[];
}

/**
 * Finds a check's roles from its own name, as in `npm run build`, or else from what it leads to.
 */
function rolesOf({ check, leaves }: SuiteCheck): StepRole[] {
  const own = stepsOf(check.command)?.map(roleOf) ?? ['other'];
  const roles = own.includes('other') ? leaves.map(({ step }) => roleOf(step)) : own;
  return roles.filter((role) => role !== 'setup' && role !== 'looks');
}

/** A command that Redline cannot place is taken to run tests. */
export function kindOf(suiteCheck: SuiteCheck): 'tests' | 'builds' | 'lint' {
  const roles = rolesOf(suiteCheck);
  if (roles.includes('tests') || roles.includes('other') || roles.length === 0) return 'tests';
  return roles.every((role) => role === 'lint') ? 'lint' : 'builds';
}

const emits = ({ step }: Leaf): boolean =>
  callOf(step.words)[0] === 'tsc' && !/--noEmit/.test(step.text);

/** Every trial starts clean, so a check that builds what a later one needs runs again before it. */
export function buildsBefore(suiteCheck: SuiteCheck, all: SuiteCheck[]): Check[] {
  const builds = (one: SuiteCheck): boolean =>
    kindOf(one) === 'builds' && (rolesOf(one).includes('build') || one.leaves.some(emits));
  return all.slice(0, all.indexOf(suiteCheck)).flatMap((one) => (builds(one) ? one.check : []));
}

/** Whether the step judges how the code is written, which a marker or a mutant would upset. */
function judgesStyle(leaf: Leaf): boolean {
  const role = roleOf(leaf.step);
  if (role === 'types') return !emits(leaf);
  return (
    role === 'lint' ||
    (role === 'other' &&
      /\b(\w*lint\w*|prettier|\w*fmt|format|black|isort|eclint)\b/.test(leaf.step.text))
  );
}

/** Coverage only slows a run whose report nobody reads. */
const COVERAGE = /^((?:\w+=\S* )*)(?:c8|nyc)(?: --?[\w-]+=\S+)* (?!-|report\b)/;

const NPX = /^npx (?!-)/;

const isOfPackage = ({ isInPackage, step }: Leaf): boolean => isInPackage || NPX.test(step.text);

/** A package's script finds the programs that are installed in its folder, or in any above it. */
function inPackage(text: string, folder: string): string {
  if (process.platform === 'win32') return `npm exec --offline -c ${quote(text)}`;
  const bins = [folder, ...ancestorsOf(folder).reverse(), ...(folder ? [''] : [])].map(
    (dir) => `$PWD/${posix.join(posix.relative(folder, dir), 'node_modules/.bin')}`,
  );
  return `PATH="${bins.join(':')}:$PATH" ${text}`;
}

/**
 * Returns only the steps of a check that lead to its tests, without linters, and without the
 * package manager's own start. Whether the tests still run alike is for the caller to find out.
 */
export function testsOnly({ check, leaves }: SuiteCheck): Check {
  const last = leaves.findLastIndex(({ step }) => roleOf(step) === 'tests');
  const kept = leaves.slice(0, last + 1).filter((leaf) => !judgesStyle(leaf));
  const { folder } = kept[0] ?? check;
  const isQuicker = process.platform !== 'win32' && kept.some(isOfPackage);
  if (last === -1 || (kept.length === leaves.length && !isQuicker)) return check;
  const steps = kept.flatMap((leaf, index) => {
    const way = posix.relative(kept[index - 1]?.folder ?? folder, leaf.folder);
    const text = leaf.step.text.replace(NPX, '').replace(COVERAGE, '$1');
    const isPackaged = isOfPackage(leaf) && roleOf(leaf.step) !== 'setup';
    return [...(way ? [`cd ${quote(way)}`] : []), isPackaged ? inPackage(text, leaf.folder) : text];
  });
  return { ...check, folder, command: steps.join(' && ') };
}

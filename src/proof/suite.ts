import type { Check } from '../checks/check';
import type { Leaf } from '../checks/definition';
import { roleOf, type StepRole } from '../checks/roles';
import type { CheckVerdict } from '../checks/verdict';
import type { Content } from '../exec/place';
import { stepsOf } from '../exec/shell/steps';
import { testsOnly } from './one-file';
import { findingOf, type TrialFinding, type TrialRunner } from './trial';

/** A check, with what it stands for and how it did on the whole change. */
export interface SuiteCheck {
  check: Check;
  leaves: Leaf[];
  verdict: CheckVerdict;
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

/** The checks that can notice a hunk. A linter says nothing of what the code does. */
export class Suite {
  private readonly suiteChecks: SuiteCheck[];

  constructor(
    all: SuiteCheck[],
    private readonly trials: TrialRunner,
  ) {
    this.suiteChecks = all.filter(
      (suiteCheck) =>
        kindOf(suiteCheck) === 'tests' ||
        (kindOf(suiteCheck) === 'builds' && suiteCheck.verdict.status === 'passed'),
    );
  }

  /** Says why the suite cannot judge any hunk. */
  get obstacle(): string | undefined {
    const tests = this.suiteChecks.filter((suiteCheck) => kindOf(suiteCheck) === 'tests');
    if (tests.length === 0) return 'None of the checks runs tests.';
    const unpassed = tests.find(({ verdict }) => verdict.status !== 'passed');
    return unpassed && `${unpassed.check.command} has not passed on the whole change.`;
  }

  /** A failing test outranks the rest, and otherwise the first check that does not pass decides. */
  async run(content: Content, repeat: number): Promise<TrialFinding> {
    let worst: TrialFinding = { kind: 'passes' };
    for (const [index, suiteCheck] of this.suiteChecks.entries()) {
      const isTests = kindOf(suiteCheck) === 'tests';
      if (!isTests && worst.kind !== 'passes') continue;
      const finding = await this.runOne(
        suiteCheck,
        this.suiteChecks.slice(0, index),
        content,
        repeat,
      );
      if (isTests && finding.kind === 'fails') return finding;
      const isBroken = !isTests && finding.kind !== 'passes' && finding.kind !== 'unknown';
      if (isBroken && buildsAmong([suiteCheck]).length > 0) return { kind: 'unloaded' };
      if (worst.kind === 'passes') worst = isBroken ? { kind: 'unloaded' } : finding;
    }
    return worst;
  }

  private async runOne(
    { check, leaves, verdict }: SuiteCheck,
    earlier: SuiteCheck[],
    content: Content,
    repeat: number,
  ): Promise<TrialFinding> {
    const isRead = verdict.result?.counts !== undefined;
    const before = buildsAmong(earlier);
    const finding = findingOf(await this.trials.run(content, [...before, check], repeat), isRead);
    const bare = finding.kind === 'other' && testsOnly(check, leaves);
    return bare
      ? findingOf(await this.trials.run(content, [...before, bare], repeat), isRead)
      : finding;
  }
}

/** Every trial starts clean, so a check that builds what a later one needs runs again before it. */
export function buildsAmong(suiteChecks: SuiteCheck[]): Check[] {
  const emits = ({ step }: Leaf): boolean => /^(npx )?tsc(?!.*--noEmit)/.test(step.text);
  const builds = (suiteCheck: SuiteCheck): boolean =>
    rolesOf(suiteCheck).includes('build') || suiteCheck.leaves.some(emits);
  return suiteChecks.flatMap((suiteCheck) =>
    kindOf(suiteCheck) === 'builds' && builds(suiteCheck) ? suiteCheck.check : [],
  );
}

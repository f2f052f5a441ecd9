import type { Content } from '../../exec/place';
import { stepsOf } from '../../exec/shell/steps';
import type { Check } from '../check';
import type { Leaf } from '../definition';
import { type Role, roleOf } from '../roles';
import type { Standing } from '../verdict';
import { testsOnly } from './alone';
import { type Lab, type Sign, signOf } from './trial';

/** A check, with what it stands for and how it did on the whole change. */
export interface Member {
  check: Check;
  leaves: Leaf[];
  standing: Standing;
}

/** By its own name, as in `npm run build`, or else by what it leads to. */
function rolesOf({ check, leaves }: Member): Role[] {
  const own = stepsOf(check.command)?.map(roleOf) ?? ['other'];
  const roles = own.includes('other') ? leaves.map(({ step }) => roleOf(step)) : own;
  return roles.filter((role) => role !== 'setup' && role !== 'looks');
}

/** A command that Redline cannot place is taken to run tests. */
export function kindOf(member: Member): 'tests' | 'builds' | 'lint' {
  const roles = rolesOf(member);
  if (roles.includes('tests') || roles.includes('other') || roles.length === 0) return 'tests';
  return roles.every((role) => role === 'lint') ? 'lint' : 'builds';
}

/** The checks that can notice a hunk. A linter says nothing of what the code does. */
export class Suite {
  private readonly members: Member[];

  constructor(
    all: Member[],
    private readonly lab: Lab,
  ) {
    this.members = all.filter(
      (member) =>
        kindOf(member) === 'tests' ||
        (kindOf(member) === 'builds' && member.standing.status === 'passed'),
    );
  }

  /** Why it can say nothing. */
  get obstacle(): string | undefined {
    const tests = this.members.filter((member) => kindOf(member) === 'tests');
    if (tests.length === 0) return 'None of the checks runs tests.';
    const unpassed = tests.find(({ standing }) => standing.status !== 'passed');
    return unpassed && `${unpassed.check.command} has not passed on the whole change.`;
  }

  /** A failing test outranks the rest, and otherwise the first check that does not pass decides. */
  async run(content: Content, repeat: number): Promise<Sign> {
    let worst: Sign = { kind: 'passes' };
    for (const [index, member] of this.members.entries()) {
      const isTests = kindOf(member) === 'tests';
      if (!isTests && worst.kind !== 'passes') continue;
      const sign = await this.runOne(member, this.members.slice(0, index), content, repeat);
      if (isTests && sign.kind === 'fails') return sign;
      const isBroken = !isTests && sign.kind !== 'passes' && sign.kind !== 'unknown';
      if (isBroken && buildsAmong([member]).length > 0) return { kind: 'unloaded' };
      if (worst.kind === 'passes') worst = isBroken ? { kind: 'unloaded' } : sign;
    }
    return worst;
  }

  private async runOne(
    { check, leaves, standing }: Member,
    earlier: Member[],
    content: Content,
    repeat: number,
  ): Promise<Sign> {
    const isRead = standing.result?.counts !== undefined;
    const before = buildsAmong(earlier);
    const sign = signOf(await this.lab.run(content, [...before, check], repeat), isRead);
    const bare = sign.kind === 'other' && testsOnly(check, leaves);
    return bare ? signOf(await this.lab.run(content, [...before, bare], repeat), isRead) : sign;
  }
}

/** Every trial starts clean, so a check that builds what a later one needs runs again before it. */
export function buildsAmong(members: Member[]): Check[] {
  const emits = ({ step }: Leaf): boolean => /^(npx )?tsc(?!.*--noEmit)/.test(step.text);
  const builds = (member: Member): boolean =>
    rolesOf(member).includes('build') || member.leaves.some(emits);
  return members.flatMap((member) =>
    kindOf(member) === 'builds' && builds(member) ? member.check : [],
  );
}

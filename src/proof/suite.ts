import { type Check, titleOf } from '../checks/check';
import type { Content } from '../exec/place';
import { buildsBefore, kindOf, type SuiteCheck, testsOnly } from './commands';
import { findingOf, passesByGroup, type TestRun, type Trial, type TrialFinding } from './trial';
import type { TrialOptions, Trials } from './trials';

const WORST_FIRST: Trial['ending'][] = ['cut', 'unbuilt', 'failed', 'passed'];

/** Which tests a run is for. A runner that cannot choose runs them all, which is only slower. */
export interface Choice extends Omit<TrialOptions, 'selection'> {
  /** Only these groups run or, with `except`, all others, even those that the change no longer has. */
  only?: string[];
  except?: string[];
  /** The run may end at its first failure. */
  bails?: boolean;
}

/** The tests that a runner puts in no group can be chosen only with their whole check. */
const groupOfCheck = (check: Check): string => `\n${titleOf(check)}`;
export const isOfWholeCheck = (group: string): boolean => group.startsWith('\n');

interface Member {
  check: Check;
  commands: Check[];
  /** No runner reports for the check, so it counts as one test. */
  isPlain: boolean;
  groups: Set<string>;
}

/** The checks that run tests. A linter says nothing of what the code does. */
export class Suite {
  /** Holds each test as it ended on the change itself. */
  readonly tests: TestRun[] = [];
  /** Counts the tests of each group that pass on the change itself. */
  groups = new Map<string, number>();
  private readonly members: Member[];

  constructor(
    private readonly all: SuiteCheck[],
    readonly trials: Trials,
  ) {
    this.members = all
      .filter((one) => kindOf(one) === 'tests')
      .map((one) => ({
        check: one.check,
        commands: [...buildsBefore(one, all), testsOnly(one)],
        isPlain: false,
        groups: new Set(),
      }));
  }

  get checks(): Check[] {
    return this.members.map(({ check }) => check);
  }

  /** Takes in how the checks ran on the change. One that is no longer known runs again. Returns any doubt. */
  async learn(known: (check: Check) => Trial | undefined): Promise<string | undefined> {
    let doubt: string | undefined;
    for (const member of this.members) {
      const whole = this.trials.conditions.candidate.content;
      const asWritten = member.commands.with(-1, member.check);
      const trial =
        known(member.check) ?? (await this.trials.run(whole, asWritten, { isPatient: true }));
      doubt ??= trial.doubt;
      member.isPlain = trial.tests.length === 0 && trial.ending === 'passed';
      for (const test of this.testsIn(trial, member)) {
        this.tests.push(test);
        member.groups.add(test.group);
      }
    }
    this.groups = passesByGroup(this.tests);
    return doubt;
  }

  /** Whether a trial runs less than some check does as it is written. */
  get isShortened(): boolean {
    return this.members.some(({ check, commands }) => commands.at(-1) !== check);
  }

  runAsWritten(): void {
    for (const member of this.members) member.commands = member.commands.with(-1, member.check);
  }

  get hasPlainCheck(): boolean {
    return this.members.some(({ isPlain }) => isPlain);
  }

  /** The trial is put together only when it is asked for, so a run may start before `learn`. */
  async start(
    content: Content,
    { only, except, bails = false, ...options }: Choice = {},
  ): Promise<() => Trial> {
    const [wanted, unwanted] = [only && new Set(only), new Set(except)];
    const isWanted = (group: string): boolean => wanted?.has(group) ?? !unwanted.has(group);
    const runs: [Trial, Member][] = [];
    for (const member of this.members) {
      const chosen = [...member.groups].filter(isWanted);
      if (wanted && chosen.length === 0) continue;
      const skipped = [...member.groups].filter(
        (group) => !isWanted(group) && !isOfWholeCheck(group),
      );
      const isNarrow = wanted && skipped.length > 0 && !chosen.some(isOfWholeCheck);
      const selection = { skipped, only: isNarrow ? chosen : undefined, bails };
      const trial = await this.trials.run(content, member.commands, { ...options, selection });
      runs.push([trial, member]);
      if (trial.doubt || (bails && trial.failures.length > 0)) break;
    }
    return () => ({
      tests: runs.flatMap(([trial, member]) => this.testsIn(trial, member)),
      failures: runs.flatMap(([trial]) => trial.failures),
      ending:
        WORST_FIRST.find((ending) => runs.some(([trial]) => trial.ending === ending)) ?? 'passed',
      doubt: runs.find(([trial]) => trial.doubt)?.[0].doubt,
    });
  }

  async run(content: Content, choice?: Choice): Promise<Trial> {
    return (await this.start(content, choice))();
  }

  findingIn(trial: Trial, groups: string[]): TrialFinding {
    return findingOf(trial, new Map(groups.map((group) => [group, this.groups.get(group) ?? 0])));
  }

  /** Finds whether the builds and type checks that pass on the change do so on this content. */
  async builds(content: Content, hasPassed: (check: Check) => boolean): Promise<TrialFinding> {
    for (const one of this.all.filter((own) => kindOf(own) === 'builds' && hasPassed(own.check))) {
      const { ending, doubt } = await this.trials.run(content, [
        ...buildsBefore(one, this.all),
        one.check,
      ]);
      if (doubt || ending === 'cut')
        return { kind: 'unknown', reason: doubt ?? 'A build was killed.' };
      if (ending !== 'passed') return { kind: 'unloaded' };
    }
    return { kind: 'passes' };
  }

  private testsIn({ tests, ending, doubt }: Trial, { check, isPlain }: Member): TestRun[] {
    const group = groupOfCheck(check);
    if (!isPlain) return tests.map((test) => (test.group ? test : { ...test, group }));
    if (doubt || (ending !== 'passed' && ending !== 'failed')) return [];
    return [
      {
        name: titleOf(check),
        status: ending,
        group,
        path: undefined,
        message: undefined,
        runner: undefined,
      },
    ];
  }
}

import { hasFailed } from '../checks/failures';
import type { Content } from '../exec/place';
import { sum } from '../util/lists';
import type { Learnt } from './memory';
import { type Choice, isOfWholeCheck, type Suite } from './suite';
import { idOf, passesByGroup, type TestRun, type Trial, type TrialFinding } from './trial';

export const DID_NOT_REPEAT = 'A second run gave another result, so a test may be flaky.';

/** The change with something put in or taken out. */
export interface Alteration {
  /** The key is the same in a later proof of the same code. */
  key: string;
  content(): Content;
}

export function titleOfTest({ name, path, group }: TestRun): string | undefined {
  if (!name || (isOfWholeCheck(group) && group.endsWith(name))) return undefined;
  return path && !name.includes(path) ? `${path}: ${name}` : name;
}

/**
 * Finds whether the tests notice an alteration. The first time that a test fails, it must do so
 * again, and pass in the same company without the alteration.
 */
export class TrialJudge {
  /** These tests have failed on the change itself, or not twice alike, and count for nothing. */
  private readonly flaky = new Set<string>();
  private readonly trusted = new Map<string, TestRun>();
  /** These groups pass only beside the others. */
  private readonly dependent = new Set<string>();
  private readonly controls = new Map<string, Promise<TrialFinding>>();
  /** Says why no failure can be trusted. */
  private doubt: string | undefined;
  /** After an earlier proof, the likely tests are those that were written to close its gaps. */
  private readonly isLaterProof: boolean;

  constructor(
    readonly suite: Suite,
    readonly learnt: Learnt,
    /** A group has a new version whenever its own tests have changed. */
    readonly versionOf: (group: string) => string,
  ) {
    this.isLaterProof = learnt.passes.size > 0;
  }

  get allGroups(): string[] {
    return [...this.suite.groups.keys()];
  }

  distrust(tests: TestRun[]): void {
    for (const test of tests) this.flaky.add(idOf(test));
  }

  /** Says why a failure of this test shows nothing. */
  doubtAbout(test: TestRun): string | undefined {
    return (
      this.doubt ??
      (this.flaky.has(idOf(test))
        ? `Only a flaky test fails: ${titleOfTest(test) ?? test.name}.`
        : undefined)
    );
  }

  /** Lists those of the groups that are not known to pass with the alteration. */
  untried({ key }: Alteration, groups: string[]): string[] {
    const passes = this.learnt.passes.get(key);
    return groups.filter((group) => !passes?.has(this.versionOf(group)));
  }

  notePasses({ key }: Alteration, groups: string[]): void {
    const passes = this.learnt.passes.get(key) ?? new Set();
    for (const group of groups) passes.add(this.versionOf(group));
    this.learnt.passes.set(key, passes);
  }

  /** Lists the groups that have passed whole in a trial. */
  passedIn({ tests, doubt }: Trial, groups: string[]): string[] {
    const [passes, failing] = [passesByGroup(tests), tests.filter(hasFailed)];
    // A failure outside any group may be the doing of each.
    if (doubt || failing.some(({ group }) => !this.suite.groups.has(group))) return [];
    const failed = new Set(failing.map(({ group }) => group));
    return groups.filter(
      (group) =>
        !failed.has(group) && (passes.get(group) ?? 0) >= (this.suite.groups.get(group) ?? 0),
    );
  }

  /** Runs content whose result is wanted test by test. The same run is not made twice, unless `round` differs. */
  async run(content: Content, choice: Choice, round = 0): Promise<Trial> {
    const { trials } = this.learnt;
    const key = JSON.stringify([
      this.suite.trials.conditions.candidate.with(content).hash,
      choice,
      round,
      this.suite.isShortened,
    ]);
    const trial = trials.get(key) ?? (await this.suite.run(content, choice));
    if (!trial.doubt) trials.set(key, trial);
    return trial;
  }

  /** Finds how these groups do on the change itself, with no others beside them. */
  control(groups: string[]): Promise<TrialFinding> {
    const runNow = async (): Promise<TrialFinding> => {
      const { content } = this.suite.trials.conditions.candidate;
      const finding = this.suite.findingIn(await this.run(content, { only: groups }), groups);
      if (finding.kind === 'fails') this.distrust(finding.tests);
      return finding;
    };
    const control = this.controls.get(groups.join()) ?? runNow();
    this.controls.set(groups.join(), control);
    return control;
  }

  /** Goes back to the checks as they are written, unless these groups pass in their short form. */
  async tryShortForm(groups: string[]): Promise<void> {
    const { suite } = this;
    if (!suite.isShortened || groups.length === 0) return;
    const trial = await this.run(suite.trials.conditions.candidate.content, { only: groups });
    if (!trial.doubt && this.passedIn(trial, groups).length < groups.length) suite.runAsWritten();
  }

  /** Tries the `likely` groups first, where that saves more than another start of the runner costs. */
  async judge(
    alteration: Alteration,
    groups: string[],
    likely: string[] = [],
  ): Promise<TrialFinding> {
    const { witnesses, unloaded } = this.learnt;
    const known = witnesses.get(alteration.key);
    if (known && known.version === this.versionOf(known.test.group))
      return { kind: 'fails', tests: [known.test] };
    if (unloaded.has(alteration.key)) return { kind: 'unloaded' };
    const untried = this.untried(alteration, groups);
    const first = untried.filter((group) => likely.includes(group));
    const rest = untried.filter((group) => !first.includes(group));
    const count = (own: string[]): number =>
      sum(own.map((group) => this.suite.groups.get(group) ?? 0));
    const { shortest, longest } = this.suite.trials.ms;
    const isWorthTwo =
      this.isLaterProof ||
      shortest >= longest ||
      ((longest - shortest) * count(rest)) / count(this.allGroups) > shortest / 2;

    for (const stage of isWorthTwo ? [first, rest] : [untried]) {
      const finding: TrialFinding =
        stage.length > 0 ? await this.find(alteration.content(), stage) : { kind: 'passes' };
      const [test] = finding.kind === 'fails' ? finding.tests : [];
      if (test) witnesses.set(alteration.key, { test, version: this.versionOf(test.group) });
      if (finding.kind === 'unloaded') unloaded.add(alteration.key);
      if (finding.kind !== 'passes') return finding;
      this.notePasses(alteration, stage);
    }
    return { kind: 'passes' };
  }

  /** Without a sandbox, altered code may have left something behind that fails each later run. */
  async checkWitnesses(): Promise<void> {
    const groups = [
      ...new Set(
        [...this.trusted.values()].flatMap((test) => this.companyOf(test, this.allGroups)),
      ),
    ];
    if (groups.length === 0) return;
    const { content } = this.suite.trials.conditions.candidate;
    const only = this.widened(groups);
    const finding = this.suite.findingIn(
      await this.suite.run(content, { only, isFinal: true }),
      only,
    );
    if (finding.kind === 'fails') this.distrust(finding.tests);
    else if (finding.kind !== 'passes')
      this.doubt =
        'reason' in finding ? finding.reason : 'The change itself did not pass a second time.';
    if (finding.kind !== 'passes') this.learnt.witnesses.clear();
  }

  private widened(groups: string[]): string[] {
    return groups.some((group) => this.dependent.has(group)) ? this.allGroups : groups;
  }

  private companyOf({ group }: TestRun, others: string[]): string[] {
    return this.suite.groups.has(group) && !isOfWholeCheck(group) ? this.widened([group]) : others;
  }

  private async find(content: Content, chosen: string[]): Promise<TrialFinding> {
    const tryOn = async (only: string[]): Promise<TrialFinding> =>
      this.suite.findingIn(await this.suite.run(content, { only, bails: true }), only);
    const groups = this.widened(chosen);
    const finding = await tryOn(groups);
    if (finding.kind === 'passes' || (finding.kind === 'unknown' && finding.isOfRun))
      return finding;
    const failing = finding.kind === 'fails' ? finding.tests : [];
    const sound = failing.filter((test) => !this.doubtAbout(test));
    const known = sound.find((test) => this.trusted.has(idOf(test)));
    if (known) return { kind: 'fails', tests: [known] };
    const [witness] = sound;
    if (failing[0] && !witness)
      return { kind: 'unknown', reason: this.doubtAbout(failing[0]) ?? '' };

    const company = witness ? this.companyOf(witness, groups) : groups;
    const [control, again] = await Promise.all([this.control(company), witness && tryOn(company)]);
    if (control.kind === 'unknown' && control.isOfRun) return control;
    const isSound =
      control.kind === 'passes' ||
      (control.kind === 'fails' && witness && !this.doubtAbout(witness));
    if (!isSound && company.length < this.allGroups.length) {
      for (const group of company) this.dependent.add(group);
      return this.find(content, chosen);
    }
    if (!isSound)
      return {
        kind: 'unknown',
        reason:
          (witness && this.doubtAbout(witness)) ?? 'The change itself did not pass a second time.',
      };
    if (!witness || !again) return finding;
    if (again.kind === 'unknown') return again;
    const repeated = new Set(again.kind === 'fails' ? again.tests.map(idOf) : []);
    const twice = sound.filter((test) => repeated.has(idOf(test)) && !this.doubtAbout(test));
    for (const test of twice) this.trusted.set(idOf(test), test);
    if (!repeated.has(idOf(witness))) this.distrust([witness]);
    return twice[0] ? { kind: 'fails', tests: twice } : { kind: 'unknown', reason: DID_NOT_REPEAT };
  }
}

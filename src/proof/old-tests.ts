import type { FileReview } from '../changes/file-review';
import { hasFailed } from '../checks/failures';
import { groupBy } from '../util/lists';

import { DID_NOT_REPEAT, type TrialJudge } from './judge';
import type { ProofPlan } from './plan';
import type { OldTest, Proof } from './proof';
import { isOfWholeCheck } from './suite';
import { changesOnlyImports, hasMoved, isRenamed, waiverOf } from './test-edits';
import { holds, textOfFile } from './test-files';
import { idOf, passesByGroup, type TestRun, type Trial } from './trial';

type OldTests = Pick<Proof, 'oldTests' | 'oldTestsUnknown'>;

function byId(tests: TestRun[]): Map<string, TestRun[]> {
  return groupBy(tests, idOf);
}

/** Finds what became of the tests as they were before the change. */
export class OldTestProver {
  private readonly changed: [file: FileReview, groups: string[]][];
  private readonly except: string[];

  constructor(
    private readonly plan: ProofPlan,
    private readonly judge: TrialJudge,
  ) {
    const { tests } = judge.suite;
    const files = [...new Set(plan.ofTests.map(({ file }) => file))];
    this.changed = files.map((file) => {
      const own = textOfFile(file);
      return [
        file,
        [...new Set(tests.filter((test) => holds(own, test)).map(({ group }) => group))],
      ];
    });
    // A group that the change leaves alone, and that passes whole, has told all there is to tell.
    const helps = files.some(
      (file) =>
        plan.roles.get(file) === 'helper' ||
        (this.isEdited(file) && plan.roles.get(file) !== 'test'),
    );
    const touched = new Set([
      ...this.changed.flatMap(([, groups]) => groups),
      ...tests.filter(({ status }) => status !== 'passed').map(({ group }) => group),
    ]);
    this.except = helps
      ? []
      : judge.allGroups.filter((group) => !touched.has(group) && !isOfWholeCheck(group));
  }

  /** Lists the groups of the tests that the change adds or alters. */
  get changedGroups(): string[] {
    return this.changed.flatMap(([, groups]) => groups);
  }

  /** Runs the old tests on the old code, as far as the change may bear on them. */
  async runBase(): Promise<Trial> {
    const { plan, judge, except } = this;
    const isUntouched =
      plan.ofTests.length === 0 && judge.suite.tests.every(({ status }) => status === 'passed');
    return isUntouched
      ? { tests: [], failures: [], ending: 'passed' }
      : judge.run(plan.parts.only([]), { except });
  }

  /** `haveAllRun` says that the checks have passed, so that a test which they do not report is gone. */
  async prove(base: Trial, haveAllRun: boolean): Promise<OldTests> {
    const { plan, judge, except } = this;
    if (base.doubt) return { oldTests: [], oldTestsUnknown: base.doubt };
    const unwanted = new Set(except);
    const ofTests = new Set(plan.ofTests.map(({ path }) => path));
    // A file without tests that Node has run as one counts only if the change takes it for a test.
    const counts = ({ isBare, path }: TestRun): boolean => !isBare || !path || ofTests.has(path);
    const passed = base.tests.filter(
      (test) => test.status === 'passed' && test.name && !unwanted.has(test.group) && counts(test),
    );
    // A file that has lost all of its tests is known only from the old code.
    const [unrun] =
      this.changed.find(
        ([file]) =>
          this.isEdited(file) &&
          plan.roles.get(file) === 'unrun' &&
          !base.tests.some((test) => this.fileOf(test) === file),
      ) ?? [];
    const oldTestsUnknown = unrun
      ? `No check runs ${unrun.path}, so what became of its tests is not known.`
      : base.ending === 'cut'
        ? 'On the old code, the run ended before its tests did.'
        : undefined;
    const hadTests = this.changed.some(
      ([file]) => this.isEdited(file) && plan.roles.get(file) === 'test',
    );
    if (passed.length === 0) {
      const isMute =
        hadTests &&
        base.ending !== 'passed' &&
        !base.tests.some(({ status }) => status === 'failed');
      return {
        oldTests: [],
        oldTestsUnknown: isMute
          ? 'They do not build or load on the old code here.'
          : oldTestsUnknown,
      };
    }
    const { failing, present, doubt } = await this.onNewCode(passed, base);
    if (doubt && failing.size === 0) return { oldTests: [], oldTestsUnknown: doubt };

    const [now, before] = [byId(judge.suite.tests), byId(base.tests)];
    const news = judge.suite.tests.filter(
      (test) => !before.has(idOf(test)) && test.status === 'passed' && !unwanted.has(test.group),
    );
    /** A test may have moved, been renamed, or been given cases of its own. */
    const goesOn = (test: TestRun): boolean => {
      const file = this.fileOf(test);
      const isCase = ({ name }: TestRun): boolean =>
        ['/', '[', ' › '].some((mark) => name.startsWith(test.name + mark));
      const at = news.findIndex(
        (other) =>
          isCase(other) ||
          isRenamed(file, test, other) ||
          hasMoved(
            file,
            test,
            other,
            this.changed.map(([own]) => own),
          ),
      );
      return at !== -1 && news.splice(at, 1).length > 0;
    };
    const oldTests = [...byId(passed)].flatMap(([id, alike]): OldTest[] => {
      const test = alike[0] as TestRun;
      const same = now.get(id) ?? [];
      const stillPasses = same.filter(({ status }) => status !== 'skipped').length >= alike.length;
      const isSkipped = same.some(({ status }) => status === 'skipped');
      const isGone = (): boolean => haveAllRun && present(test) && !goesOn(test);
      const status = failing.has(id)
        ? 'fails'
        : !stillPasses && (isSkipped ? 'skipped' : isGone() && 'gone');
      return status ? [this.describe(test, status, failing.get(id))] : [];
    });
    return { oldTests, oldTestsUnknown: doubt ?? oldTestsUnknown };
  }

  private isEdited({ change, twin }: FileReview): boolean {
    return change.base.kind !== 'absent' || twin !== undefined;
  }

  private fileOf(test: TestRun): FileReview | undefined {
    return this.changed.find(([file]) =>
      holds({ path: file.twin?.path ?? file.path, text: file.before.join('') }, test),
    )?.[0];
  }

  private describe(test: TestRun, status: OldTest['status'], message: string | undefined): OldTest {
    const file =
      this.fileOf(test) ??
      (test.runner ? undefined : this.changed.find(([own]) => this.isEdited(own))?.[0]);
    const waiver = file && waiverOf(test, file, this.plan.parts.textOf(file));
    const path = test.path ?? file?.path ?? test.group.replace(/^[\0\n]\/?/, '');
    return { path, name: test.name, status, message: message || undefined, waiver };
  }

  /** Gives each old test that fails on the new code, with what it says. */
  private async onNewCode(
    passed: TestRun[],
    base: Trial,
  ): Promise<{
    failing: Map<string, string | undefined>;
    present(test: TestRun): boolean;
    doubt?: string;
  }> {
    const { plan, judge, except } = this;
    const content = plan.parts.without(plan.ofTests);
    const isOnlyTests = plan.ofTests.length === plan.parts.all.length;
    const isAsItIs = !plan.ofTests.some(
      ({ file }) => this.isEdited(file) || plan.roles.get(file) !== 'test',
    );
    const own: Trial = { tests: judge.suite.tests, failures: [], ending: 'passed' };
    const trial = isOnlyTests ? base : isAsItIs ? own : await judge.run(content, { except });
    const [after, counts, countsBefore] = [
      byId(trial.tests),
      passesByGroup(trial.tests),
      passesByGroup(base.tests),
    ];
    // A test whose name differs from run to run is not gone while its group is as large.
    const present = (test: TestRun): boolean =>
      after.has(idOf(test)) || (counts.get(test.group) ?? 0) < (countsBefore.get(test.group) ?? 0);
    const failing = new Map<string, string | undefined>();
    if (trial.doubt) return { failing, present, doubt: trial.doubt };

    const begun = new Set(
      trial.tests.flatMap(({ group, status }) => (status === 'unloaded' ? [] : group)),
    );
    const hasBroken = trial !== own && trial.ending !== 'passed';
    // A failing hook keeps the tests after it from running.
    const stopped = new Set(trial.tests.filter(hasFailed).map(({ group }) => group));
    const failed = passed.filter((test) => after.get(idOf(test))?.some(hasFailed));
    const unloaded = passed.filter(
      (test) =>
        !after.has(idOf(test)) &&
        (stopped.has(test.group) || (hasBroken && !begun.has(test.group))),
    );
    if (failed.length + unloaded.length === 0) return { failing, present };
    const again = await judge.run(content, { except }, 1);
    const repeated = byId(again.tests);
    const isLate = failed.some((test) =>
      after.get(idOf(test))?.some(({ isCutShort }) => isCutShort),
    );
    const isFlaky =
      failed.some((test) => !repeated.get(idOf(test))?.some(hasFailed)) ||
      unloaded.some((test) => repeated.has(idOf(test)));
    const doubt =
      again.doubt ??
      (trial.ending === 'cut' && failed.length === 0
        ? 'The run ended before its tests did.'
        : isFlaky && !isLate
          ? DID_NOT_REPEAT
          : undefined);
    for (const test of failed)
      if (repeated.get(idOf(test))?.some(hasFailed))
        failing.set(idOf(test), after.get(idOf(test))?.find(hasFailed)?.message);
    for (const test of await this.blamedAmong(unloaded))
      failing.set(
        idOf(test),
        trial.tests.find((one) => one.group === test.group && hasFailed(one))?.message ??
          'It does not build or load.',
      );
    return { failing, present, doubt };
  }

  /** One old file that does not load can keep the others from running, so each is then tried by itself. */
  private async blamedAmong(unloaded: TestRun[]): Promise<TestRun[]> {
    const { plan, judge, except } = this;
    const files = new Set(unloaded.flatMap((test) => this.fileOf(test) ?? []));
    const blamed: TestRun[] = [];
    // Where code has moved, a test that only follows it expects what it did.
    for (const file of [...files].filter((own) => !changesOnlyImports(own))) {
      const own = unloaded.filter((test) => this.fileOf(test) === file);
      const out = plan.ofTests.filter(
        (part) => part.file === file || plan.roles.get(part.file) === 'helper',
      );
      const alone = files.size > 1 && (await judge.run(plan.parts.without(out), { except }));
      const passing = new Set(
        alone ? alone.tests.filter(({ status }) => status === 'passed').map(idOf) : [],
      );
      blamed.push(...own.filter((test) => !passing.has(idOf(test))));
    }
    return files.size > 0 ? blamed : unloaded;
  }
}

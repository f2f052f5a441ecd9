import type { FileReview } from '../changes/file-review';
import { hasFailed } from '../checks/failures';
import { DID_NOT_REPEAT, type TrialJudge, titleOfTest } from './judge';
import type { Part } from './parts';
import type { ProofPlan } from './plan';
import type { TestMark } from './proof';
import { holds, textOfFile } from './test-files';
import { idOf, type TestRun, type Trial } from './trial';

/** Lists the test files that are to be tried without the change. */
export function newTestFiles(plan: ProofPlan): FileReview[] {
  const changed = new Set(plan.ofTests.map(({ file }) => file));
  return plan.testFiles.filter(
    (file) => changed.has(file) && file.change.next.kind !== 'absent' && !file.twin?.isSame,
  );
}

/** Finds, test by test, how the added and changed test files do on the old code. */
export async function tryNewTests(
  plan: ProofPlan,
  judge: TrialJudge,
  base: Promise<Trial>,
): Promise<TestMark[]> {
  const { suite } = judge;
  const files = newTestFiles(plan);
  const testsIn = new Map(
    files.map((file) => {
      const own = textOfFile(file);
      const tests = suite.tests.filter((test) => holds(own, test));
      // A check without a runner is one test, which speaks for every file.
      return [
        file,
        tests.length > 0 ? tests : suite.tests.filter(({ runner, path }) => !runner && !path),
      ];
    }),
  );
  const groupsOf = (own: FileReview[]): string[] =>
    [...new Set(own.flatMap((file) => testsIn.get(file) ?? []).map(({ group }) => group))].filter(
      (group) => suite.groups.has(group),
    );
  const onOldCode = (kept: Part[], own: FileReview[], round = 0): Promise<Trial> =>
    judge.run(plan.parts.only(kept), { only: groupsOf(own) }, round);
  const together = files.length > 0 ? await onOldCode(plan.ofTests, files) : undefined;
  const old = new Set((await base).tests.map(idOf));
  const repeats = new Map<Part[], Promise<Trial>>();

  async function markOf(file: FileReview): Promise<TestMark> {
    const { path } = file;
    const unknown = (reason: string): TestMark => ({ path, without: 'unknown', reason });
    const passing = testsIn.get(file)?.filter(({ status }) => status === 'passed') ?? [];
    const groups = groupsOf([file]);
    const news = passing.filter((test) => !old.has(idOf(test)) || !test.runner || test.isBare);
    if (passing.length === 0 || !together)
      return unknown('None of its tests passes with the change.');
    const hasBegun = ({ tests }: Trial): boolean =>
      tests.some(({ group, status }) => groups.includes(group) && status !== 'unloaded');

    // Another new file that does not load can keep this one from running, so the others then stay as they were.
    const isAlone = !together.doubt && !hasBegun(together) && files.length > 1;
    const kept = isAlone
      ? plan.ofTests.filter((part) => part.file === file || !files.includes(part.file))
      : plan.ofTests;
    const company = isAlone ? [file] : files;
    const trial = isAlone ? await onOldCode(kept, company) : together;
    const own = {
      ...trial,
      tests: trial.tests.filter(({ group }) => groups.includes(group) || !suite.groups.has(group)),
    };
    const finding = suite.findingIn(own, groups);
    const each = (
      without: (test: TestRun) => TestMark['without'],
      tests = news,
    ): TestMark['each'] =>
      tests.flatMap((test) =>
        test.runner && !test.isBare ? { name: test.name, without: without(test) } : [],
      );
    const listed = (list: TestMark['each']): TestMark['each'] =>
      list?.length === 0 && news.length > 0 ? undefined : list;
    if (finding.kind === 'unknown') return unknown(finding.reason);
    const ran = new Map(own.tests.map((test) => [idOf(test), test.status]));
    const failed = passing.filter((test) => ran.get(idOf(test)) === 'failed');
    // What a failing hook or a crash has kept from running has not passed either.
    const stopped = finding.kind === 'fails' ? news.filter((test) => !ran.has(idOf(test))) : [];
    if (finding.kind !== 'unloaded' && failed.length + stopped.length === 0)
      return { path, without: 'passes', each: listed(each(() => 'passes')) };

    const control =
      isAlone && kept.length < plan.ofTests.length
        ? suite.findingIn(
            await judge.run(
              plan.parts.without(plan.ofTests.filter((part) => !kept.includes(part))),
              { only: groups },
            ),
            groups,
          )
        : await judge.control(groups);
    if (control.kind === 'unknown') return unknown(control.reason);
    if (control.kind === 'unloaded')
      return isAlone
        ? { path, without: 'does-not-load', each: listed(each(() => 'does-not-load')) }
        : unknown('By itself, it does not load with the change either.');
    if (finding.kind === 'unloaded')
      return { path, without: 'does-not-load', each: listed(each(() => 'does-not-load')) };

    const repeat = repeats.get(kept) ?? onOldCode(kept, company, 1);
    repeats.set(kept, repeat);
    const again = await repeat;
    if (again.doubt) return unknown(again.doubt);
    const passesAgain = new Set(again.tests.filter((test) => !hasFailed(test)).map(idOf));
    judge.distrust(failed.filter((test) => passesAgain.has(idOf(test))));
    const sure = new Set(
      [...failed, ...stopped].filter(
        (test) => !passesAgain.has(idOf(test)) && !judge.doubtAbout(test),
      ),
    );
    const [witness] = sure;
    if (!witness) return unknown(DID_NOT_REPEAT);
    const without = (test: TestRun): TestMark['without'] =>
      sure.has(test) ? 'fails' : ran.get(idOf(test)) === 'passed' ? 'passes' : 'unknown';
    return {
      path,
      without: 'fails',
      test: titleOfTest(witness),
      each: listed(each(without, [...new Set([...sure, ...news])])),
    };
  }

  return Promise.all(files.map(markOf));
}

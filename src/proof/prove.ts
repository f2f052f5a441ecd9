import { findCause } from './cause';
import { HunkProver } from './hunks';
import { TrialJudge } from './judge';
import { LineProver } from './lines';
import { newTestFiles, tryNewTests } from './new-tests';
import { OldTestProver } from './old-tests';
import { NOT_REACHED, type Proof, type TestMark } from './proof';
import type { Provable } from './provable';
import { Reach } from './reach';
import type { ProofOptions, TrialSetup } from './setup';
import { TestFiles } from './test-files';
import { OVERTAKEN } from './trials';
import { versionsOf } from './versions';

const PROGRESS_MS = 200;

/** Says why the tests cannot judge any altered code. */
function obstacleIn({ suite, verdictOf, doubt }: TrialSetup): string | undefined {
  const unpassed = suite.checks.find((check) => verdictOf(check).status !== 'passed');
  if (suite.checks.length === 0) return 'None of the checks runs tests.';
  return unpassed ? `${unpassed.command} has not passed on the whole change.` : doubt;
}

/** Answers the four questions. `onProgress` gets the proof so far, as marks arrive. */
export async function prove(
  { candidate, of, base, since, leftOut }: Provable,
  setup: TrialSetup,
  { findsCause }: ProofOptions,
  onProgress: (proof: Proof) => void,
): Promise<Proof> {
  const { suite, suiteChecks, mentions, verdictOf } = setup;
  const { trials } = suite;

  const testFiles = new TestFiles(suite.tests, mentions, suite.hasPlainCheck);
  const plan = await setup.planner.plan((file, relative) => testFiles.roleOf(file, relative));
  const versions = await versionsOf(plan, suite, candidate, mentions);
  const judge = new TrialJudge(suite, setup.memory.of(versions.code), versions.ofGroup);

  let timer: NodeJS.Timeout | undefined;
  const onMark = (): void => {
    timer ??= setTimeout(() => {
      timer = undefined;
      onProgress(proofNow());
    }, PROGRESS_MS);
  };
  const [lines, hunks] = [new LineProver(plan, judge, onMark), new HunkProver(plan, judge, onMark)];
  const oldTests = new OldTestProver(plan, judge);
  const files = newTestFiles(plan);
  const notAsked = plan.hasCode
    ? []
    : files.map(({ path }) => ({
        path,
        reason: 'It is a test, and no code changes that it could need.',
      }));
  let tests = (plan.hasCode ? files : []).map(
    ({ path }): TestMark => ({ path, without: 'unknown', reason: NOT_REACHED }),
  );
  let old: Pick<Proof, 'oldTests' | 'oldTestsUnknown'> = {
    oldTests: [],
    oldTestsUnknown: NOT_REACHED,
  };

  function proofNow(): Proof {
    const { marks } = lines;
    const ofHunks = hunks.marksWith(marks);
    const checks = suiteChecks.map(({ check }) => {
      const { command, status, reason } = verdictOf(check);
      return trials.isOvertaken && status === 'passed'
        ? { command, status: 'stale' as const, reason: OVERTAKEN }
        : { command, status, reason };
    });
    return {
      of,
      base,
      since,
      content: candidate.hash,
      checks,
      tests,
      ...old,
      lines: [...marks.values()],
      hunks: ofHunks.hunks,
      waivers: plan.waivers,
      leftOut: [...plan.leftOut, ...ofHunks.leftOut, ...notAsked, ...leftOut],
      ...trials.spent,
    };
  }

  const obstacle = obstacleIn(setup);
  const askOfTests = async (): Promise<void> => {
    const before = oldTests.runBase();
    await Promise.all([
      before.then(async (trial) => {
        old = setup.doubt
          ? { oldTests: [], oldTestsUnknown: setup.doubt }
          : await oldTests.prove(trial, !obstacle);
      }),
      plan.hasCode && tryNewTests(plan, judge, before).then((marks) => (tests = marks)),
    ]);
    onMark();
  };
  const askOfCode = async (reach: Reach): Promise<void> => {
    await lines.prove(reach, oldTests.changedGroups);
    await hunks.prove(oldTests.changedGroups, (check) => verdictOf(check).status === 'passed');
  };
  try {
    for (const prover of obstacle ? [lines, hunks] : []) prover.giveUp(obstacle ?? '');
    onProgress(proofNow());
    const reach = obstacle ? undefined : await Reach.of(plan, judge, setup.early);
    // A marked run has tried the short form of the checks already.
    const sound = judge.passedIn(
      { tests: suite.tests, failures: [], ending: 'passed' },
      judge.allGroups,
    );
    const sample = sound.filter((group) => oldTests.changedGroups.includes(group));
    if (!reach?.hasRun && (plan.hasCode || plan.ofTests.length > 0))
      await judge.tryShortForm(sample.length > 0 ? sample : sound.slice(0, 1));
    await Promise.all([askOfTests(), reach && askOfCode(reach)]);
    if (!setup.isContained) await judge.checkWitnesses();
    const hasFailure = suiteChecks.some(({ check }) => verdictOf(check).status === 'failed');
    const cause = findsCause && hasFailure ? await findCause(plan, setup) : undefined;
    trials.isOvertaken ||= !(await candidate.isCurrent());
    return { ...proofNow(), cause };
  } finally {
    clearTimeout(timer);
  }
}

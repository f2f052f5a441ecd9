import type { Check } from '../checks/check';
import { mapConcurrently } from '../util/async';
import { type Alteration, type TrialJudge, titleOfTest } from './judge';
import { diffOf, type Part, placeOf } from './parts';
import { NOTHING_TO_ALTER, type ProofPlan } from './plan';
import { type HunkMark, type LineMark, NOT_REACHED, type Proof } from './proof';
import type { Statement } from './statements/changed-code';
import type { TrialFinding } from './trial';

const STATUS = { fails: 'tested', unloaded: 'breaks', passes: 'unnoticed' } as const;

/** Takes out, one at a time, the hunks that have no statement to put a mutant in. */
export class HunkProver {
  private readonly findings = new Map<Part, TrialFinding>();
  private readonly quotes = new Map<Part, string>();
  private reason = NOT_REACHED;

  constructor(
    private readonly plan: ProofPlan,
    private readonly judge: TrialJudge,
    private readonly onMark: () => void,
  ) {}

  giveUp(reason: string): void {
    this.reason = reason;
  }

  /** Gives the marks of all hunks. One that has statements follows from their marks. */
  marksWith(lines: Map<Statement, LineMark>): Pick<Proof, 'hunks' | 'leftOut'> {
    const { parts, byLines, whole } = this.plan;
    const [hunks, leftOut]: [HunkMark[], Proof['leftOut']] = [[], []];
    const takenOut = new Set(whole);
    for (const part of parts.all) {
      const marks = byLines.get(part)?.flatMap((statement) => lines.get(statement) ?? []) ?? [];
      const worst = [/unnoticed|not-run/, /unknown/, /tested/]
        .map((kind) => marks.find(({ status }) => kind.test(status)))
        .find(Boolean);
      const status =
        worst?.status === 'tested' || worst?.status === 'unknown' ? worst.status : 'unnoticed';
      if (takenOut.has(part)) hunks.push(this.markOf(part));
      else if (worst)
        hunks.push({
          ...placeOf(part),
          status,
          reason: worst.reason,
          test: worst.test,
          lines: marks.map(({ line }) => line),
        });
      else if (marks.length > 0)
        leftOut.push({ path: part.path, line: part.line, reason: NOTHING_TO_ALTER });
    }
    return { hunks, leftOut };
  }

  /** `changed` lists the groups of the tests that the change adds or alters. */
  async prove(changed: string[], hasPassed: (check: Check) => boolean): Promise<void> {
    const { plan, judge, findings } = this;
    const { suite } = judge;
    const ofTests = new Set(plan.ofTests);
    const allCode = plan.parts.all.filter((part) => !ofTests.has(part));
    const tryOut = async (part: Part): Promise<TrialFinding> => {
      const { obstacle } = suite.trials;
      if (obstacle) return { kind: 'unknown', reason: obstacle };
      const finding = await judge.judge(this.without([part]), judge.allGroups, changed);
      if (finding.kind === 'passes') return suite.builds(plan.parts.without([part]), hasPassed);
      return allCode.length > 1 ? this.stillWithout(allCode, finding) : finding;
    };
    await mapConcurrently(
      plan.whole,
      async (part) => {
        findings.set(part, await tryOut(part));
        if (!suite.trials.obstacle) this.onMark();
      },
      suite.trials.lanes,
    );
    const unnoticed = plan.whole.filter((part) => findings.get(part)?.kind === 'passes');
    if (unnoticed.length === 0) return;
    const withUnnoticed = async ([part, finding]: [Part, TrialFinding]): Promise<unknown> =>
      findings.set(part, await this.stillWithout([part, ...unnoticed], finding));
    await mapConcurrently([...findings], withUnnoticed, suite.trials.lanes);
  }

  private without(parts: Part[]): Alteration {
    const key = parts
      .map(({ path, id, line }) => `${path} ${line} ${id}`)
      .sort()
      .join('\n');
    return { key, content: () => this.plan.parts.without(parts) };
  }

  /** If the test passes again once more is taken out, it was only another hunk that needed this one. */
  private async stillWithout(parts: Part[], finding: TrialFinding): Promise<TrialFinding> {
    const { judge } = this;
    const [test] = finding.kind === 'fails' ? finding.tests : [];
    if (!test) return finding;
    const groups = judge.suite.groups.has(test.group) ? [test.group] : judge.allGroups;
    const again = await judge.judge(this.without(parts), groups);
    return again.kind === 'passes'
      ? { kind: 'unloaded' }
      : again.kind === 'unknown'
        ? again
        : finding;
  }

  private markOf(part: Part): HunkMark {
    const finding = this.findings.get(part) ?? { kind: 'unknown', reason: this.reason };
    const [test] = finding.kind === 'fails' ? finding.tests : [];
    const reason = 'reason' in finding ? finding.reason : test && this.judge.doubtAbout(test);
    if (finding.kind === 'unknown' || reason)
      return { ...placeOf(part), status: 'unknown', reason };
    const { hunk, file } = part;
    if (finding.kind === 'passes' && !this.quotes.has(part)) this.quotes.set(part, diffOf(part));
    return {
      ...placeOf(part),
      status: STATUS[finding.kind],
      test: test && titleOfTest(test),
      quote: this.quotes.get(part),
      addsNothing:
        (hunk
          ? hunk.newEnd === hunk.newStart
          : Boolean(file.twin) || file.change.next.kind === 'absent') || undefined,
    };
  }
}

import { posix } from 'node:path';
import type { FileReview } from '../changes/file-review';
import type { Content } from '../exec/place';
import { mapConcurrently } from '../util/async';
import { type Alteration, type TrialJudge, titleOfTest } from './judge';
import { stateWith } from './parts';
import { ProofPlan } from './plan';
import { type LineMark, NOT_REACHED } from './proof';
import { type Reach, runMarked } from './reach';
import type { ChangedCode, Statement } from './statements/changed-code';
import { asLines, type ChosenMutant, spliced } from './statements/mutants';
import { isOfWholeCheck } from './suite';
import type { TestRun, TrialFinding } from './trial';

const MOST_TELLING_FIRST = ['decision', 'former', 'value', 'deletion', 'edit'];
const NONE_BUILDS = 'No fault in it builds and loads.';

/** One statement on its way to a mark. */
interface Trying {
  statement: Statement;
  file: FileReview;
  code: ChangedCode;
  groups: string[];
  likely: string[];
  /** Holds what each mutant has shown so far, in their order. */
  findings: TrialFinding[];
  mark: LineMark;
  /** The mark `tested` rests on these. */
  witnesses: TestRun[];
}

/** Finds for each changed statement whether a test runs it, and whether one notices a mutant in it. */
export class LineProver {
  private readonly all: Trying[];
  /** The group that last noticed a mutant in a file is the likeliest to notice the next. */
  private readonly lastWitness = new Map<FileReview, string>();

  constructor(
    private readonly plan: ProofPlan,
    private readonly judge: TrialJudge,
    private readonly onMark: () => void,
  ) {
    this.all = [...plan.code].flatMap(([file, code]) =>
      ProofPlan.statementsIn(code).map((statement): Trying => {
        const { path, line, endLine } = statement;
        const mark: LineMark = {
          path,
          line,
          endLine,
          code: statement.code,
          status: 'unknown',
          reason: NOT_REACHED,
        };
        return { statement, file, code, groups: [], likely: [], findings: [], mark, witnesses: [] };
      }),
    );
  }

  /** A test may be found flaky after a mark has come to rest on it. */
  get marks(): Map<Statement, LineMark> {
    return new Map(
      this.all.map(({ statement, mark, witnesses }) => {
        const reason = witnesses.map((test) => this.judge.doubtAbout(test)).find(Boolean);
        return [
          statement,
          reason
            ? { ...mark, status: 'unknown', reason, test: undefined, mutant: undefined }
            : mark,
        ];
      }),
    );
  }

  giveUp(reason: string): void {
    for (const one of this.all) this.settle(one, { status: 'unknown', reason });
  }

  /** `changed` lists the groups of the tests that the change adds or alters. */
  async prove(reach: Reach, changed: string[]): Promise<void> {
    let open: Trying[] = [];
    for (const one of this.all) {
      const found = reach.of(one.statement);
      if (typeof found === 'string') this.settle(one, { status: 'unknown', reason: found });
      else if (found.groups.length === 0) this.settle(one, { status: 'not-run' });
      else if (one.statement.mutants.length === 0) this.settle(one, { status: 'run' });
      else
        open.push(
          Object.assign(one, { groups: found.groups, likely: likeliest(one, found, changed) }),
        );
    }
    this.onMark();
    const rank = ({ statement }: Trying): number =>
      Math.min(...statement.mutants.map(({ kind }) => MOST_TELLING_FIRST.indexOf(kind)));
    open.sort((a, b) => rank(a) - rank(b) || a.groups.length - b.groups.length);
    while (open.length > 0) {
      await mapConcurrently(open, (one) => this.advance(one), this.judge.suite.trials.lanes);
      open = await this.confirm(open.filter(({ mark }) => mark.status === 'unnoticed'));
    }
  }

  private settle(one: Trying, mark: Pick<LineMark, 'status' | 'reason' | 'test' | 'mutant'>): void {
    const { path, line, endLine, code } = one.mark;
    one.mark = { path, line, endLine, code, ...mark };
  }

  private alterationOf({ file, code, statement }: Trying, mutant: ChosenMutant): Alteration {
    return {
      key: [statement.path, mutant.start, mutant.end, mutant.text].join('\n'),
      content: () =>
        new Map(this.plan.parts.whole).set(
          file.path,
          stateWith(file, spliced(code.text, [mutant])),
        ),
    };
  }

  /** Tries the statement's mutants in turn, up to the first that goes unnoticed. */
  private async advance(one: Trying): Promise<void> {
    const { statement, findings, code } = one;
    for (const mutant of statement.mutants.slice(findings.length)) {
      const finding = await this.tryMutant(one, mutant, one.groups);
      const isTimeOut =
        finding.kind === 'unknown' && finding.isOfRun && !this.judge.suite.trials.obstacle;
      findings.push(
        isTimeOut
          ? { ...finding, reason: `Redline ran the tests ${mutant.says}. ${finding.reason}` }
          : finding,
      );
      if (finding.kind === 'passes' || this.judge.suite.trials.obstacle) break;
    }
    const shown = (index: number): LineMark['mutant'] => {
      const mutant = statement.mutants[index] as ChosenMutant;
      return { ...asLines(code.text, mutant), says: mutant.says };
    };
    const witnesses = findings.flatMap((finding) =>
      finding.kind === 'fails' ? (finding.tests[0] ?? []) : [],
    );
    const reasons = findings.flatMap((finding) => ('reason' in finding ? finding : []));
    const { obstacle } = this.judge.suite.trials;
    // A mutant that hangs says nothing either way. Any other doubt may hide one that goes unnoticed.
    const doubt =
      reasons.find(
        ({ isOfRun, reason }) => !isOfRun || reason === obstacle || witnesses.length === 0,
      )?.reason ?? (findings.length < statement.mutants.length ? obstacle : undefined);
    one.witnesses = [];
    if (findings.at(-1)?.kind === 'passes') {
      this.settle(one, { status: 'unnoticed', mutant: shown(findings.length - 1) });
    } else if (doubt) {
      this.settle(one, { status: 'unknown', reason: doubt });
    } else if (witnesses[0]) {
      one.witnesses = witnesses;
      const mutant = shown(findings.findIndex(({ kind }) => kind === 'fails'));
      this.settle(one, { status: 'tested', test: titleOfTest(witnesses[0]), mutant });
    } else {
      const isOnlyUsed = statement.mutants.every(
        ({ mayNotLoad, kind }) => mayNotLoad || kind === 'edit' || kind === 'former',
      );
      this.settle(one, isOnlyUsed ? { status: 'run' } : { status: 'unknown', reason: NONE_BUILDS });
    }
    if (!obstacle) this.onMark();
  }

  private async tryMutant(
    one: Trying,
    mutant: ChosenMutant,
    groups: string[],
  ): Promise<TrialFinding> {
    const { judge, lastWitness } = this;
    const { obstacle } = judge.suite.trials;
    const last = lastWitness.get(one.file);
    const likely =
      last &&
      groups.includes(last) &&
      (one.findings.length > 0 || one.likely.length === 0 || one.likely.includes(last))
        ? [last]
        : one.likely;
    const finding: TrialFinding = obstacle
      ? { kind: 'unknown', reason: obstacle }
      : await judge.judge(this.alterationOf(one, mutant), groups, likely);
    const [test] = finding.kind === 'fails' ? finding.tests : [];
    if (test) lastWitness.set(one.file, test.group);
    if (!test || test.runner || !isOfWholeCheck(test.group) || !one.statement.marker)
      return finding;
    // A check without a runner has no phases. If the mutant has run, it did build and load.
    const { statement, file, code } = one;
    const { trial, lines } = await runMarked(
      judge.suite,
      new Map([[file, code]]),
      { only: [test.group] },
      { statement, mutant },
    );
    const { doubt } = trial();
    return doubt
      ? { kind: 'unknown', reason: doubt }
      : lines.length > 0
        ? finding
        : { kind: 'unloaded' };
  }

  /**
   * Tests that share a process also share what one of them has cached, so a test may need a statement
   * that it never runs. The others therefore run once, with all unnoticed mutants in. Returns the
   * statements whose mutant was noticed after all.
   */
  private async confirm(unnoticed: Trying[]): Promise<Trying[]> {
    const { judge } = this;
    const { suite } = judge;
    const shared = [
      ...new Set(
        suite.tests.flatMap(({ group, runner }) =>
          runner?.isolatesGroups || !suite.groups.has(group) ? [] : group,
        ),
      ),
    ];
    const mutantOf = ({ statement, findings }: Trying): ChosenMutant =>
      statement.mutants[findings.length - 1] as ChosenMutant;
    const untried = (one: Trying): string[] =>
      judge.untried(this.alterationOf(one, mutantOf(one)), shared);
    const open = unnoticed.filter((one) => untried(one).length > 0);

    for (const batch of apart(open, mutantOf)) {
      const content: Content = new Map(this.plan.parts.whole);
      for (const [file, code] of this.plan.code) {
        const mutants = batch.filter((one) => one.file === file).map(mutantOf);
        if (mutants.length > 0)
          content.set(file.path, stateWith(file, spliced(code.text, mutants)));
      }
      const groups = [...new Set(batch.flatMap(untried))];
      const { lanes, ms } = suite.trials;
      const count = ms.longest > 3 * ms.shortest ? Math.min(lanes, groups.length) : 1;
      const shares = Array.from({ length: count }, (_, lane) =>
        groups.filter((_, index) => index % count === lane),
      );
      for (const passed of await Promise.all(
        shares.map(async (only) =>
          judge.passedIn(await suite.run(content, { only, isFinal: true }), only),
        ),
      ))
        for (const one of batch) judge.notePasses(this.alterationOf(one, mutantOf(one)), passed);
    }
    const noticed = await mapConcurrently(
      open.filter((one) => untried(one).length > 0),
      async (one) => {
        const finding = await this.tryMutant(one, mutantOf(one), untried(one));
        one.findings.splice(-1, 1, finding);
        return finding.kind === 'passes' ? [] : [one];
      },
      suite.trials.lanes,
    );
    return noticed.flat();
  }
}

/** New tests are the likeliest to notice a mutant, and next those that are named after its file. */
function likeliest(
  { file }: Trying,
  { groups, likely }: { groups: string[]; likely: string[] },
  changed: string[],
): string[] {
  const { name } = posix.parse(file.path);
  const guesses = [
    groups.filter((group) => changed.includes(group)),
    groups.filter((group) => group.includes(name)),
    likely.slice(0, 3),
  ];
  return guesses.find(({ length }) => length > 0) ?? [];
}

/** Sorts the statements into batches, in each of which no two mutants overlap. */
function apart(all: Trying[], mutantOf: (one: Trying) => ChosenMutant): Trying[][] {
  const batches: { members: Trying[]; ends: Map<FileReview, number> }[] = [];
  for (const one of all.toSorted((a, b) => mutantOf(a).start - mutantOf(b).start)) {
    const { start, end } = mutantOf(one);
    const free = batches.find(({ ends }) => (ends.get(one.file) ?? 0) <= start);
    const batch: (typeof batches)[number] = free ?? { members: [], ends: new Map() };
    if (!free) batches.push(batch);
    batch.members.push(one);
    batch.ends.set(one.file, end);
  }
  return batches.map(({ members }) => members);
}

import type { FileReview } from '../changes/file-review';
import { tryHunks } from './hunks';
import { type Part, type Parts, placeOf, quoteOf } from './parts';
import { type HunkMark, NOT_REACHED, type Proof, type TestMark } from './proof';
import { Suite } from './suite';
import { type TrialSetup, tryTestFile } from './tests';
import { CONTROL, type TrialFinding, UNNAMED } from './trial';

export type Marks = Pick<Proof, 'tests' | 'hunks'>;

const WITHOUT = { fails: 'fails', unloaded: 'does-not-load', passes: 'passes' } as const;
const STATUS = { fails: 'tested', unloaded: 'breaks', passes: 'unnoticed' } as const;
const WAITING: TrialFinding = { kind: 'unknown', reason: NOT_REACHED };

/** What the trials have shown so far, less whatever a flaky test accounts for. */
class Findings {
  readonly flaky = new Set<string>();
  readonly all = new Map<Part | FileReview, TrialFinding>();
  /** Says why no failure of the whole suite can be trusted. */
  doubt: string | undefined;

  constructor(private readonly parts: Parts) {}

  get marks(): Marks {
    const tests = this.parts.testFiles.map((file): TestMark => {
      const finding = this.trusted(file);
      if ('reason' in finding)
        return { path: file.path, without: 'unknown', reason: finding.reason };
      return { path: file.path, without: WITHOUT[finding.kind], test: witness(finding) };
    });
    const hunks = this.parts.withRole('code').map((part): HunkMark => {
      const finding = this.trusted(part, this.doubt);
      if ('reason' in finding)
        return { ...placeOf(part), status: 'unknown', reason: finding.reason };
      const quote = finding.kind === 'passes' ? quoteOf(part) : undefined;
      return { ...placeOf(part), status: STATUS[finding.kind], test: witness(finding), quote };
    });
    return { tests, hunks };
  }

  private trusted(target: Part | FileReview, doubt?: string): TrialFinding {
    const finding = this.all.get(target) ?? WAITING;
    if (doubt && (finding.kind === 'fails' || finding.kind === 'unloaded'))
      return { kind: 'unknown', reason: doubt };
    if (finding.kind !== 'fails') return finding;
    const tests = finding.tests.filter((test) => !this.flaky.has(test));
    if (tests.length > 0) return { kind: 'fails', tests };
    return {
      kind: 'unknown',
      reason: `Only a flaky test fails${finding.tests[0] ? `: ${finding.tests[0]}` : ''}.`,
    };
  }
}

function witness(finding: TrialFinding): string | undefined {
  return finding.kind === 'fails' ? finding.tests.find((test) => test !== UNNAMED) : undefined;
}

/** Asks of each test file whether it fails without the change, and of each hunk whether a test notices it. */
export async function gatherMarks(
  parts: Parts,
  setup: TrialSetup,
  onMarks: (marks: Marks) => void,
): Promise<Marks> {
  const findings = new Findings(parts);
  const note = (target: Part | FileReview, finding: TrialFinding): void => {
    findings.all.set(target, finding);
    onMarks(findings.marks);
  };
  const suite = new Suite(setup.suiteChecks, setup.trials);
  const { obstacle } = suite;
  const hunks = parts.withRole('code');
  if (obstacle)
    for (const part of hunks) findings.all.set(part, { kind: 'unknown', reason: obstacle });
  onMarks(findings.marks);

  await Promise.all([
    ...parts.testFiles.map(async (file) =>
      note(file, await tryTestFile(file, parts, setup, findings.flaky)),
    ),
    obstacle ?? tryHunks(parts, suite, findings.flaky, note),
  ]);

  // A test that has come to fail by itself would seem to notice every hunk.
  if (hunks.some((part) => /fails|unloaded/.test(findings.all.get(part)?.kind ?? ''))) {
    const again = await suite.run(parts.whole, CONTROL);
    if (again.kind === 'fails') for (const test of again.tests) findings.flaky.add(test);
    else if (again.kind !== 'passes')
      findings.doubt =
        `The whole change did not pass a second time. ${'reason' in again ? again.reason : ''}`.trim();
  }
  return findings.marks;
}

import type { FileReview } from '../../changes/file-review';
import { tryHunks } from './hunks';
import { type Part, type Parts, placeOf, quoteOf } from './parts';
import { type HunkMark, NOT_REACHED, type Proof, type TestMark } from './proof';
import { Suite } from './suite';
import { type Bench, tryTestFile } from './tests';
import { CONTROL, type Sign, UNNAMED } from './trial';

export type Marks = Pick<Proof, 'tests' | 'hunks'>;

const WITHOUT = { fails: 'fails', unloaded: 'does-not-load', passes: 'passes' } as const;
const STATUS = { fails: 'tested', unloaded: 'breaks', passes: 'unnoticed' } as const;
const WAITING: Sign = { kind: 'unknown', reason: NOT_REACHED };

/** What the trials have shown so far, less whatever a flaky test accounts for. */
class Signs {
  readonly flaky = new Set<string>();
  readonly all = new Map<Part | FileReview, Sign>();
  /** Why no failure of the whole suite can be trusted. */
  doubt: string | undefined;

  constructor(private readonly parts: Parts) {}

  get marks(): Marks {
    const tests = this.parts.testFiles.map((file): TestMark => {
      const sign = this.trusted(file);
      if ('reason' in sign) return { path: file.path, without: 'unknown', reason: sign.reason };
      return { path: file.path, without: WITHOUT[sign.kind], test: witness(sign) };
    });
    const hunks = this.parts.withRole('code').map((part): HunkMark => {
      const sign = this.trusted(part, this.doubt);
      if ('reason' in sign) return { ...placeOf(part), status: 'unknown', reason: sign.reason };
      const quote = sign.kind === 'passes' ? quoteOf(part) : undefined;
      return { ...placeOf(part), status: STATUS[sign.kind], test: witness(sign), quote };
    });
    return { tests, hunks };
  }

  private trusted(subject: Part | FileReview, doubt?: string): Sign {
    const sign = this.all.get(subject) ?? WAITING;
    if (doubt && (sign.kind === 'fails' || sign.kind === 'unloaded'))
      return { kind: 'unknown', reason: doubt };
    if (sign.kind !== 'fails') return sign;
    const tests = sign.tests.filter((test) => !this.flaky.has(test));
    if (tests.length > 0) return { kind: 'fails', tests };
    return {
      kind: 'unknown',
      reason: `Only a flaky test fails${sign.tests[0] ? `: ${sign.tests[0]}` : ''}.`,
    };
  }
}

function witness(sign: Sign): string | undefined {
  return sign.kind === 'fails' ? sign.tests.find((test) => test !== UNNAMED) : undefined;
}

/** Asks of each test file whether it fails without the change, and of each hunk whether a test notices it. */
export async function gatherMarks(
  parts: Parts,
  bench: Bench,
  onMarks: (marks: Marks) => void,
): Promise<Marks> {
  const signs = new Signs(parts);
  const note = (subject: Part | FileReview, sign: Sign): void => {
    signs.all.set(subject, sign);
    onMarks(signs.marks);
  };
  const suite = new Suite(bench.members, bench.lab);
  const { obstacle } = suite;
  const hunks = parts.withRole('code');
  if (obstacle)
    for (const part of hunks) signs.all.set(part, { kind: 'unknown', reason: obstacle });
  onMarks(signs.marks);

  await Promise.all([
    ...parts.testFiles.map(async (file) =>
      note(file, await tryTestFile(file, parts, bench, signs.flaky)),
    ),
    obstacle ?? tryHunks(parts, suite, signs.flaky, note),
  ]);

  // A test that has come to fail by itself would seem to notice every hunk.
  if (hunks.some((part) => /fails|unloaded/.test(signs.all.get(part)?.kind ?? ''))) {
    const again = await suite.run(parts.whole, CONTROL);
    if (again.kind === 'fails') for (const test of again.tests) signs.flaky.add(test);
    else if (again.kind !== 'passes')
      signs.doubt =
        `The whole change did not pass a second time. ${'reason' in again ? again.reason : ''}`.trim();
  }
  return signs.marks;
}

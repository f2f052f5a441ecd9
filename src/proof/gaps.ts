import { uniqueBy } from '../util/lists';
import type { HunkMark, LineMark, Proof, TestMark } from './proof';

export const FAIL_KINDS = ['not-run', 'unnoticed', 'unknown', 'old-tests', 'idle-tests'] as const;
export type FailKind = (typeof FAIL_KINDS)[number];

/** Some code that the tests do not run, or would not miss. */
export interface Gap {
  kind: 'not-run' | 'unnoticed';
  path: string;
  line: number;
  endLine: number;
  /** Says what the gap is, in one sentence without its full stop. */
  text: string;
  /** Quotes the code, or else the hunk as a diff. */
  code: string[];
  /** A gap of more weight is worse. */
  weight: number;
}

const isGap = ({ status }: LineMark): boolean => status === 'not-run' || status === 'unnoticed';

export const takenOut = ({ hunks }: Pick<Proof, 'hunks'>): HunkMark[] =>
  hunks.filter(({ lines }) => !lines);

/** Gives each line that has something to test the mark of an untested statement on it, if there is one. */
export function testableLines({ lines }: Pick<Proof, 'lines'>): LineMark[] {
  const testable = lines.filter(({ status }) => status !== 'run');
  const untested = testable.filter(({ status }) => status !== 'tested');
  return uniqueBy([...untested, ...testable], ({ path, line }) => `${path}:${line}`);
}

export function failsWithout({ without }: Pick<TestMark, 'without'>): boolean {
  return without === 'fails' || without === 'does-not-load';
}

/** Whether the change has code and new tests, and none of those fails without it. */
export function hasIdleTests({ tests }: Pick<Proof, 'tests'>): boolean {
  return (
    tests.some(({ each }) => each?.length !== 0) &&
    tests.every(({ without }) => without === 'passes')
  );
}

/** Lists the reason for each thing that the proof could not find out. */
export function unknownsIn(proof: Proof): string[] {
  const breaking = takenOut(proof).filter(
    ({ status, addsNothing }) => status === 'breaks' && !addsNothing,
  );
  return [
    ...[...proof.tests, ...proof.lines, ...takenOut(proof)].flatMap(({ reason }) => reason ?? []),
    ...breaking.map(() => 'The code does not build or load without it.'),
    ...(proof.oldTestsUnknown ? [proof.oldTestsUnknown] : []),
  ];
}

/** Lists the kinds of finding that the proof has, of those that can fail it. */
export function failKindsOf(proof: Proof): FailKind[] {
  const marks = [...proof.lines, ...takenOut(proof)];
  const has: Record<FailKind, boolean> = {
    'not-run': marks.some(({ status }) => status === 'not-run'),
    unnoticed: marks.some(({ status }) => status === 'unnoticed'),
    unknown: unknownsIn(proof).length > 0,
    'old-tests': proof.oldTests.some(({ waiver }) => !waiver),
    'idle-tests': hasIdleTests(proof),
  };
  return FAIL_KINDS.filter((kind) => has[kind]);
}

function gapOfLines(marks: LineMark[]): Gap {
  const { path, line, mutant } = marks[0] as LineMark;
  const unrun = marks.filter(({ status }) => status === 'not-run').length;
  const what = unrun === 1 ? 'this statement' : `these ${unrun} statements`;
  const text = !mutant
    ? `No test runs ${what}`
    : `Tests still pass ${mutant.says}${unrun > 0 ? `, and no test runs the next ${unrun === 1 ? 'statement' : `${unrun} statements`}` : ''}`;
  const code = uniqueBy(marks, (mark) => String(mark.line)).map((mark) => mark.code);
  const weight = unrun + (mutant ? (/\b(true|false)\b/i.test(mutant.says) ? 2 : 1.5) : 0);
  return {
    kind: mutant ? 'unnoticed' : 'not-run',
    path,
    line,
    endLine: marks.at(-1)?.endLine ?? line,
    text,
    code,
    weight,
  };
}

/** Whether a statement's gap only follows from that of the statement before it. */
function continues(previous: LineMark, mark: LineMark): boolean {
  const distance =
    previous.path === mark.path ? mark.line - previous.endLine : Number.POSITIVE_INFINITY;
  const isCondition =
    previous.status === 'unnoticed' && /^(\} *)?(else +|el)?if\b/.test(previous.code);
  if (mark.status === 'not-run')
    return distance < 6 && (isCondition || previous.status === 'not-run');
  const isTurnedOff = isCondition && /if \(?false\b/i.test(previous.mutant?.says ?? '');
  return mark.status === 'unnoticed' && distance < 2 && isTurnedOff;
}

/**
 * Lists the gaps, the worst first. Statements that follow each other and do not run are one gap,
 * with the condition that keeps them from running.
 */
export function gapsOf(proof: Pick<Proof, 'lines' | 'hunks'>): Gap[] {
  const runs: LineMark[][] = [];
  for (const [index, mark] of proof.lines.entries()) {
    const previous = proof.lines[index - 1];
    if (previous && continues(previous, mark)) runs.at(-1)?.push(mark);
    else if (isGap(mark)) runs.push([mark]);
  }
  const ofHunks = takenOut(proof)
    .filter(({ status }) => status === 'unnoticed')
    .map(({ path, line, quote = '', addsNothing }): Gap => {
      const text =
        addsNothing && quote.startsWith('-')
          ? 'Tests still pass with this put back'
          : 'Tests still pass without this change';
      return {
        kind: 'unnoticed',
        path,
        line,
        endLine: line,
        text,
        code: quote.split('\n'),
        weight: 1,
      };
    });
  return [...runs.map(gapOfLines), ...ofHunks].sort((a, b) => b.weight - a.weight);
}

/** Notes on each statement whether it was a gap in the earlier proof, and no longer is. */
export function withClosedGaps(proof: Proof, earlier: Proof | undefined): Proof {
  const keyOf = ({ path, line, code }: LineMark): string => `${path}\n${line}\n${code}`;
  const open = new Set(
    earlier?.lines
      .filter((mark) => isGap(mark) || (mark.wasGap && earlier.content === proof.content))
      .map(keyOf),
  );
  const isClosed = (mark: LineMark): boolean =>
    /^(tested|run)$/.test(mark.status) && open.has(keyOf(mark));
  return {
    ...proof,
    lines: proof.lines.map((mark) => (isClosed(mark) ? { ...mark, wasGap: true } : mark)),
  };
}

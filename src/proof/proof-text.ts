import { groupBy } from '../util/lists';
import { fenced, inLine, joinLines, oneLine, plural } from '../util/text';
import {
  failsWithout,
  type Gap,
  gapsOf,
  hasIdleTests,
  takenOut,
  testableLines,
  unknownsIn,
} from './gaps';
import {
  type Cause,
  type HunkMark,
  type LineMark,
  NOT_REACHED,
  type OldTest,
  type Proof,
  type TestMark,
} from './proof';

const TEST_WORDS: Record<TestMark['without'], string> = {
  fails: 'fails without the change',
  'does-not-load': 'does not load without the change',
  passes: 'passes without the change too',
  unknown: 'unknown',
};

const HUNK_WORDS: Record<HunkMark['status'], string> = {
  tested: 'tested',
  breaks: 'does not build or load without this',
  unnoticed: 'a fault here goes unnoticed',
  unknown: 'unknown',
};

const OLD_WORDS: Record<OldTest['status'], string> = {
  fails: 'fails as it was written',
  gone: 'is gone',
  skipped: 'is now skipped',
};

const SHOWN = { gapsOfFile: 3, codeLines: 4, names: 8 };
const MAX_ASKED_GAPS = 30;

function aboutNewTests({ tests, lines, hunks }: Proof): string | false {
  if (tests.some(({ without }) => without === 'fails')) return 'New tests fail on the old code';
  if (tests.some(failsWithout)) return 'New tests do not load on the old code';
  if (hasIdleTests({ tests })) return 'New tests pass on the old code too';
  const hasCode = lines.length + hunks.length > 0;
  return hasCode ? !tests.some(({ reason }) => reason) && 'No new test' : 'No code to prove';
}

/** Sums up a proof in one line. */
export function proofLine(proof: Proof): string {
  const share = (marks: (LineMark | HunkMark)[], noun: string): string | false =>
    marks.length > 0 &&
    `${marks.filter(({ status }) => status === 'tested').length} of ${plural(marks.length, noun)} tested`;
  const count = (number: number, noun: string, rest = ''): string | false =>
    number > 0 && plural(number, noun) + rest;
  const unknown = unknownsIn(proof).filter((reason) => reason !== NOT_REACHED).length;
  const closed = new Set(
    proof.lines.filter(({ wasGap }) => wasGap).map(({ path, line }) => placeText({ path, line })),
  ).size;
  const parts = [
    aboutNewTests(proof),
    count(proof.oldTests.length, 'old test', ' changed'),
    share(testableLines(proof), 'line'),
    share(
      takenOut(proof).filter(({ status, addsNothing }) => status !== 'breaks' || !addsNothing),
      'hunk',
    ),
    count(gapsOf(proof).length, 'gap'),
    count(closed, 'line', ' newly tested'),
    unknown > 0 && `${unknown} unknown`,
  ];
  return parts.filter(Boolean).join(' · ');
}

export function markText(mark: TestMark | HunkMark): string {
  const words = 'without' in mark ? TEST_WORDS[mark.without] : HUNK_WORDS[mark.status];
  if (mark.reason) return `${words}. ${mark.reason}`;
  return mark.test ? `${words} (${mark.test})` : words;
}

export function causeText({ hunks, reason }: Cause): string {
  const places = hunks.map(({ path, line }) => `${inLine(path)}:${line}`).join(', ');
  if (hunks.length === 0) return `No cause is named. ${reason}`;
  const what = hunks.length === 1 ? 'This hunk alone makes' : 'These hunks together make';
  return joinLines(`${what} the checks fail: ${places}`, reason);
}

export function placeText({
  path,
  line,
  endLine = line,
}: {
  path: string;
  line?: number;
  endLine?: number;
}): string {
  return line === undefined ? path : `${path}:${line}${endLine === line ? '' : `-${endLine}`}`;
}

export function oldTestsHeading({ oldTests }: Pick<Proof, 'oldTests'>): string {
  return `This changes what ${plural(oldTests.length, 'test')} expected`;
}

export function oldTestText({ name, status, message, waiver }: OldTest): string {
  const said = message ? `: ${oneLine(message, 160)}` : '';
  return `"${name}" ${OLD_WORDS[status]}${waiver ? ', which is meant' : said}`;
}

function fewOf(lines: string[], most: number, indent: string): string[] {
  const rest = lines.length - most;
  return (rest > 1 ? [...lines.slice(0, most), `… and ${rest} more`] : lines).map(
    (line) => indent + line,
  );
}

function newTestsLines({ tests }: Proof): string[] {
  return tests.flatMap((mark) => {
    const { path, each = [], without } = mark;
    const isByTest = each.length > 0 && (without === 'fails' || without === 'passes');
    const own = each.map((test) => `${path}: "${test.name}" ${TEST_WORDS[test.without]}`);
    return isByTest ? fewOf(own, SHOWN.names, '  ') : `  ${path}: ${markText(mark)}`;
  });
}

/** The worst few gaps of each file come first, with their code. */
function gapLines(gaps: Gap[]): string[] {
  const files = [...groupBy(gaps, ({ path }) => path).values()];
  const heading = (gap: Gap): string => `  ${placeText(gap)}: ${gap.text}`;
  return [
    ...files.flatMap((own) =>
      own
        .slice(0, SHOWN.gapsOfFile)
        .flatMap((gap) => [heading(gap), ...fewOf(gap.code, SHOWN.codeLines, '      ')]),
    ),
    ...files.flatMap((own) =>
      own
        .slice(SHOWN.gapsOfFile)
        .sort((a, b) => a.line - b.line)
        .map(heading),
    ),
  ];
}

/** Names the places that share a reason on one line. */
function byReason(marks: { path: string; line?: number; reason?: string }[]): string[] {
  return [...groupBy(marks, ({ reason = '' }) => reason)].map(([reason, own]) => {
    const places = [...new Set(own.map(({ path, line }) => placeText({ path, line })))];
    return `  ${fewOf(places, SHOWN.names, '').join(', ')}: ${reason}`;
  });
}

export function proofText(proof: Proof): string {
  const { oldTests, oldTestsUnknown, waivers, cause } = proof;
  const hunks = takenOut(proof);
  const breaking = hunks.filter(({ status, addsNothing }) => status === 'breaks' && !addsNothing);
  const unknown = [
    ...[...proof.lines, ...hunks].filter(({ reason }) => reason),
    ...breaking.map((hunk) => ({
      ...hunk,
      reason: 'The code does not build or load without it, which is no test.',
    })),
  ];
  const old = [...groupBy(oldTests, ({ path }) => path)].flatMap(([path, own]) =>
    fewOf(
      own.map((test) => `${path}: ${oldTestText(test)}`),
      SHOWN.names,
      '  ',
    ),
  );
  const sections: [string, string[]][] = [
    ['New tests', newTestsLines(proof)],
    [oldTestsHeading(proof), old],
    ['Gaps', gapLines(gapsOf(proof))],
    [
      'Unknown',
      [...byReason(unknown), ...(oldTestsUnknown ? [`  The old tests: ${oldTestsUnknown}`] : [])],
    ],
    [
      'Waivers that this change adds',
      waivers.map((waiver) => `  ${placeText(waiver)}: ${waiver.text}`),
    ],
    ['Left out', byReason(proof.leftOut)],
  ];
  const lines = sections.flatMap(([title, own]) => (own.length > 0 ? [`${title}:`, ...own] : []));
  return joinLines(lines.map(inLine).join('\n'), cause && causeText(cause), proofLine(proof));
}

/** Describes a gap to an agent. */
export function gapText(gap: Gap): string {
  return `${placeText(gap)}: ${gap.text}.\n${fenced(gap.code.slice(0, 20).join('\n'))}`;
}

/** Writes the message that sends the gaps to the agent, if a test could close any. The user sees `text`. */
export function messageForTests(
  proof: Proof,
  gaps = gapsOf(proof),
): { text: string; expanded: string; isForGaps: true } | undefined {
  const isIdle = hasIdleTests(proof);
  if (gaps.length === 0 && !isIdle) return undefined;
  const rest = gaps.slice(MAX_ASKED_GAPS).map(placeText);
  const expanded = joinLines(
    gaps.length > 0 &&
      'Redline ran the tests with small faults in the changed code, and found these gaps. Add tests that run this code and fail with such a fault. Leave the code and the old tests as they are. If a fault changes nothing that a test could see, say so. If a right test fails on the code as it is, stop and say so.',
    ...gaps.slice(0, MAX_ASKED_GAPS).map(gapText),
    rest.length > 0 && `Also: ${rest.join(', ')}`,
    isIdle && 'The new tests all pass on the old code too. Add one that fails without the change.',
  );
  const text =
    gaps.length === 1 && gaps[0]
      ? `Add a test for ${placeText(gaps[0])}.`
      : gaps.length > 0
        ? `Add tests for ${plural(gaps.length, 'gap')} in the proof.`
        : 'Add a test that fails without the change.';
  return { text, expanded, isForGaps: true };
}

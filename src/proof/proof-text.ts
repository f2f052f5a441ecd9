import { fenced, inLine, joinLines, plural } from '../util/text';
import { type Cause, type HunkMark, NOT_REACHED, type Proof, type TestMark } from './proof';

const TEST_WORDS: Record<TestMark['without'], string> = {
  fails: 'fails without the change',
  'does-not-load': 'does not load without the change',
  passes: 'passes without the change too',
  unknown: 'unknown',
};

const HUNK_WORDS: Record<HunkMark['status'], string> = {
  tested: 'tested',
  breaks: 'does not build or load without this',
  unnoticed: 'no test notices this',
  unknown: 'unknown',
};

const MAX_ASKED_HUNKS = 30;

/** Sums up a proof in one line. */
export function proofLine({ tests, hunks }: Pick<Proof, 'tests' | 'hunks'>): string {
  const files = (without: TestMark['without'], one: string, many: string): string | false => {
    const { length } = tests.filter((mark) => mark.without === without);
    return length > 0 && `${plural(length, 'test file')} ${length === 1 ? one : many}`;
  };
  const count = (status: HunkMark['status']): number =>
    hunks.filter((mark) => mark.status === status).length;
  const unknown = [...tests, ...hunks].filter(({ reason }) => reason && reason !== NOT_REACHED);
  const parts = [
    tests.length === 0 && 'No test is added or changed',
    files('fails', 'fails without the change', 'fail without the change'),
    files('does-not-load', 'does not load without it', 'do not load without it'),
    files('passes', 'passes either way', 'pass either way'),
    hunks.length > 0 && `${count('tested')} of ${plural(hunks.length, 'hunk')} tested`,
    count('breaks') > 0 && `${count('breaks')} needed to build or load`,
    count('unnoticed') > 0 && `${count('unnoticed')} unnoticed`,
    unknown.length > 0 && `${unknown.length} unknown`,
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

export function proofText(proof: Proof): string {
  const marks = [
    ...proof.tests.map((mark) => `  ${mark.path}: ${markText(mark)}`),
    ...proof.hunks.map((mark) => `  ${mark.path}:${mark.line}: ${markText(mark)}`),
    ...proof.leftOut.map(({ path, reason }) => `  ${path}: not run. ${reason}`),
  ];
  return joinLines(...marks.map(inLine), proof.cause && causeText(proof.cause), proofLine(proof));
}

/** Writes the request that sends the unnoticed hunks back to the agent. */
export function requestForTests({ hunks }: Proof): string {
  const unnoticed = hunks.filter(({ status }) => status === 'unnoticed');
  const rest = unnoticed.slice(MAX_ASKED_HUNKS).map(({ path, line }) => `${path}:${line}`);
  return joinLines(
    'Redline took out each of these hunks in turn, and all tests still passed. Add tests that fail without them, and leave the hunks as they are. If one changes nothing that a test could see, say so.',
    ...unnoticed
      .slice(0, MAX_ASKED_HUNKS)
      .map(({ path, line, quote = '' }) => `${path}:${line}\n${fenced(quote, 'diff')}`),
    rest.length > 0 && `Also: ${rest.join(', ')}`,
  );
}

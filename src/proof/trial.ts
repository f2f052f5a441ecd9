import type { Check, FailingTest } from '../checks/check';
import type { RunOutcome } from '../checks/outcome';
import type { Content } from '../exec/place';
import { oneLine } from '../util/text';
import { isTestFile } from '../workspace/file-kinds';

/** One run of a command on some subset of a change. */
export interface Trial extends RunOutcome {
  output: string;
}

/**
 * This `repeat` marks the last run of the whole change, which happens even once the time is spent,
 * since the marks rest on it.
 */
export const CONTROL = 2;

/** Where trials run. A trial with the same content, command and `repeat` is run only once. */
export interface TrialRunner {
  /** The commands run in turn, until one fails. */
  run(content: Content, commands: Check[], repeat: number): Promise<Trial>;
}

/** What a trial shows. `other` is a failure that is no test's, such as a linter's. */
export type TrialFinding =
  | { kind: 'passes' | 'unloaded' }
  | { kind: 'fails'; tests: string[] }
  | { kind: 'other' | 'unknown'; reason: string };

/** Stands for the test where the runner names none. */
export const UNNAMED = '';

const CANNOT_LOAD =
  /\b(SyntaxError|IndentationError|ImportError|ModuleNotFoundError|ERR_MODULE_NOT_FOUND|TransformError)\b|Cannot find (module|package)|error TS\d+|could not compile|\[(build|setup) failed\]|:\d+: (fatal )?error: |undefined reference to|COMPILATION ERROR|error CS\d+/;
// In a test, a SyntaxError may as well be the code's own answer to bad input.
const LOADS_LATE =
  /^(ImportError|ModuleNotFoundError|IndentationError)\b|Cannot find (module|package)|SyntaxError: invalid syntax|Unexpected (token|identifier|end of input)(?!.*JSON)/;
const ASSERTION = /AssertionError|ERR_ASSERTION|^not ok /m;
// Matches what Node and Mocha print when a file throws before any test has begun.
const CRASH = /^Node\.js v\d+|Exception during run|^[ \t]+at (Module\.|ModuleJob\.run)/m;
const TIMED_OUT =
  /\btest timed out (after|in) \d|Timeout of \d+ms exceeded|Exceeded timeout of \d|Failed: Timeout \(?>|timed out after \d+ms/i;

function nameOf({ path, name }: FailingTest): string {
  return path && isTestFile(path) && !name.includes(path) ? `${path}: ${name}` : name;
}

/** A test may load the code only once it has begun. */
function isLoadFailure({ isUnloaded, message }: FailingTest): boolean {
  return isUnloaded ?? (!ASSERTION.test(message) && LOADS_LATE.test(message.split('\n')[0] ?? ''));
}

function findingOfFailures(failures: FailingTest[]): TrialFinding {
  const ofTests = failures.filter((test) => !isLoadFailure(test));
  const inTime = ofTests.filter(({ message }) => !TIMED_OUT.test(message));
  if (inTime.length > 0) return { kind: 'fails', tests: inTime.map(nameOf) };
  if (ofTests.length < failures.length) return { kind: 'unloaded' };
  return { kind: 'unknown', reason: 'A test ran out of time.' };
}

/** `isRead` says that the command's output, when it passes, is that of a runner which Redline reads. */
export function findingOf(trial: Trial, isRead: boolean): TrialFinding {
  const { outcome, doubts, failures, counts, output, tail = '' } = trial;
  // Without the code that they need, tests may not even be found.
  if (outcome === 'empty' && CANNOT_LOAD.test(output)) return { kind: 'unloaded' };
  if (doubts[0]) return { kind: 'unknown', reason: doubts[0] };
  if (outcome === 'passed') return { kind: 'passes' };
  if (failures.length > 0) return findingOfFailures(failures);
  if (counts?.failed || ASSERTION.test(output)) return { kind: 'fails', tests: [UNNAMED] };
  if (CANNOT_LOAD.test(output)) return { kind: 'unloaded' };
  if (!isRead) return { kind: 'fails', tests: [UNNAMED] };
  if (!counts?.passed && CRASH.test(output)) return { kind: 'unloaded' };
  return { kind: 'other', reason: `It failed, and no test did: ${oneLine(tail.slice(-200), 200)}` };
}

export function testsOf(finding: TrialFinding | undefined): string[] {
  return finding?.kind === 'fails' ? finding.tests : [];
}

export const DID_NOT_REPEAT = 'A second run gave another result, so a test may be flaky.';

/**
 * Returns what two runs of the same trial agree on. Tests that failed in only one run are added to
 * `flaky`.
 */
export function agreed(
  first: TrialFinding,
  second: TrialFinding,
  flaky: Set<string>,
): TrialFinding {
  if (second.kind === 'unknown') return second;
  const [a, b] = [testsOf(first), testsOf(second)];
  const both = a.filter((test) => b.includes(test));
  for (const test of [...a, ...b]) if (!both.includes(test)) flaky.add(test);
  if (first.kind === 'fails' && both.length > 0) return { kind: 'fails', tests: both };
  const isSame = first.kind === second.kind && first.kind !== 'fails';
  return isSame ? first : { kind: 'unknown', reason: DID_NOT_REPEAT };
}

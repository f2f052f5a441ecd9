import type { FailingTest } from '../checks/check';
import { hasFailed, relativeIn, type SourceLocator } from '../checks/failures';
import type { CheckRun } from '../checks/run-check';
import type { Runner, TestResult } from '../checks/runners/runner';
import { oneLine } from '../util/text';

/** Stands in a group's name for the project's folder, which differs from place to place. */
export const ROOT = '\0';

// Only its message tells a test that was starved from one that found a fault.
const STARVED = /\bENO(SPC|MEM)\b|No space left on device|MemoryError|out of memory/i;

/** How one test ended, in one run. */
export interface TestRun extends Pick<TestResult, 'name' | 'status' | 'isBare' | 'isCutShort'> {
  /** A runner can be told to leave out a group of tests, which is mostly a file. Some tests are in none. */
  group: string;
  path: string | undefined;
  message: string | undefined;
  runner: Runner | undefined;
}

/** One run of a command on altered content. */
export interface Trial {
  tests: TestRun[];
  failures: FailingTest[];
  /** Says how far the command got: it `failed` of itself, or what it needed was `unbuilt`. */
  ending: 'passed' | 'failed' | 'unbuilt' | 'cut';
  /** Says why the run shows nothing. */
  doubt?: string;
}

/** What a trial shows. What is `unloaded` did not build, or failed before its tests began. */
export type TrialFinding =
  | { kind: 'passes' | 'unloaded' }
  | { kind: 'fails'; tests: TestRun[] }
  | { kind: 'unknown'; reason: string; isOfRun?: boolean };

export const inDoubt = (doubt: string): Trial => ({
  tests: [],
  failures: [],
  ending: 'cut',
  doubt,
});

/** Cargo names a doctest by its line, which any change above it moves. */
export function idOf({ group, name }: TestRun): string {
  return `${group}\n${name.replace(/ \(line \d+\)/, '')}`;
}

export function trialOf({ measured, reports, dir }: CheckRun, origin: SourceLocator): Trial {
  const { outcome, doubts, failures, exitCode, tail = '' } = measured;
  const paths = new Map<string, string | undefined>();
  const pathOf = (file: string): string | undefined => {
    if (!paths.has(file)) paths.set(file, origin.find(relativeIn(file, origin)));
    return paths.get(file);
  };
  const tests = reports.flatMap(({ tests: own, runner }) =>
    own.map((test): TestRun => {
      const { name, status, isBare, file } = test;
      const group = test.group ?? file ?? '';
      const message = hasFailed(test)
        ? oneLine(relativeIn(test.message?.slice(0, 2000) ?? '', origin), 300)
        : undefined;
      return {
        name: name.includes(dir) ? relativeIn(name, origin) : name,
        status,
        isBare,
        isCutShort: test.isCutShort || (message !== undefined && STARVED.test(message)),
        group: group.startsWith(dir) ? ROOT + group.slice(dir.length) : group,
        path: file ? pathOf(file) : undefined,
        message,
        runner,
      };
    }),
  );
  // A shell gives 128 and the signal's number for a program that was killed.
  const isKilled = exitCode === null || (exitCode > 128 && exitCode < 160) || STARVED.test(tail);
  const isCut =
    isKilled || reports.some((report) => report.ending === 'cut' && report.tests.length > 0);
  // That no test ran is for the caller to judge, who knows which should have.
  const doubt = doubts[outcome === 'empty' ? 1 : 0];
  return {
    tests,
    failures,
    doubt,
    ending: isCut ? 'cut' : exitCode === 0 && outcome !== 'failed' ? 'passed' : 'failed',
  };
}

/** Counts the tests of each group that have passed. */
export function passesByGroup(tests: TestRun[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { group, status } of tests)
    if (status === 'passed') counts.set(group, (counts.get(group) ?? 0) + 1);
  return counts;
}

/**
 * Judges a trial by its phase and its tests, and never by its exit status alone, which a linter or
 * a limit on coverage may set. `expected` says how many tests of each group pass on the change itself.
 */
export function findingOf(
  { tests, ending, doubt }: Trial,
  expected: Map<string, number>,
): TrialFinding {
  if (doubt) return { kind: 'unknown', reason: doubt, isOfRun: true };
  const failing = tests.filter(hasFailed);
  const sound = failing.filter(({ status, isCutShort }) => status === 'failed' && !isCutShort);
  if (sound.length > 0) return { kind: 'fails', tests: sound };
  if (failing.some(({ isCutShort }) => isCutShort))
    return {
      kind: 'unknown',
      reason: 'A test ran out of time, memory or disk space.',
      isOfRun: true,
    };
  if (failing.length > 0 || ending === 'unbuilt') return { kind: 'unloaded' };
  if (ending === 'cut')
    return { kind: 'unknown', reason: 'The run ended before its tests did.', isOfRun: true };
  const passes = passesByGroup(tests);
  const begun = new Set(tests.map(({ group }) => group));
  const short = [...expected]
    .filter(([group, count]) => (passes.get(group) ?? 0) < count)
    .map(([group]) => group);
  if (short.length === 0 || (ending === 'passed' && short.every((group) => begun.has(group))))
    return { kind: 'passes' };
  return ending === 'failed' && short.some((group) => !begun.has(group))
    ? { kind: 'unloaded' }
    : { kind: 'unknown', reason: 'Some of the tests did not run.' };
}

import type { Exit } from '../exec/process/job';
import { plainOutput } from '../exec/process/output';
import { clipMiddle } from '../util/text';
import type { CheckResult } from './check';
import { failuresAmong, hasFailed, relativeIn, type SourceLocator } from './failures';
import type { RunnerReport } from './reports/report';
import type { Runner, TestResult } from './runners/runner';

export type RunOutcome = Pick<CheckResult, 'outcome' | 'doubts' | 'counts' | 'failures' | 'tail'>;

const MAX_TAIL_CHARS = 3000;
const NO_TEST_RAN = 'No test ran.';
const CUT_REPORT = 'Its runner did not report to the end, so some tests may not have run.';
const CUT_SHORT = {
  timeout: 'It did not end within its time limit.',
  stopped: 'It was stopped.',
  flooded: 'It was ended for printing too much.',
};

export function unfinished(doubt: string): RunOutcome {
  return { outcome: 'unfinished', doubts: [doubt], failures: [] };
}

/** Node counts any file that does not throw as a passing test, even one with nothing left in it. */
function assertsNothing({ isBare, file }: TestResult, origin: SourceLocator): boolean {
  const path = isBare && file && origin.find(relativeIn(file, origin));
  if (!path) return false;
  const code = origin
    .textOf(path)
    ?.replace(/\/\*[\s\S]*?\*\/|^[ \t]*(\/\/|import |const .*= require\().*/gm, '');
  return code !== undefined && !/assert|throw|expect|should|exit|equal|require\(['"]\./i.test(code);
}

/** What one run gave. `expected` lists the runners that its command is known to start. */
export interface Observed extends Exit {
  reports: RunnerReport[];
  output: string;
  expected: Runner[];
}

/**
 * A command with a runner passes only if it exits with 0, a test ran, and none failed. Any other
 * command is judged by its exit status.
 */
export function outcomeOf(observed: Observed, origin: SourceLocator): RunOutcome {
  const { cause, exitCode, reports, output, expected } = observed;
  const tests = reports.flatMap((report) => report.tests);
  const counts = {
    passed: tests.filter((test) => test.status === 'passed' && !assertsNothing(test, origin))
      .length,
    failed: tests.filter(hasFailed).length,
    skipped: tests.filter(({ status }) => status === 'skipped').length,
  };
  const failures = failuresAmong(tests, origin);
  const known = { counts: reports.length > 0 ? counts : undefined, failures, doubts: [] };
  const failed = (): RunOutcome => {
    const tail = failures.length > 0 ? '' : clipMiddle(plainOutput(output).trim(), MAX_TAIL_CHARS);
    return { ...known, outcome: 'failed', tail: tail || undefined };
  };
  const empty = (doubt: string): RunOutcome => ({ ...known, outcome: 'empty', doubts: [doubt] });

  if (counts.failed > 0) return failed();
  if (cause !== 'exited') return unfinished(CUT_SHORT[cause]);
  // Several runners end with a failure when they find no tests.
  if (reports.length > 0 && tests.length === 0 && reports.every(({ ending }) => ending === 'whole'))
    return empty(NO_TEST_RAN);
  if (exitCode !== 0 || reports.some((report) => report.hasFailed)) return failed();
  if (reports.some(({ ending }) => ending === 'cut')) return empty(CUT_REPORT);
  if (reports.length === 0 && expected[0])
    return empty(`${expected[0].name} reported no test, so none is known to have run.`);
  if (reports.length > 0 && counts.passed === 0)
    return empty(counts.skipped > 0 ? 'Every test was skipped.' : NO_TEST_RAN);
  return { ...known, outcome: 'passed' };
}

/** Returns the texts that say why a run failed: one for each failing test, or the end of its output. */
export function complaintsOf({ failures, tail = '' }: RunOutcome): string[] {
  const messages = failures.flatMap(({ message }) => message || []);
  return messages.length > 0 ? messages : [tail];
}

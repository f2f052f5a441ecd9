import type { Runner, TestResult } from '../runners/runner';

/** What one start of a runner says. */
export interface RunnerReport {
  tests: TestResult[];
  /** A JUnit file that is found among the project's has no known runner. */
  runner?: Runner;
  /** `whole` and `cut` are known only where the report marks its own end. */
  ending?: 'whole' | 'cut';
  /** The runner itself ended with a failure, whatever the command made of that. */
  hasFailed?: boolean;
}

/** A runner's reports are the files that start with this name and a dot. */
export function fileNameOf({ name }: Runner): string {
  return name.replace(/\W/g, '').toLowerCase();
}

import type { Proof } from '../proof/proof';

/**
 * Builds the published report. Its format is separate from the log's, so that either can change
 * alone.
 */
export function publicProof({ checks, tests, hunks, leftOut, cause, runs, runMs }: Proof): object {
  return {
    version: 1,
    checks,
    tests,
    hunks: hunks.map(({ path, line, status, reason, test }) => ({
      path,
      line,
      status,
      reason,
      test,
    })),
    leftOut,
    cause: cause && { ...cause, hunks: cause.hunks.map(({ path, line }) => ({ path, line })) },
    runs,
    runMs,
  };
}

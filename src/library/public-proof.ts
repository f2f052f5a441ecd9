import type { Proof } from '../proof/proof';

/**
 * Builds the published report. Its format is separate from the log's, so that either can change
 * alone.
 */
export function publicProof(proof: Proof): object {
  const {
    checks,
    tests,
    oldTests,
    oldTestsUnknown,
    lines,
    hunks,
    waivers,
    leftOut,
    cause,
    runs,
    runMs,
  } = proof;
  return {
    version: 1,
    checks,
    tests,
    oldTests,
    oldTestsUnknown,
    lines: lines.map(({ path, line, status, reason, test, mutant, wasGap }) => ({
      path,
      line,
      status,
      reason,
      test,
      fault: mutant && { line: mutant.line, endLine: mutant.endLine, text: mutant.text },
      wasGap,
    })),
    hunks: hunks.map(({ path, line, status, reason, test }) => ({
      path,
      line,
      status,
      reason,
      test,
    })),
    waivers,
    leftOut,
    cause: cause && { ...cause, hunks: cause.hunks.map(({ path, line }) => ({ path, line })) },
    runs,
    runMs,
  };
}

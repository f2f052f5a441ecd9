import * as z from 'zod';

export const DEFAULT_PROOF_MINUTES = 10;

/** A mark that a running proof has not reached yet is `unknown`, with this reason. */
export const NOT_REACHED = 'It has not run yet.';

/** How an added or changed test file does without the rest of the change. */
export const TestMark = z.lazy(() =>
  z.object({
    path: z.string(),
    without: z.enum(['fails', 'does-not-load', 'passes', 'unknown']),
    reason: z.string().optional(),
    /** Names one of the tests that fail. */
    test: z.string().optional(),
  }),
);
export type TestMark = z.infer<typeof TestMark>;

export const HunkPlace = z.object({
  path: z.string(),
  /** This is the hunk's first line in the new text. */
  line: z.number(),
  /** The id finds the hunk in a review. */
  id: z.string(),
});
export type HunkPlace = z.infer<typeof HunkPlace>;

/** What the tests make of the change with one hunk taken out. */
export const HunkMark = z.lazy(() =>
  HunkPlace.extend({
    status: z.enum(['tested', 'unnoticed', 'breaks', 'unknown']),
    reason: z.string().optional(),
    test: z.string().optional(),
    /** Quotes the start of an unnoticed hunk, as a diff. */
    quote: z.string().optional(),
  }),
);
export type HunkMark = z.infer<typeof HunkMark>;

/**
 * The hunks that make a check fail, of which none can be left out, or the reason that no hunk is
 * named.
 */
export const Cause = z.lazy(() =>
  z.object({ hunks: z.array(HunkPlace), reason: z.string().optional() }),
);
export type Cause = z.infer<typeof Cause>;

export const Proof = z.lazy(() =>
  z.object({
    of: z.enum(['draft', 'files']),
    /** The files were compared with this base. */
    base: z.string().optional(),
    /** This is the hash of the content that the proof is about. */
    content: z.string(),
    checks: z.array(
      z.object({
        command: z.string(),
        status: z.enum(['passed', 'failed', 'unverified', 'stale']),
        reason: z.string().optional(),
      }),
    ),
    tests: z.array(TestMark),
    hunks: z.array(HunkMark),
    /** Lists the changes that have no mark, each with the reason. */
    leftOut: z.array(z.object({ path: z.string(), reason: z.string() })),
    cause: Cause.optional(),
    /**
     * `runs` counts the runs beyond the checks, and `runMs` is the time that their commands took.
     */
    runs: z.number(),
    runMs: z.number(),
  }),
);
export type Proof = z.infer<typeof Proof>;

export function checksPass({ checks }: Proof): boolean {
  return checks.every(({ status }) => status === 'passed');
}

/** Whether the proof has the gaps that `--strict` refuses. */
export function hasGaps({ tests, hunks }: Proof): boolean {
  return (
    tests.some(({ without }) => without === 'passes') ||
    hunks.some(({ status }) => status === 'unnoticed')
  );
}

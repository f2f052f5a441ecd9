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
    /** One of the tests that fail. */
    test: z.string().optional(),
  }),
);
export type TestMark = z.infer<typeof TestMark>;

export const HunkPlace = z.object({
  path: z.string(),
  /** Its first line in the new text. */
  line: z.number(),
  /** Finds the hunk in a review. */
  id: z.string(),
});
export type HunkPlace = z.infer<typeof HunkPlace>;

/** What the tests make of the change with one hunk taken out. */
export const HunkMark = z.lazy(() =>
  HunkPlace.extend({
    status: z.enum(['tested', 'unnoticed', 'breaks', 'unknown']),
    reason: z.string().optional(),
    test: z.string().optional(),
    /** The start of an unnoticed hunk, as a diff. */
    quote: z.string().optional(),
  }),
);
export type HunkMark = z.infer<typeof HunkMark>;

/** The hunks that make a failing check fail, of which none can be left out. Or why none is named. */
export const Cause = z.lazy(() =>
  z.object({ hunks: z.array(HunkPlace), reason: z.string().optional() }),
);
export type Cause = z.infer<typeof Cause>;

export const Proof = z.lazy(() =>
  z.object({
    of: z.enum(['draft', 'files']),
    /** What the files were compared with. */
    base: z.string().optional(),
    /** The hash of the content that it is about. */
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
    /** Changes that have no mark, and why. */
    leftOut: z.array(z.object({ path: z.string(), reason: z.string() })),
    cause: Cause.optional(),
    /** Those beyond the checks, and the time that their commands took. */
    runs: z.number(),
    runMs: z.number(),
  }),
);
export type Proof = z.infer<typeof Proof>;

export function checksPass({ checks }: Proof): boolean {
  return checks.every(({ status }) => status === 'passed');
}

/** What `--strict` refuses. */
export function hasGaps({ tests, hunks }: Proof): boolean {
  return (
    tests.some(({ without }) => without === 'passes') ||
    hunks.some(({ status }) => status === 'unnoticed')
  );
}

import * as z from 'zod';

export const DEFAULT_PROOF_MINUTES = 10;

/** A mark that a running proof has not reached yet is `unknown`, with this reason. */
export const NOT_REACHED = 'It has not run yet.';

const Without = z.enum(['fails', 'does-not-load', 'passes', 'unknown']);

/** How an added or changed test file does without the rest of the change. */
export const TestMark = z.lazy(() =>
  z.object({
    path: z.string(),
    without: Without,
    reason: z.string().optional(),
    /** Names one of the tests that fail. */
    test: z.string().optional(),
    /** Lists the tests that are new, and the older ones that fail. */
    each: z.array(z.object({ name: z.string(), without: Without })).optional(),
  }),
);
export type TestMark = z.infer<typeof TestMark>;

/** A test that passed before the change, and no longer does as it was written. */
export const OldTest = z.lazy(() =>
  z.object({
    path: z.string(),
    name: z.string(),
    status: z.enum(['fails', 'gone', 'skipped']),
    /** This is what the old test says of the new code. */
    message: z.string().optional(),
    /** This comment says that the change to the test is meant. */
    waiver: z.string().optional(),
  }),
);
export type OldTest = z.infer<typeof OldTest>;

/** What the tests make of one statement. Its lines are those of the text that was proved. */
export const LineMark = z.lazy(() =>
  z.object({
    path: z.string(),
    line: z.number(),
    endLine: z.number(),
    status: z.enum(['tested', 'unnoticed', 'not-run', 'run', 'unknown']),
    code: z.string(),
    reason: z.string().optional(),
    test: z.string().optional(),
    /** `text` takes the place of these lines. `says` ends the sentence "Tests still pass …". */
    mutant: z
      .object({ line: z.number(), endLine: z.number(), text: z.string(), says: z.string() })
      .optional(),
    /** The statement was a gap in the proof before this one. */
    wasGap: z.boolean().optional(),
  }),
);
export type LineMark = z.infer<typeof LineMark>;

export const HunkPlace = z.object({
  path: z.string(),
  /** This is the hunk's first line in the new text. */
  line: z.number(),
  /** The id finds the hunk in a review. */
  id: z.string(),
});
export type HunkPlace = z.infer<typeof HunkPlace>;

/** What the tests make of one hunk. */
export const HunkMark = z.lazy(() =>
  HunkPlace.extend({
    status: z.enum(['tested', 'unnoticed', 'breaks', 'unknown']),
    reason: z.string().optional(),
    test: z.string().optional(),
    /** Quotes the start of a hunk that was taken out, as a diff. */
    quote: z.string().optional(),
    /** The status follows from the marks of these lines. Any other hunk was taken out whole. */
    lines: z.array(z.number()).optional(),
    /** The hunk only deletes or moves. */
    addsNothing: z.boolean().optional(),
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
    /** The files were compared with how they stood at this `seq` of a chat. */
    since: z.number().optional(),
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
    oldTests: z.array(OldTest).default([]),
    /** Says why it is not known what became of the old tests. */
    oldTestsUnknown: z.string().optional(),
    lines: z.array(LineMark).default([]),
    hunks: z.array(HunkMark),
    /** Lists the waivers that the change itself adds. */
    waivers: z
      .array(z.object({ path: z.string(), line: z.number(), text: z.string() }))
      .default([]),
    /** Lists the changes that have no mark, each with the reason. */
    leftOut: z.array(
      z.object({ path: z.string(), line: z.number().optional(), reason: z.string() }),
    ),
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

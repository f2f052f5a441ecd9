import * as z from 'zod';
import { Decision } from './diff-view';

/** One decision of the user's. It names a place and holds no content, so it can be logged. */
export const Tick = z.lazy(() =>
  z.object({
    path: z.string(),
    decision: Decision,
    /**
     * `base` is the hash of the file that the change was made to, and `proposed` is the hash of the
     * proposal.
     */
    base: z.string(),
    proposed: z.string(),
    /** The decision covers these lines of the base or, without them, the whole file. */
    lines: z.tuple([z.int(), z.int()]).optional(),
  }),
);
export type Tick = z.infer<typeof Tick>;

import * as z from 'zod';

export const Decision = z.enum(['pending', 'accepted', 'rejected']);
export type Decision = z.infer<typeof Decision>;

const HunkView = z.lazy(() =>
  z.object({
    /** `oldLine` and `newLine` number the first changed line in each file, counting from 1. */
    oldLine: z.number(),
    newLine: z.number(),
    above: z.array(z.string()),
    removed: z.array(z.string()),
    added: z.array(z.string()),
    below: z.array(z.string()),
  }),
);
export type HunkView = z.infer<typeof HunkView>;

/** A change as people and models read it. A long one is cut, and `hiddenLines` says by how much. */
export const FileDiff = z.lazy(() =>
  z.object({
    path: z.string(),
    kind: z.enum(['create', 'modify', 'delete']),
    notes: z.array(z.string()),
    /** If the file is moved, this is the other path of the move. */
    twin: z.string().optional(),
    added: z.number(),
    removed: z.number(),
    hunks: z.array(HunkView),
    hiddenLines: z.number(),
  }),
);
export type FileDiff = z.infer<typeof FileDiff>;

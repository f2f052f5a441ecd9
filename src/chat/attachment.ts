import * as z from 'zod';

const MAX_IMAGE_CHARS = 7_000_000;

export const Image = z.lazy(() =>
  z
    .string()
    .max(MAX_IMAGE_CHARS)
    .regex(/^data:image\/(png|jpeg|gif|webp);base64,/),
);

export const Mention = z.lazy(() =>
  z.object({
    kind: z.enum(['file', 'folder', 'symbol', 'problems', 'diff', 'resource', 'url', 'outside']),
    /** For a resource, the path is `server:uri`. */
    path: z.string(),
    lines: z.tuple([z.int(), z.int()]).optional(),
  }),
);
export type Mention = z.infer<typeof Mention>;

export const Attachment = z.lazy(() =>
  z.object({
    label: z.string(),
    text: z.string().optional(),
    image: Image.optional(),
    /** Set when `text` is a whole file, which then counts as read. */
    seen: z.record(z.string(), z.string()).optional(),
    /** The mention that the attachment stands for is read again when the message is sent. */
    mention: Mention.optional(),
    /** This is the real path of a file outside the workspace, which the agent may then read on. */
    outside: z.string().optional(),
  }),
);
export type Attachment = z.infer<typeof Attachment>;

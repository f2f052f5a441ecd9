import { z } from 'zod';
import { toLf } from '../text/lines';
import { readStored, writeWhole } from '../util/stored';
import { traced } from '../util/trace';
import type { Provable } from './provable';

/** The changed files as a proof saw them, by which its marks are placed in a text that has changed since. */
export const ProvedTexts = z.lazy(() =>
  z.object({
    version: z.literal(1),
    /** This is the `content` of the proof that the texts belong to. */
    content: z.string(),
    files: z.array(z.object({ path: z.string(), before: z.string(), after: z.string() })),
  }),
);
export type ProvedTexts = z.infer<typeof ProvedTexts>;

export function textsOfChange({ parts, candidate }: Provable): ProvedTexts {
  const files = [...parts.byFile.keys()].map((file) => ({
    path: file.path,
    before: toLf(file.before.join('')),
    after: toLf(parts.textOf(file)),
  }));
  return { version: 1, content: candidate.hash, files };
}

/** Without the texts, a proof is still whole, and its marks keep their own lines. */
export function loadTexts(file: string): Promise<ProvedTexts | undefined> {
  return readStored(file, ProvedTexts).catch(traced('Reading the proved texts'));
}

export function storeTexts(file: string, texts: ProvedTexts): Promise<void> {
  return writeWhole(file, JSON.stringify(texts)).catch(traced('Storing the proved texts'));
}

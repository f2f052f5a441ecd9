import { join } from 'node:path';
import * as z from 'zod';
import { readStored, writeWhole } from '../util/stored';
import { someOf } from '../util/text';
import { traced } from '../util/trace';
import { isCache, isDependency } from '../workspace/file-kinds';
import { differing, type Listing } from '../workspace/list-tree';

/** One run that left files behind. */
const Writer = z.lazy(() =>
  z.object({
    /** Only what an install wrote is still there when checks run. */
    kind: z.enum(['install', 'check', 'build']),
    content: z.string(),
    /** The draft had added and deleted these files at the time of the run. */
    added: z.array(z.string()),
    deleted: z.array(z.string()),
  }),
);
export type Writer = z.infer<typeof Writer>;

const Stored = z.lazy(() =>
  z.object({
    version: z.literal(1),
    writers: z.array(Writer),
    /** Each entry holds a path, its stamp and the index of its writer. */
    files: z.array(z.tuple([z.string(), z.tuple([z.string(), z.number()])])),
  }),
);

export interface RunInPlace extends Writer {
  /** `before` and `after` list the place's leftovers on either side of the run. */
  before: Listing;
  after: Listing;
  /** Whether everything that the run wrote was written by an install, a check or a build. */
  isPure: boolean;
}

/**
 * Records which run wrote each ignored file in the agent's place. Accept writes none of these
 * files.
 */
export class Leftovers {
  private readonly file: string;

  constructor(scratch: string) {
    this.file = join(scratch, 'leftovers.json');
  }

  /**
   * Returns the leftovers that no install wrote, except caches. An installed file that was altered
   * still counts as installed.
   */
  async notInstalled(leftovers: Listing): Promise<string[]> {
    const { writers, files } = await this.read();
    const isInstalled = (path: string): boolean =>
      writers[files.get(path)?.[1] ?? -1]?.kind === 'install';
    return [...leftovers.keys()].filter((path) => !isInstalled(path) && !isCache(path));
  }

  /** Notes what a run wrote, and returns the doubts about a check in it. */
  async account(run: RunInPlace): Promise<string[]> {
    const { before, after, isPure } = run;
    const { writers, files } = await this.read();
    const writerOf = (path: string, stamp: string): Writer | undefined => {
      const [known, index = -1] = files.get(path) ?? [];
      return known === stamp ? writers[index] : undefined;
    };
    const strangeIn = (listing: Listing): string[] =>
      [...listing].flatMap(([path, stamp]) => (writerOf(path, stamp) ? [] : path));

    // An install replaces what was there, and any other step may have written before the check.
    const strangeBefore = isPure && run.kind !== 'install' ? strangeIn(before) : [];
    const written = differing(before, after).filter((path) => after.has(path) && !isCache(path));
    if (isPure && written.length > 0) {
      const index = writers.push(Writer.parse(run)) - 1;
      for (const path of written) files.set(path, [after.get(path) ?? '', index]);
      await writeWhole(this.file, JSON.stringify({ version: 1, writers, files: [...files] }));
    }
    const orphans = [...after].flatMap(([path, stamp]) =>
      isOutdated(path, writerOf(path, stamp), run) ? path : [],
    );
    const paths = new Set([...strangeBefore, ...strangeIn(after), ...orphans]);
    const doubtful = [...paths].filter((path) => !isCache(path)).sort();
    const what = `what a command made of ${someOf(doubtful)}`;
    return doubtful.length > 0 ? [`It may have seen ${what}, which Accept will not write.`] : [];
  }

  private async read(): Promise<{ writers: Writer[]; files: Map<string, [string, number]> }> {
    const stored = await readStored(this.file, Stored).catch(traced('Reading leftovers'));
    return { writers: stored?.writers ?? [], files: new Map(stored?.files) };
  }
}

function isOutdated(path: string, then: Writer | undefined, now: Writer): boolean {
  if (!then) return false;
  // An install may also build the project, from the content that it had at the time.
  if (then.kind === 'install') return !isDependency(path) && then.content !== now.content;
  // Build tools do not remove the output of a file that has gone.
  return (
    then.added.some((path) => !now.added.includes(path)) ||
    now.deleted.some((path) => !then.deleted.includes(path))
  );
}

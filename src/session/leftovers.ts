import { join } from 'node:path';
import * as z from 'zod';
import { someOf } from '../checks/outcome';
import { readStored, writeWhole } from '../util/stored';
import { traced } from '../util/trace';
import { isCache } from '../workspace/file-kinds';
import { differing, type Listing } from '../workspace/list-tree';

/** Accept offers the install, and a check makes its own output again. A build is a step of its own. */
const Writer = z.enum(['install or check', 'build']);
export type Writer = z.infer<typeof Writer>;

const Stored = z.object({
  version: z.literal(1),
  files: z.array(z.tuple([z.string(), z.object({ stamp: z.string(), writer: Writer })])),
});
type Known = Map<string, z.infer<typeof Stored>['files'][number][1]>;

/** Who wrote the ignored files in the draft's place. Accept writes none of them. */
export class Leftovers {
  private readonly file: string;

  constructor(scratch: string) {
    this.file = join(scratch, 'leftovers.json');
  }

  async credit(writer: Writer, before: Listing, after: Listing): Promise<void> {
    const written = differing(before, after).filter((path) => after.has(path) && !isCache(path));
    if (written.length === 0) return;
    const known = await this.read();
    for (const path of written) known.set(path, { stamp: after.get(path) ?? '', writer });
    await writeWhole(this.file, JSON.stringify({ version: 1, files: [...known] }));
  }

  /** For a check that could see these, and that does or does not build first. */
  async doubts(leftovers: Listing, builds: boolean): Promise<string[]> {
    const known = await this.read();
    const strange = [...leftovers].flatMap(([path, stamp]) => {
      const file = known.get(path);
      const isExplained = file?.stamp === stamp && (builds || file.writer !== 'build');
      return isExplained || isCache(path) ? [] : path;
    });
    return strange.length > 0
      ? [
          `It may have seen what a command made of ${someOf(strange.sort())}, which Accept will not write.`,
        ]
      : [];
  }

  private async read(): Promise<Known> {
    return new Map((await readStored(this.file, Stored).catch(traced('Reading leftovers')))?.files);
  }
}

import { existsSync } from 'node:fs';
import { appendFile, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { ifMissing, Problem } from '../util/errors';
import { newId } from '../util/hash';
import { flush, Id, readStored, writeWhole } from '../util/stored';
import { parseJson, plural } from '../util/text';
import { StoredChange } from '../workspace/blobs';
import { statsOf } from '../workspace/disk';

const VERSION = 2;
const Version1 = z.object({ version: z.literal(1), changes: z.array(StoredChange) });
const Heading = z.object({ version: z.literal(VERSION), id: Id });
const Revision = z.object({ put: z.array(StoredChange), removed: z.array(z.string()) });
export type Revision = z.infer<typeof Revision>;

export interface StoredDraft {
  id: string;
  revision: number;
  changes: Map<string, StoredChange>;
  /** Says which part of the stored draft could not be read. */
  damage?: string;
}

function revise(draft: StoredDraft, { put, removed }: Revision): StoredDraft {
  for (const change of put) draft.changes.set(change.path, change);
  for (const path of removed) draft.changes.delete(path);
  return { ...draft, revision: draft.revision + 1 };
}

/**
 * Stores a draft as one line for each revision, so that a write costs the same in a draft of any
 * size.
 */
export class DraftFile {
  private readonly file: string;
  private readonly oldFile: string;

  constructor(private readonly folder: string) {
    this.file = join(folder, 'draft.jsonl');
    this.oldFile = join(folder, 'draft.json');
  }

  /** Reads the draft as it is, or as it was at an earlier revision. */
  async read(revision?: number): Promise<StoredDraft | undefined> {
    if (!statsOf(this.folder)) return undefined;
    const text = await readFile(this.file, 'utf8').catch(ifMissing);
    if (text === undefined) {
      const old = await readStored(this.oldFile, Version1);
      return (
        old &&
        revise({ id: 'first', revision: 0, changes: new Map() }, { put: old.changes, removed: [] })
      );
    }
    const [first = '', ...lines] = text.split('\n');
    const heading = Heading.safeParse(parseJson(first)).data;
    if (!heading) {
      throw new Problem(
        `${this.file} is damaged, or from a newer Redline. Update Redline, or remove the file.`,
      );
    }
    const revisions = lines.flatMap((line) => Revision.safeParse(parseJson(line)).data ?? []);
    const lost = lines.filter((line) => line.trim()).length - revisions.length;
    const damage =
      lost > 0
        ? `${plural(lost, 'edit')} in the stored draft cannot be read, after a crash or damage to the disk, and so may be missing. Compare the draft with the chat.`
        : undefined;
    return revisions
      .slice(0, revision)
      .reduce(revise, { id: heading.id, revision: 0, changes: new Map(), damage });
  }

  /** Call this before removing the blobs, so that a crash leaves no draft without its blobs. */
  async remove(): Promise<void> {
    for (const file of [this.oldFile, this.file]) await rm(file, { force: true });
  }

  /** Adds a revision to the draft as it was read, or starts a new draft. */
  async add(known: StoredDraft | undefined, revision: Revision): Promise<StoredDraft> {
    const draft = known ?? { id: newId(), revision: 0, changes: new Map() };
    const line = `\n${JSON.stringify(revision)}`;
    if (existsSync(this.file)) {
      await appendFile(this.file, line);
    } else {
      const migrated = known
        ? `\n${JSON.stringify({ put: [...known.changes.values()], removed: [] })}`
        : '';
      await writeWhole(
        this.file,
        JSON.stringify({ version: VERSION, id: draft.id }) + migrated + line,
      );
    }
    await flush([this.file]);
    await rm(this.oldFile, { force: true });
    return revise(draft, revision);
  }
}

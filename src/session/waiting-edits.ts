import { join } from 'node:path';
import { z } from 'zod';
import type { Chat } from '../chat/chat';
import type { ToolOutput } from '../tools/output';
import { readStored, writeWhole } from '../util/stored';
import { traced } from '../util/trace';
import { BlobStore, StoredChange } from '../workspace/blobs';

const Stored = z.lazy(() =>
  z.object({
    version: z.literal(1),
    /** This is the `seq` of the reply that made the calls, since a server may use an id again. */
    reply: z.number(),
    calls: z.array(
      z.object({
        id: z.string(),
        seen: z.record(z.string(), z.string()).optional(),
        changes: z.array(StoredChange),
      }),
    ),
  }),
);

export type ProposedEdit = Required<Pick<ToolOutput, 'changes'>> & Pick<ToolOutput, 'seen'>;

/** Keeps the edits that wait for the user. After a restart the file may differ, and the call would give another edit, or none. */
export class WaitingEdits {
  private readonly file: string;
  private readonly blobs: BlobStore;

  constructor(private readonly chat: Pick<Chat, 'folder' | 'events'>) {
    this.file = join(chat.folder, 'waiting', 'edits.json');
    this.blobs = new BlobStore(join(chat.folder, 'waiting'));
  }

  async keep(edits: (ProposedEdit & { id: string })[]): Promise<void> {
    const calls = [];
    for (const { id, seen, changes } of edits)
      calls.push({ id, seen, changes: await this.blobs.store(changes) });
    await writeWhole(this.file, JSON.stringify({ version: 1, reply: this.reply, calls }));
  }

  async of(id: string): Promise<ProposedEdit | undefined> {
    const stored = await readStored(this.file, Stored).catch(traced('Reading the waiting edits'));
    const call =
      stored?.reply === this.reply ? stored?.calls.find((one) => one.id === id) : undefined;
    return call && { seen: call.seen, changes: await this.blobs.load(call.changes) };
  }

  private get reply(): number | undefined {
    return this.chat.events.findLast(({ type }) => type === 'reply')?.seq;
  }
}

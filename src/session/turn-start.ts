import { currentState } from '../changes/changeset';
import { textOf } from '../changes/text-of';
import type { Chat } from '../chat/chat';
import type { PriorState } from '../checks/candidate';
import { traced } from '../util/trace';
import type { BlobStore, StoredChange } from '../workspace/blobs';
import type { Snapshot } from '../workspace/snapshot/snapshot';
import { type FileState, sameState, type Workspace } from '../workspace/workspace';

/** Remembers how the real files were when a turn began, from its checkpoints and one snapshot. */
export class TurnStart implements PriorState {
  /** `seq` is where the log stood when the snapshot was taken. */
  private taken: Promise<{ seq: number; snapshot: Snapshot } | undefined> | undefined;

  constructor(
    private readonly chat: Chat,
    private readonly workspace: Workspace,
    private readonly checkpoints: BlobStore,
  ) {}

  async hasSnapshot(): Promise<boolean> {
    return (await this.taken) !== undefined;
  }

  /** Call it before anything acts on the files unreviewed. Only the first call takes a snapshot. */
  async note(take: () => Promise<Snapshot>): Promise<void> {
    const seq = this.chat.nextSeq;
    this.taken ??= take()
      .then((snapshot) => snapshot.keep().then(() => ({ seq, snapshot })))
      .catch(traced('Taking a snapshot'));
    await this.taken;
  }

  /** Names the accepted edits that still make a difference. */
  async edited(): Promise<string[]> {
    const paths: string[] = [];
    for (const [path, { change }] of this.chat.ledger.firstWrites) {
      const base = await this.baseOf(change);
      const current = await currentState(this.workspace, path).catch(traced(`Reading ${path}`));
      if (!base || !current || !sameState(base, current)) paths.push(path);
    }
    return paths;
  }

  /** Names what else differs, whether a command changed it or the user did. */
  async others(now: Snapshot, edited: string[]): Promise<string[]> {
    const start = await this.taken;
    if (!start) return [];
    // An edit from before the snapshot, which has since been undone, leaves the file as it was.
    const isUndone = (path: string): boolean => {
      const write = this.chat.ledger.firstWrites.get(path);
      return write !== undefined && (write.seq < start.seq || !start.snapshot.has(path));
    };
    return start.snapshot
      .diff(now)
      .filter((path) => !edited.includes(path) && !isUndone(path))
      .sort();
  }

  async changedPaths(now: Snapshot): Promise<string[]> {
    const edited = await this.edited();
    return [...edited, ...(await this.others(now, edited))];
  }

  async textBefore(path: string): Promise<string | undefined> {
    const [start, write] = [await this.taken, this.chat.ledger.firstWrites.get(path)];
    const isSnapshotFirst = start && start.seq <= (write?.seq ?? start.seq);
    const kept = isSnapshotFirst
      ? await start.snapshot.read([path]).catch(traced(`Reading ${path}`))
      : undefined;
    const state = kept?.get(path) ?? (write && (await this.baseOf(write.change)));
    return state && textOf(state, undefined)?.text;
  }

  private async baseOf({ base, path }: StoredChange): Promise<FileState | undefined> {
    return this.checkpoints.get(base, path).catch(traced('Reading a checkpoint'));
  }
}

import { currentState } from '../changes/changeset';
import { textOf } from '../changes/text-of';
import type { Chat } from '../chat/chat';
import type { Edit } from '../checks/alterations';
import { textIn } from '../checks/candidate';
import type { Content } from '../exec/place';
import { traced } from '../util/trace';
import type { BlobStore, StoredChange, StoredState } from '../workspace/blobs';
import type { Snapshot } from '../workspace/snapshot/snapshot';
import { type FileState, sameState, type Workspace } from '../workspace/workspace';

/** Remembers how the real files were when a turn began, from its checkpoints and one snapshot. */
export class TurnStart {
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

  /** Lists what the chat has done to the real files since the checks were confirmed, the oldest first. */
  async edits(now: Snapshot): Promise<Edit[]> {
    const { writes, hasUnloggedWork } = this.chat.ledger;
    const asText = (state: FileState | undefined): string | undefined =>
      state && textOf(state, undefined)?.text;
    const stored = (state: StoredState, path: string) => async () =>
      asText(await this.checkpoints.get(state, path).catch(traced('Reading a checkpoint')));
    const logged = writes.map(({ path, base, next }) => ({
      path,
      before: stored(base, path),
      after: stored(next, path),
    }));
    // After a background job or a server's tool, any change in this turn may be the agent's.
    const start = hasUnloggedWork ? await this.taken : undefined;
    const others = (start?.snapshot.diff(now) ?? []).map((path) => ({
      path,
      before: async () =>
        asText((await start?.snapshot.read([path]).catch(traced(`Reading ${path}`)))?.get(path)),
      after: () => textIn(this.workspace, undefined, path),
    }));
    return [...logged, ...others];
  }

  /** Returns the content that takes the chat's edits of this turn out of the real files. */
  async base(): Promise<Content> {
    const content: Content = new Map();
    for (const [path, { change }] of this.chat.ledger.firstWrites) {
      const state = await this.baseOf(change);
      if (state) content.set(path, state);
    }
    return content;
  }

  private async baseOf({ base, path }: StoredChange): Promise<FileState | undefined> {
    return this.checkpoints.get(base, path).catch(traced('Reading a checkpoint'));
  }
}

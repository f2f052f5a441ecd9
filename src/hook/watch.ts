import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { HOOK_LOCK, HOOKS } from '../host/clean-up';
import { Boundary } from '../policy/boundary';
import { startingPoint } from '../project/git-diff';
import { changesFrom } from '../project/working-changes';
import type { WorkingChanges } from '../proof/provable';
import { sha256 } from '../util/hash';
import { type Release, tryLock } from '../util/lock';
import { readStored, writeWhole } from '../util/stored';
import { BlobStore, StoredChange } from '../workspace/blobs';
import { rootDir, sameContent, type Workspace } from '../workspace/workspace';
import { AGENT_FILES } from './agents';

/** How the project stood when the session began. */
const SessionStart = z.lazy(() =>
  z.object({
    root: z.string(),
    commit: z.string().regex(/^[0-9a-f]+$/),
    /** This work was uncommitted then, and is not the agent's. */
    changes: z.array(StoredChange),
    leftOut: z.array(z.string()),
  }),
);

const WatchState = z.lazy(() =>
  z.object({
    version: z.literal(1),
    start: SessionStart.optional(),
    /** The agent has been sent back this often for the present request. */
    rounds: z.number().default(0),
    /** The agent has been sent back for each of these contents. */
    refused: z.array(z.string()).default([]),
    /** The agent has heard of these old tests. */
    raised: z.array(z.string()).default([]),
    /** This is the content at the last stop, and the line about it if the user has not heard that yet. */
    last: z.object({ content: z.string(), untold: z.string().optional() }).optional(),
  }),
);
export type WatchState = z.infer<typeof WatchState>;

/** The other agent may have written `.redlineignore`, so no line there can reveal a file. */
export const boundaryOf = (workspace: Workspace): Promise<Boundary> =>
  Boundary.load(workspace, false);

/** What the hook remembers of one session of another agent. */
export class Watch {
  private constructor(
    private readonly folder: string,
    readonly state: WatchState,
    readonly release: Release,
  ) {}

  /** Gives nothing if another process has it: an agent may run the hook twice for one stop. */
  static async open(home: string, session: string): Promise<Watch | undefined> {
    const folder = join(home, HOOKS, sha256(session).slice(0, 16));
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const release = tryLock(join(folder, HOOK_LOCK));
    if (!release) return undefined;
    const state = await readStored(join(folder, 'session.json'), WatchState);
    return new Watch(folder, state ?? WatchState.parse({ version: 1 }), release);
  }

  save(change: Partial<WatchState>): Promise<void> {
    return writeWhole(
      join(this.folder, 'session.json'),
      JSON.stringify(Object.assign(this.state, change)),
    );
  }

  /** A session that is resumed keeps its first start. */
  async begin(workspace: Workspace): Promise<void> {
    if (this.state.start) return;
    const [root, commit] = [rootDir(workspace), await this.commit(workspace)];
    const { changes, leftOut } = await this.changes(workspace);
    const stored = await this.blobs.store(changes);
    await this.save({
      start: { root, commit, changes: stored, leftOut: leftOut.map(({ path }) => path) },
    });
  }

  async commit(workspace: Workspace): Promise<string> {
    return this.state.start?.commit ?? startingPoint(rootDir(workspace), undefined);
  }

  /** Gives what has changed since the start, whether or not it has been committed since. */
  async changes(workspace: Workspace): Promise<WorkingChanges> {
    const { changes: stored = [], leftOut: known = [] } = this.state.start ?? {};
    const now = await changesFrom(workspace, await boundaryOf(workspace), () =>
      this.commit(workspace),
    );
    const byPath = new Map(now.changes.map((change) => [change.path, change]));
    for (const { path, base: committed, next: base } of await this.blobs.load(stored)) {
      const next = byPath.get(path)?.next ?? committed;
      if (sameContent(base, next)) byPath.delete(path);
      else byPath.set(path, { path, base, next });
    }
    for (const path of [...AGENT_FILES, ...now.leftOut.map(({ path }) => path)])
      byPath.delete(path);
    return {
      changes: [...byPath.values()],
      leftOut: now.leftOut.filter(({ path }) => !known.includes(path)),
    };
  }

  private get blobs(): BlobStore {
    return new BlobStore(join(this.folder, 'blobs'));
  }
}

import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { HOOK_LOCK, HOOKS } from '../host/clean-up';
import { Boundary } from '../policy/boundary';
import { startingPoint, textAt } from '../project/git-diff';
import { changesFrom } from '../project/working-changes';
import type { WorkingChanges } from '../proof/provable';
import { sha256 } from '../util/hash';
import { type Release, tryLock } from '../util/lock';
import { readStored, writeWhole } from '../util/stored';
import { BlobStore, StoredChange } from '../workspace/blobs';
import { HIDDEN_PATTERNS } from '../workspace/hidden-names';
import { rootDir, sameContent, type Workspace } from '../workspace/workspace';
import { AGENT_FILES } from './agents';
import { baseOfOwnWork } from './own-work';

/** How the project stood when the session began. */
const SessionStart = z.lazy(() =>
  z.object({
    root: z.string(),
    commit: z.string().regex(/^[0-9a-f]+$/),
    at: z.number().optional(),
    /** These patterns hid files then. */
    hiding: z.array(z.string()).optional(),
    /** This work was uncommitted then, and is not the agent's. */
    changes: z.array(StoredChange),
    leftOut: z.array(z.string()),
  }),
);

const OtherSessionState = z.lazy(() =>
  z.object({
    version: z.literal(1),
    start: SessionStart.optional(),
    /** The agent has been sent back this often for the present request. */
    rounds: z.number().default(0),
    /** The agent has been sent back for each of these contents. */
    refused: z.array(z.string()).default([]),
    /** The agent has had its chance with these findings, and is not sent back for them again. */
    raised: z.array(z.string()).default([]),
    /** These findings join those when the next request begins. */
    open: z.array(z.string()).default([]),
    /** This is the content at the last stop, and the line about it if the user has not heard that yet. */
    last: z
      .object({
        content: z.string(),
        untold: z.string().optional(),
        hasFailed: z.boolean().optional(),
      })
      .optional(),
  }),
);
export type OtherSessionState = z.infer<typeof OtherSessionState>;

/** The other agent may have written `.redlineignore`, so no line there can reveal a file. */
export const boundaryOf = (workspace: Workspace): Promise<Boundary> =>
  Boundary.load(workspace, false);

const patternsOf = (boundary: Boundary): string[] => [...boundary.patterns.values()].flat();

/** What the hook remembers of one session of another agent. */
export class OtherSession {
  private constructor(
    private readonly folder: string,
    readonly state: OtherSessionState,
    readonly release: Release,
  ) {}

  /** Gives nothing if another process has it: an agent may run the hook twice for one stop. */
  static async open(home: string, id: string): Promise<OtherSession | undefined> {
    const folder = join(home, HOOKS, sha256(id).slice(0, 16));
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const release = tryLock(join(folder, HOOK_LOCK));
    if (!release) return undefined;
    const state = await readStored(join(folder, 'session.json'), OtherSessionState);
    return new OtherSession(folder, state ?? OtherSessionState.parse({ version: 1 }), release);
  }

  save(change: Partial<OtherSessionState>): Promise<void> {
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
      start: {
        root,
        commit,
        at: Date.now(),
        hiding: patternsOf(await boundaryOf(workspace)),
        changes: stored,
        leftOut: leftOut.map(({ path }) => path),
      },
    });
  }

  async commit(workspace: Workspace): Promise<string> {
    return this.state.start?.commit ?? startingPoint(rootDir(workspace), undefined);
  }

  /** Whether `.redlineignore` hides more than it did. The agent could hide a failing test in that way. */
  async hidesMore(workspace: Workspace): Promise<boolean> {
    const committed = async (): Promise<string[]> => {
      const text = await textAt(rootDir(workspace), await this.commit(workspace), '.redlineignore');
      return [...HIDDEN_PATTERNS, ...(text?.split(/\r\n?|\n/) ?? [])];
    };
    const known = this.state.start?.hiding ?? (await committed());
    return patternsOf(await boundaryOf(workspace)).some((pattern) => !known.includes(pattern));
  }

  /** Gives what has changed since the start, whether or not it has been committed since. */
  async changes(workspace: Workspace): Promise<WorkingChanges> {
    const { start } = this.state;
    const root = rootDir(workspace);
    const commit = start ? await baseOfOwnWork(root, start) : await this.commit(workspace);
    const { changes: stored = [], leftOut: known = [] } = start?.root === root ? start : {};
    const now = await changesFrom(workspace, await boundaryOf(workspace), async () => commit);
    const byPath = new Map(now.changes.map((change) => [change.path, change]));
    for (const { path, base: committed, next: base } of await this.blobs.load(stored)) {
      const own = byPath.get(path);
      if (commit !== start?.commit && !(own && sameContent(own.base, committed))) continue;
      const next = own?.next ?? committed;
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

import { mapConcurrently } from '../util/async';
import { Problem } from '../util/errors';
import { isBehindLink, isSpeltSo } from '../workspace/disk';
import { statAt } from '../workspace/list-tree';
import { ancestorsOf, diskPath } from '../workspace/paths';
import {
  ABSENT,
  type Change,
  type FileState,
  sameState,
  type Workspace,
} from '../workspace/workspace';
import { rebase } from './rebase';

/**
 * Reads the file at a path. A folder, or a file behind a link, counts as absent, since a change may
 * replace either.
 */
export async function currentState(workspace: Workspace, path: string): Promise<FileState> {
  const file = diskPath(workspace.roots, path);
  if (file && (isBehindLink(file) || !isSpeltSo(file))) return ABSENT;
  const isFolder = file
    ? statAt(file)?.isDirectory()
    : (await workspace.stat(path))?.kind === 'folder';
  return isFolder ? ABSENT : workspace.read(path);
}

type Read = () => Promise<FileState>;

/** A task's proposed changes. Reads look through it; it never writes. */
export class Changeset {
  /** These paths have been put since the set was last emptied. */
  readonly touched = new Set<string>();
  /**
   * Holds the changes as they were put, so no passing state of a file, as during a save, can harm
   * them.
   */
  private readonly proposed = new Map<string, Change>();
  /** Holds the same changes, rebased onto the user's files as they were last seen. */
  private readonly changes = new Map<string, Change>();

  constructor(
    readonly workspace: Workspace,
    private readonly betweenWrites: (read: Read) => Promise<FileState> = (read) => read(),
  ) {}

  get size(): number {
    return this.changes.size;
  }

  all(): Change[] {
    return [...this.changes.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  get(path: string): Change | undefined {
    return this.changes.get(path);
  }

  asProposed(path: string): Change | undefined {
    return this.proposed.get(path);
  }

  async read(path: string): Promise<FileState> {
    await this.followUser(path);
    return this.changes.get(path)?.next ?? this.betweenWrites(() => this.workspace.read(path));
  }

  /**
   * Returns the files that differ from the disk: unsaved buffers, with the proposed changes on top.
   */
  async overDisk(): Promise<Map<string, FileState>> {
    const paths = [...new Set([...this.workspace.unsaved(), ...this.changes.keys()])];
    return new Map(
      await mapConcurrently(paths, async (path) => [path, await this.read(path)] as const),
    );
  }

  /** Moves every change onto what the user has made of its file since. */
  async refresh(): Promise<void> {
    await mapConcurrently([...this.changes.keys()], (path) => this.followUser(path));
  }

  stage(changes: Change[]): void {
    for (const change of changes) {
      const earlier = this.changes.get(change.path);
      if (!earlier) {
        this.put(change);
        continue;
      }
      const encoding = this.workspace.encoding(change.path);
      const { contestedLines: _ofOtherBase, ...onTop } = rebase(change, earlier.next, encoding);
      this.put({ ...onTop, base: earlier.base, contested: earlier.contested || onTop.contested });
    }
  }

  /** A proposed link or file cannot also be a folder; writing through it could leave the workspace. */
  assertFoldersAbove(path: string): void {
    const blocker = ancestorsOf(path).find(
      (folder) => (this.get(folder)?.next ?? ABSENT).kind !== 'absent',
    );
    if (blocker) {
      throw new Problem(`${blocker} is a file or a link, so ${path} cannot be inside it.`);
    }
  }

  clear(): void {
    this.proposed.clear();
    this.changes.clear();
    this.touched.clear();
  }

  private async followUser(path: string): Promise<void> {
    if (!this.changes.has(path)) return;
    const current = await this.betweenWrites(() => currentState(this.workspace, path));
    const [proposed, change] = [this.proposed.get(path), this.changes.get(path)];
    if (!proposed || !change) return;
    const from = sameState(change.base, current) ? change : proposed;
    const moved = rebase(from, current, this.workspace.encoding(path));
    if (sameState(moved.base, moved.next)) this.put(moved);
    else this.changes.set(path, moved);
  }

  /** Replaces whatever was proposed for the path. */
  put(change: Change): void {
    this.touched.add(change.path);
    for (const map of [this.proposed, this.changes]) {
      if (sameState(change.base, change.next)) map.delete(change.path);
      else map.set(change.path, change);
    }
  }
}

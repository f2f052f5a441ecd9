import { existsSync, type Stats } from 'node:fs';
import { lstat, lutimes } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing, messageOf } from '../util/errors';
import { readState } from '../workspace/disk';
import { ancestorsOf, isInGitFolder, locate, pathOf } from '../workspace/paths';
import {
  ABSENT,
  type Change,
  type FileState,
  type Root,
  rootDir,
  sameState,
} from '../workspace/workspace';
import type { Content, Effects, Hidden } from './place';

const MAX_CHANGED_FILES = 2000;

/** What a command left at each path that it touched. An error is a file that cannot be reviewed. */
export type Touched = Map<string, FileState | Error>;

type Existed = (relative: string) => boolean | Promise<boolean>;

/** The content of the first root, as the overlay and the copy lay it over the disk for one command. */
export class Layer {
  /** By path below the root. */
  readonly files: Content = new Map();
  private readonly startedAt = Date.now();
  private readonly root: Root;
  private readonly dir: string;

  constructor(
    private readonly roots: Root[],
    private readonly content: Content,
  ) {
    this.root = locate(roots, '').root;
    this.dir = rootDir({ roots });
    for (const [path, state] of content) {
      const { root, relative } = locate(roots, path);
      if (root === this.root) this.files.set(relative, state);
    }
  }

  /** Makes a drafted file newer than what was built so far, so that build tools notice it. */
  async stampAsNew(relative: string, file: string): Promise<void> {
    let seconds = Date.now() / 1000;
    // Python trusts what it compiled from a file of the same size and the same whole second.
    const real =
      relative.endsWith('.py') && (await lstat(join(this.dir, relative)).catch(ifMissing));
    if (real && Math.floor(real.mtimeMs / 1000) === Math.floor(seconds)) {
      seconds = Math.floor(seconds) + 1;
    }
    await lutimes(file, seconds, seconds).catch(ifMissing);
  }

  /** `existed` says whether the command found a real file at a path that has none now. */
  async effectsOf(touched: Touched, hidden: Hidden, existed: Existed): Promise<Effects> {
    const { roots, root } = this;
    const changes: Change[] = [];
    const doubts: string[] = [];
    if (this.files.size < this.content.size) {
      doubts.push(`It saw the draft in ${root.name} only, not in the other roots.`);
    }
    if (touched.size > MAX_CHANGED_FILES) {
      doubts.push(
        `It changed ${touched.size} files, over the limit of ${MAX_CHANGED_FILES}, so none joins the draft. Add generated files to .gitignore.`,
      );
      return { changes, doubts };
    }
    for (const [relative, next] of touched) {
      const path = pathOf(roots, { root, relative });
      if (isInGitFolder(path)) continue;
      try {
        if (next instanceof Error) throw next;
        const change = { path, next, ...(await this.baseOf(relative, path, existed)) };
        if (sameState(change.base, next)) continue;
        if (hidden.has(path)) throw new Error(`${path} is hidden from the agent.`);
        changes.push(change);
      } catch (error) {
        doubts.push(`Left out of the draft: ${messageOf(error)}`);
      }
    }
    return { changes: changes.sort((a, b) => (a.path < b.path ? -1 : 1)), doubts };
  }

  private async baseOf(
    relative: string,
    path: string,
    existed: Existed,
  ): Promise<Pick<Change, 'base' | 'contested'>> {
    const layered = this.files.get(relative);
    if (layered) return { base: layered };
    const file = join(this.dir, relative);
    const stats = await lstat(file).catch(ifMissing);
    const base = stats?.isDirectory() ? ABSENT : await readState(file, path);
    // Saved while the command ran: what the command started from is gone, so nothing can be merged.
    if (base.kind !== 'absent') return { base, contested: this.isRecent(stats) };
    // A deletion changes the time of the nearest folder that is left.
    const above = ancestorsOf(relative).map((folder) => join(this.dir, folder));
    const folder = [this.dir, ...above]
      .filter(existsSync)
      .sort((a, b) => a.length - b.length)
      .at(-1);
    const isRecent = !stats && this.isRecent(await lstat(folder ?? this.dir).catch(ifMissing));
    return { base, contested: isRecent && (await existed(relative)) };
  }

  private isRecent(stats: Stats | undefined): boolean {
    return (stats?.ctimeMs ?? 0) > this.startedAt + 1;
  }
}

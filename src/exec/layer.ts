import { existsSync, type Stats } from 'node:fs';
import { lstat, lutimes } from 'node:fs/promises';
import { dirname } from 'node:path';
import { ifMissing, messageOf } from '../util/errors';
import { isBehindLink, isSpeltSo, readState } from '../workspace/disk';
import { stampAt } from '../workspace/list-tree';
import { diskPath, fromDiskPath, isInGitFolder, relativeInside } from '../workspace/paths';
import {
  ABSENT,
  type Change,
  type FileState,
  fingerprint,
  sameState,
} from '../workspace/workspace';
import type { Checkout } from './checkout';
import type { Content, Effects } from './place';

const MAX_CHANGED_FILES = 2000;

/** What a command left at each path that it touched. An error is a file that cannot be reviewed. */
export type Touched = Map<string, FileState | Error>;

/** Whether the command found a real file at a path that has none now. */
type Existed = (file: string) => Promise<boolean>;

export function misnamed(path: string): Error {
  return new Error(`the name of ${path} is not UTF-8.`);
}

/** Makes a drafted file newer than what was built so far, so that build tools notice it. */
export async function stampAsNew(file: string, real: string): Promise<void> {
  let seconds = Date.now() / 1000;
  // Python trusts what it compiled from a file of the same size and the same whole second.
  const stats = real.endsWith('.py') && (await lstat(real).catch(ifMissing));
  if (stats && Math.floor(stats.mtimeMs / 1000) === Math.floor(seconds)) {
    seconds = Math.floor(seconds) + 1;
  }
  await lutimes(file, seconds, seconds).catch(ifMissing);
}

/** What the overlay and the copy lay over the disk for one command, by paths on disk. */
export class Layer {
  private readonly startedAt = Date.now();

  private constructor(
    private readonly checkout: Checkout,
    private readonly files: Map<string, FileState>,
    /** Commands find nothing at these paths. */
    readonly hidden: Set<string>,
  ) {}

  static of(checkout: Checkout, content: Content, hidden: string[]): Layer {
    const layer = new Layer(checkout, new Map(), new Set(hidden));
    for (const [path, state] of content) {
      const file = diskPath(checkout.roots, path);
      // A hidden file may have unsaved changes.
      if (file && !layer.hides(file)) layer.files.set(file, state);
    }
    return layer;
  }

  with(more: Iterable<[file: string, FileState]>): Layer {
    return new Layer(this.checkout, new Map([...this.files, ...more]), this.hidden);
  }

  /** The identity changes whenever the layer's files do. */
  get identity(): string {
    return [...this.files].map(([file, state]) => `${file} ${fingerprint(state)}`).join();
  }

  /** Returns a value that changes whenever what a command would see at the path changes. */
  identityOf(file: string): string | undefined {
    const state = this.files.get(file);
    return state ? fingerprint(state) : stampAt(file);
  }

  /** Returns the layer's files in a tree, by their paths below that tree. */
  filesIn(tree: string): Content {
    const files: Content = new Map();
    for (const [file, state] of this.files) {
      const path = relativeInside(tree, file);
      if (path) files.set(path, state);
    }
    return files;
  }

  hides(file: string): boolean {
    return (
      this.hidden.has(file) ||
      (!this.checkout.trees.includes(file) && dirname(file) !== file && this.hides(dirname(file)))
    );
  }

  async stateOf(file: string): Promise<FileState> {
    const layered = this.files.get(file);
    if (layered) return layered;
    const stats = await lstat(file).catch(ifMissing);
    const isFile = stats && !stats.isDirectory() && !isBehindLink(file) && isSpeltSo(file);
    return isFile ? readState(file, this.checkout.nameOf(file)) : ABSENT;
  }

  async effectsOf(
    touched: Touched,
    isHidden: (path: string) => boolean,
    existed: Existed,
  ): Promise<Pick<Effects, 'changes' | 'doubts'>> {
    const changes: Change[] = [];
    const doubts: string[] = [];
    if (touched.size > MAX_CHANGED_FILES) {
      doubts.push(
        `It changed ${touched.size} files, over the limit of ${MAX_CHANGED_FILES}, so none joins the draft. Add generated files to .gitignore.`,
      );
      return { changes, doubts };
    }
    for (const [file, next] of touched) {
      const [path, name] = [fromDiskPath(this.checkout.roots, file), this.checkout.nameOf(file)];
      if (isInGitFolder(name)) continue;
      try {
        if (next instanceof Error) throw next;
        const base = await this.stateOf(file);
        if (sameState(base, next)) continue;
        if (!path) throw new Error(`${name} is outside the workspace.`);
        if (isHidden(path)) throw new Error(`${path} is hidden from the agent.`);
        const contested = !this.files.has(file) && (await this.wasSavedMeanwhile(file, existed));
        changes.push({ path, base, next, contested });
      } catch (error) {
        doubts.push(`Left out of the draft: ${messageOf(error)}`);
      }
    }
    return { changes: changes.sort((a, b) => (a.path < b.path ? -1 : 1)), doubts };
  }

  /**
   * If the user saved the file while the command ran, the version that it started from is gone, so
   * nothing can be merged.
   */
  private async wasSavedMeanwhile(file: string, existed: Existed): Promise<boolean> {
    const stats = await lstat(file).catch(ifMissing);
    if (stats) return !stats.isDirectory() && !isBehindLink(file) && this.isRecent(stats);
    // A deletion changes the time of the nearest folder that is left.
    let folder = dirname(file);
    while (!existsSync(folder) && dirname(folder) !== folder) folder = dirname(folder);
    return this.isRecent(await lstat(folder)) && existed(file);
  }

  private isRecent({ ctimeMs }: Stats): boolean {
    return ctimeMs > this.startedAt + 1;
  }
}

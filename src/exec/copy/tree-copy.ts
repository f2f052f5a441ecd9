import { constants } from 'node:fs';
import * as fs from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ifMissing } from '../../util/errors';
import { removeTree } from '../../util/remove-tree';
import { isBehindLink, pruneEmptyFolders, readState, writeState } from '../../workspace/disk';
import { ignoreRules } from '../../workspace/gitignore';
import {
  differing,
  EMPTY_FOLDER,
  type Listing,
  listTree,
  stampOf,
} from '../../workspace/list-tree';
import { ABSENT, fingerprint } from '../../workspace/workspace';
import type { Layer, Touched } from '../layer';
import type { Redirect } from './redirect';

const PARALLEL_COPIES = 32;

/** A copy of a folder that follows it, file by changed file. */
export class TreeCopy {
  /** What each path in the copy was made from: a real file, or a file of the layer. */
  private origins: Listing | undefined;
  /** The whole copy, and the part of it that is not ignored, as we left them. */
  private made: Listing = new Map();
  private unignored: Listing = new Map();
  /** Whatever may have been built from an earlier version of these must count as old. */
  private readonly everUnignored = new Set<string>();

  constructor(
    private readonly root: string,
    private readonly dir: string,
    private readonly redirect: Redirect,
  ) {}

  async sync(layer: Layer): Promise<void> {
    const earlier = this.origins ?? new Map();
    if (!this.origins) await this.startAfresh();
    this.origins = undefined;
    const origins = await listTree(this.root);
    // A worktree's .git file names the real repository.
    origins.delete('.git');
    for (const [path, state] of layer.files) {
      if (state.kind === 'absent') origins.delete(path);
      else origins.set(path, fingerprint(state));
    }

    const outdated = [...new Set([...differing(earlier, origins), ...(await this.touchedPaths())])];
    if (earlier.size > 0) for (const path of outdated) await this.remove(path, earlier.get(path));
    const wanted = outdated.filter((path) => origins.has(path));
    // New build output may have come with the real files.
    const hasRealNews = wanted.some((path) => !layer.files.has(path) && !path.startsWith('.git/'));
    const renewed = (hasRealNews ? [...layer.files.keys()] : wanted).filter(
      (path) => layer.files.has(path) && origins.has(path),
    );
    await this.inBatches(wanted, (path) => this.place(path, layer));
    await this.inBatches(renewed, (path) => layer.stampAsNew(path, join(this.dir, path)));
    this.origins = origins;
    this.unignored = await listTree(this.dir, ignoreRules(this.dir));
    for (const path of this.unignored.keys()) this.everUnignored.add(path);
  }

  /** What has changed in the copy since the last sync, less ignored files. */
  async touched(): Promise<Touched> {
    const touched: Touched = new Map();
    for (const path of await this.touchedPaths()) {
      const file = join(this.dir, path);
      const isGone = isBehindLink(file) || (await fs.lstat(file).catch(ifMissing))?.isDirectory();
      touched.set(path, isGone ? ABSENT : await readState(file, path).catch((error) => error));
    }
    return touched;
  }

  /** Whether the last sync put a file there. */
  had(path: string): boolean {
    return this.unignored.has(path);
  }

  async leftovers(): Promise<Listing> {
    if (!this.origins) return new Map();
    const [all, proposed] = [await listTree(this.dir), new Set(await this.touchedPaths())];
    // An empty folder that has gained a file is not gone.
    const isNews = (path: string): boolean => all.has(path) || this.made.get(path) !== EMPTY_FOLDER;
    const paths = differing(this.made, all).filter((path) => !proposed.has(path) && isNews(path));
    return new Map(paths.map((path) => [path, all.get(path) ?? 'deleted']));
  }

  /** The next sync brings back the real files that were changed or deleted. */
  async discardLeftovers(paths?: string[]): Promise<void> {
    if (!this.origins) return;
    for (const path of paths ?? differing(this.made, await listTree(this.dir))) {
      await this.remove(path, undefined);
      this.origins.delete(path);
    }
  }

  private async startAfresh(): Promise<void> {
    await removeTree(this.dir);
    await fs.mkdir(this.dir, { recursive: true });
    await this.redirect.findOutsideInstalls();
    this.made = new Map();
    this.unignored = new Map();
  }

  private async touchedPaths(): Promise<string[]> {
    return differing(this.unignored, await listTree(this.dir, ignoreRules(this.dir)));
  }

  /** Does the work for each path, and notes what it made. */
  private async inBatches(paths: string[], work: (path: string) => Promise<void>): Promise<void> {
    const make = async (path: string): Promise<void> => {
      const file = join(this.dir, path);
      if (isBehindLink(file)) return;
      await work(path);
      const stats = await fs.lstat(file);
      this.made.set(path, stats.isDirectory() ? EMPTY_FOLDER : stampOf(stats));
    };
    for (let start = 0; start < paths.length; start += PARALLEL_COPIES) {
      const batch = paths.slice(start, start + PARALLEL_COPIES);
      await Promise.all(batch.map((path) => make(path).catch(ifMissing)));
    }
  }

  private async remove(path: string, origin: string | undefined): Promise<void> {
    const file = join(this.dir, path);
    this.made.delete(path);
    if (isBehindLink(file)) return;
    // A folder that was empty may hold a command's output by now.
    if (origin === EMPTY_FOLDER) return pruneEmptyFolders(join(file, '_'), this.dir);
    await removeTree(file).catch(ifMissing);
    await pruneEmptyFolders(file, this.dir);
  }

  private async place(path: string, layer: Layer): Promise<void> {
    const [source, file] = [join(this.root, path), join(this.dir, path)];
    const layered = layer.files.get(path);
    if (layered) return writeState(file, layered);
    const stats = await fs.lstat(source);
    await fs.mkdir(stats.isDirectory() ? file : dirname(file), { recursive: true });
    if (stats.isSymbolicLink()) {
      const isFolder = (await fs.stat(source).catch(() => undefined))?.isDirectory();
      return fs.symlink(await this.redirect.linkTarget(path), file, isFolder ? 'junction' : 'file');
    }
    if (!stats.isFile()) return;
    const content = await this.redirect.content(path);
    if (content === undefined) await fs.copyFile(source, file, constants.COPYFILE_FICLONE);
    else await fs.writeFile(file, content, { mode: stats.mode });
    if (!this.everUnignored.has(path)) {
      await fs.utimes(file, stats.atimeMs / 1000, stats.mtimeMs / 1000);
    }
  }
}

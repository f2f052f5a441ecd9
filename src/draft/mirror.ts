import { constants } from 'node:fs';
import * as fs from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ifMissing } from '../util/errors';
import { removeTree } from '../util/remove-tree';
import { isBehindLink, pruneEmptyFolders, readState, writeState } from '../workspace/disk';
import { ABSENT } from '../workspace/workspace';
import { type Listing, listTree } from './list-tree';
import { Redirect } from './redirect';
import { fingerprint, type Harvest, ignoreRules, type Layer } from './stage';

const PARALLEL_COPIES = 32;

function differing(a: Listing, b: Listing): string[] {
  return [...new Set([...a.keys(), ...b.keys()])].filter((path) => a.get(path) !== b.get(path));
}

/** A copy of the workspace that follows it, file by changed file. */
export class Mirror {
  readonly redirect: Redirect;
  /** What each path in the copy was made from: a real file, or a file of the layer. */
  private sources: Listing | undefined;
  /** The copy's source files as we left them. */
  private snapshot: Listing = new Map();

  constructor(
    private readonly root: string,
    readonly dir: string,
  ) {
    this.redirect = new Redirect(root, dir);
  }

  async sync(layer: Layer): Promise<void> {
    const earlier = this.sources ?? new Map();
    if (!this.sources) {
      await removeTree(this.dir);
      await fs.mkdir(this.dir, { recursive: true });
      await this.redirect.findOutsideInstalls();
      this.snapshot = new Map();
    }
    this.sources = undefined;
    const sources = await listTree(this.root);
    // A worktree's .git file names the real repository.
    sources.delete('.git');
    for (const [path, state] of layer) {
      if (state.kind === 'absent') sources.delete(path);
      else sources.set(path, fingerprint(state));
    }

    const stale = [...new Set([...differing(earlier, sources), ...(await this.touched())])];
    if (earlier.size > 0) for (const path of stale) await this.remove(path);
    const wanted = stale.filter((path) => sources.has(path));
    while (wanted.length > 0) {
      await Promise.all(
        wanted.splice(0, PARALLEL_COPIES).map((path) => this.place(path, layer).catch(ifMissing)),
      );
    }
    this.sources = sources;
    this.snapshot = await listTree(this.dir, ignoreRules(this.dir));
  }

  /** What has changed in the copy since the last sync. */
  async collect(): Promise<Harvest> {
    const harvest: Harvest = new Map();
    for (const path of await this.touched()) {
      const file = join(this.dir, path);
      const isGone = isBehindLink(file) || (await fs.lstat(file).catch(ifMissing))?.isDirectory();
      harvest.set(path, isGone ? ABSENT : await readState(file, path).catch((error) => error));
    }
    return harvest;
  }

  private async touched(): Promise<string[]> {
    return differing(this.snapshot, await listTree(this.dir, ignoreRules(this.dir)));
  }

  private async remove(path: string): Promise<void> {
    const file = join(this.dir, path);
    if (isBehindLink(file)) return;
    await removeTree(file).catch(ifMissing);
    await pruneEmptyFolders(file, this.dir);
  }

  private async place(path: string, layer: Layer): Promise<void> {
    const [source, file] = [join(this.root, path), join(this.dir, path)];
    if (isBehindLink(file)) return;
    const layered = layer.get(path);
    if (layered) return writeState(file, layered);
    await fs.mkdir(dirname(file), { recursive: true });
    const stats = await fs.lstat(source);
    if (stats.isSymbolicLink()) {
      const isFolder = (await fs.stat(source).catch(() => undefined))?.isDirectory();
      return fs.symlink(await this.redirect.linkTarget(path), file, isFolder ? 'junction' : 'file');
    }
    const content = await this.redirect.content(path);
    if (content !== undefined) return fs.writeFile(file, content, { mode: stats.mode });
    await fs.copyFile(source, file, constants.COPYFILE_FICLONE);
  }
}

import { mkdirSync, rmdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { inSlices } from '../../util/async';
import { removeMisnamed } from '../../util/remove-tree';
import { traced } from '../../util/trace';
import { isBehindLink, readState } from '../../workspace/disk';
import { GitRules } from '../../workspace/git-rules';
import { EMPTY_FOLDER, type Listing, stampAt, stampOf } from '../../workspace/list-tree';
import { allInside, ancestorsOf } from '../../workspace/paths';
import { ABSENT } from '../../workspace/workspace';
import type { Tree } from '../back-end';
import type { Checkout } from '../checkout';
import { type Layer, misnamed, type Touched } from '../layer';
import type { Content } from '../place';
import type { Comparison, CopyIndex, Difference, WalkOptions } from './copy-index';
import { isDrafted, originOf, Placer } from './placer';
import type { Redirect } from './redirect';

/** What a copy lacks to be the real tree with a layer on top. */
export interface Plan {
  /** These differences are to be brought over from the real tree. */
  news: Difference[];
  /** Returns the real files that had to be left out, split into ignored files and sources. */
  carryOut(onFile: () => void): Promise<{ ignored: string[]; sources: string[] }>;
}

/** A copy of a folder that follows it, file by changed file. */
export class TreeCopy implements Tree {
  /**
   * Holds what the last command changed, except ignored files. It is undefined if something may
   * have run since.
   */
  private changed: Comparison | undefined;
  /** Until a command runs, nothing here has been built. */
  private isUnused = false;
  private usedUntil = Date.now();
  /** Output may have been built from another version of these files. */
  private readonly disturbed = new Set<string>();

  constructor(
    readonly real: string,
    readonly dir: string,
    readonly entries: CopyIndex,
    private readonly checkout: Checkout,
    private readonly redirect: Redirect | undefined,
  ) {}

  get written(): string {
    return this.dir;
  }

  async plan(
    layer: Layer,
    walk: Pick<WalkOptions, 'signal' | 'onFile'>,
    hasJobs: boolean,
  ): Promise<Plan> {
    const { real, entries } = this;
    const files = layer.filesIn(real);
    const rules = new GitRules(real, [this.dir, real], files.keys());
    const placer = this.placer();
    await this.takeBack(
      (hasJobs ? undefined : this.changed) ?? (await this.findChanged(layer)),
      placer,
    );
    this.changed = { differences: [], misnamed: [] };
    const hidden = new Set(allInside(real, layer.hidden));
    for (const path of hidden) if (entries.get(path)) await placer.remove(path);

    const skips = (path: string): boolean => hidden.has(path);
    const found = await entries.compare({ ...walk, dir: real, side: 'origin', skips });
    const news = found.differences.filter(this.showsThrough(files));
    const carryOut: Plan['carryOut'] = async (onFile) => {
      const leftOut = [...found.misnamed];
      await inSlices(news, (difference) => {
        walk.signal?.throwIfAborted();
        if (difference.stats && !difference.isFolder) onFile();
        return this.follow(difference, placer, rules, leftOut);
      });
      await this.lay(files, news, placer);
      const sorted = { ignored: [] as string[], sources: [] as string[] };
      for (const path of leftOut) {
        sorted[(await rules.ignores(path, false)) ? 'ignored' : 'sources'].push(join(real, path));
      }
      [this.changed, this.isUnused] = [undefined, false];
      return sorted;
    };
    return { news, carryOut };
  }

  async touched(layer: Layer): Promise<Touched> {
    this.usedUntil = Date.now();
    this.changed = await this.findChanged(layer);
    const touched: Touched = new Map(this.changed.misnamed.map((path) => [path, misnamed(path)]));
    for (const { path, stats, isFolder } of this.changed.differences) {
      if (isFolder || (stats && !stats.isFile() && !stats.isSymbolicLink())) continue;
      const state = stats
        ? await readState(join(this.dir, path), path).catch((error) => error)
        : ABSENT;
      touched.set(path, state instanceof Error ? state : (this.redirect?.back(state) ?? state));
    }
    return touched;
  }

  async leftovers(below: string): Promise<Listing> {
    if (this.isUnused || isBehindLink(join(this.dir, below))) return new Map();
    const { differences } = await this.entries.compare({ dir: this.dir, side: 'made', below });
    const proposed = new Set(
      this.changed?.differences.flatMap(({ path, isFolder }) => (isFolder ? [] : path)),
    );
    const filled = new Set(differences.map(({ path }) => dirname(path)));
    const listing: Listing = new Map();
    for (const { path, stats, isFolder } of differences) {
      if (proposed.has(path) || (isFolder && filled.has(path))) continue;
      listing.set(path, !stats ? 'deleted' : isFolder ? EMPTY_FOLDER : stampOf(stats));
    }
    return listing;
  }

  /** The next sync brings back the real files that were changed or deleted. */
  async discard(paths: string[]): Promise<void> {
    if (this.isUnused) return;
    const placer = this.placer();
    for (const below of paths.filter((path) => !isBehindLink(join(this.dir, path)))) {
      const found = await this.entries.compare({ dir: this.dir, side: 'made', below });
      await this.takeBack(found, placer);
      for (const { path, isFolder } of found.differences) if (isFolder) await placer.remove(path);
      for (const folder of ancestorsOf(below).reverse()) {
        if (!this.entries.get(folder)) this.removeIfEmpty(folder);
      }
    }
    if (!paths.includes('')) return;
    [this.changed, this.isUnused] = [{ differences: [], misnamed: [] }, true];
  }

  private placer(): Placer {
    mkdirSync(this.dir, { recursive: true });
    return new Placer(this.real, this.dir, this.entries, this.redirect);
  }

  private async findChanged(layer: Layer): Promise<Comparison> {
    if (this.checkout.isGitData(this.real)) return { differences: [], misnamed: [] };
    const rules = new GitRules(this.real, [this.dir], layer.filesIn(this.real).keys());
    const skips = (path: string, isFolder: boolean): Promise<boolean> =>
      rules.ignores(path, isFolder);
    return this.entries.compare({ dir: this.dir, side: 'made', skips });
  }

  /** A folder that a command made stays, since it may hold ignored output. */
  private async takeBack({ differences, misnamed }: Comparison, placer: Placer): Promise<void> {
    for (const { path, stats, isFolder } of differences) {
      if (!isFolder && this.entries.get(path)) this.disturbed.add(path);
      if (!stats) this.entries.delete(path);
      else if (!isFolder) await placer.remove(path);
    }
    for (const folder of new Set(misnamed.map((path) => dirname(join(this.dir, path))))) {
      await removeMisnamed(folder).catch(traced(`Tidying ${folder}`));
    }
  }

  /** Whether a difference from the real tree is one that the layer does not account for. */
  private showsThrough(files: Content): (difference: Difference) => boolean {
    const present = [...files].flatMap(([path, { kind }]) => (kind === 'absent' ? [] : path));
    const [covering, holding] = [new Set(present), new Set(present.flatMap(ancestorsOf))];
    return ({ path, isFolder }) =>
      !holding.has(path) &&
      !(isFolder ? covering.has(path) : files.has(path)) &&
      !(covering.size > 0 && ancestorsOf(path).some((folder) => covering.has(folder)));
  }

  private async follow(
    { path, stats, isFolder }: Difference,
    placer: Placer,
    rules: GitRules,
    leftOut: string[],
  ): Promise<void> {
    if (isFolder) {
      if (stats) return placer.folder(path, stats.mode);
      this.entries.delete(path);
      return this.removeIfEmpty(path);
    }
    const known = this.entries.file(path);
    if (known && isDrafted(known)) this.disturbed.add(path);
    // What the draft's git has written stays whole.
    const isOwnGitData =
      known &&
      this.checkout.isGitData(join(this.real, path)) &&
      known.made !== stampAt(join(this.dir, path));
    if (isOwnGitData) return;
    if (!stats) return placer.remove(path);

    const mayBeOlderThanOutput =
      this.disturbed.has(path) || (!this.isUnused && stats.mtimeMs <= this.usedUntil);
    const isNew = mayBeOlderThanOutput && !(await rules.ignores(path, false));
    if (!(await placer.copy(path, stats, { isNew, rules }))) leftOut.push(path);
  }

  private async lay(files: Content, news: Difference[], placer: Placer): Promise<void> {
    const { entries } = this;
    const madeNow = new Set(news.flatMap(({ path, isFolder }) => (isFolder ? path : [])));
    for (const [path, { kind }] of files) {
      if (kind !== 'absent') continue;
      const isThere = entries.file(path) !== undefined;
      this.disturbed.add(path);
      if (!(entries.get(path) instanceof Map)) await placer.removeFile(path);
      // Accepting the draft removes the folders that it leaves empty.
      for (const folder of ancestorsOf(path).reverse()) {
        if (isThere || madeNow.has(folder)) this.removeIfEmpty(folder);
      }
    }
    // New build output may have come with the real files.
    const renewsAll = news.some(
      ({ path, isFolder }) => !isFolder && !this.checkout.isGitData(join(this.real, path)),
    );
    const writer = this.placer();
    for (const [path, state] of files) {
      if (state.kind === 'absent') continue;
      const isCurrent = entries.file(path)?.origin === originOf(state);
      if (!isCurrent || renewsAll) await writer.write(path, state);
    }
  }

  private removeIfEmpty(folder: string): void {
    try {
      if (isBehindLink(join(this.dir, folder))) return;
      rmdirSync(join(this.dir, folder));
      this.entries.delete(folder);
    } catch {
      // The folder is not empty, so it stays.
    }
  }
}

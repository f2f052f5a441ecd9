import { existsSync } from 'node:fs';
import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { removeTree } from '../../util/remove-tree';
import { traced } from '../../util/trace';
import { isBehindLink, pruneEmptyFolders } from '../../workspace/disk';
import { GitRules } from '../../workspace/git-rules';
import { EMPTY_FOLDER, type Listing, listTree, stampOf, statAt } from '../../workspace/list-tree';
import { allInside } from '../../workspace/paths';
import type { Tree } from '../back-end';
import type { Layer, Touched } from '../layer';
import type { Command } from '../place';
import { DraftFolder } from './draft-folder';
import { type OverlayParts, UpperFolder } from './upper-folder';

/** One tree's overlay: the real folder, the draft on that, and on top what commands write. */
export class OverlayTree implements Tree {
  private readonly draft: DraftFolder;
  private readonly upper: string;
  private readonly work: string;
  /** The upper folder may hold changes from a command whose end we did not see. */
  private isUncollected = true;

  constructor(
    readonly real: string,
    scratch: string,
    private readonly findInvisible: OverlayParts['findInvisible'],
  ) {
    this.draft = new DraftFolder(join(scratch, 'staged'), real);
    this.upper = join(scratch, 'upper');
    this.work = join(scratch, 'work');
  }

  get written(): string {
    return this.upper;
  }

  async stage(layer: Layer, { isCheck }: Command): Promise<void> {
    for (const dir of [this.upper, this.work]) await mkdir(dir, { recursive: true });
    // The user may have built since a file was drafted, which we cannot see without a long walk.
    await this.draft.sync(layer, { renewsAll: isCheck });
  }

  /** Call this once every tree is staged. */
  async clearUpper(layer: Layer, { background }: Command): Promise<void> {
    const { upper } = this;
    if (this.isUncollected) await this.touched(layer);
    this.isUncollected = !background;
    // Ignored output would otherwise hide a drafted file of the same name.
    const covered = new Set(await readdir(upper));
    for (const path of layer.filesIn(this.real).keys()) {
      if (!covered.has(path.split('/')[0] ?? '')) continue;
      const file = join(upper, path);
      // A command may have left a link here that leads anywhere.
      if (!isBehindLink(file)) await removeTree(file).catch(traced(`Uncovering ${path}`));
    }
  }

  /** Only one mount at a time may write to the upper folder, so a job's writes are thrown away. */
  mountArguments(stagedForJob: string | undefined): string[] {
    const { real, upper, work } = this;
    const top = stagedForJob
      ? ['--overlay-src', upper, '--tmp-overlay', real]
      : ['--overlay', upper, work, real];
    return ['--overlay-src', real, '--overlay-src', stagedForJob ?? this.draft.folder, ...top];
  }

  /**
   * Takes the command's changes out of the upper folder. Ignored output stays for the next command.
   */
  async touched(layer: Layer): Promise<Touched> {
    const { real: root, upper, findInvisible } = this;
    const files = layer.filesIn(root);
    const hidden = new Set(allInside(root, layer.hidden));
    const rules = new GitRules(root, [upper, this.draft.folder, root], files.keys());
    const touched = await new UpperFolder({
      root,
      upper,
      files,
      hidden,
      rules,
      findInvisible,
    }).collect();
    this.isUncollected = false;
    return touched;
  }

  async leftovers(below: string): Promise<Listing> {
    const start = join(this.upper, below);
    const stats = isBehindLink(start) ? undefined : statAt(start);
    if (!stats?.isDirectory()) return new Map(stats && [[below, stampOf(stats)]]);
    const isFolderBelow = (path: string): boolean =>
      [this.real, this.draft.folder].some((dir) => existsSync(join(dir, path)));
    const all = [...(await listTree(this.upper, undefined, below))];
    return new Map(all.filter(([path, stamp]) => stamp !== EMPTY_FOLDER || !isFolderBelow(path)));
  }

  async discard(paths: string[]): Promise<void> {
    const { upper } = this;
    for (const file of paths.map((path) => join(upper, path))) {
      if (!isBehindLink(file)) await removeTree(file).then(() => pruneEmptyFolders(file, upper));
    }
    if (paths.includes('')) this.draft.forgetWithdrawn();
  }
}

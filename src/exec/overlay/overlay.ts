import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { removeTree } from '../../util/remove-tree';
import { traced } from '../../util/trace';
import { isBehindLink, pruneEmptyFolders } from '../../workspace/disk';
import { git } from '../../workspace/git';
import { ignoreRules } from '../../workspace/gitignore';
import { EMPTY_FOLDER, type Listing, listTree } from '../../workspace/list-tree';
import { type Root, rootDir } from '../../workspace/workspace';
import { Layer, type Touched } from '../layer';
import type { Command, Content, Hidden, Place, Prepared } from '../place';
import type { Launch } from '../process/process-tree';
import { emptyTemp, type Sandbox } from '../sandbox/sandbox';
import { DraftFolder } from './draft-folder';
import { UpperFolder } from './upper-folder';

const PRINT_MISSING =
  'for path; do [ -e "./$path" ] || [ -L "./$path" ] || printf "%s\\0" "$path"; done';

/** Mounts the content over the workspace at its own path, so that links and absolute paths hold. */
export class Overlay implements Place {
  readonly isolation = 'overlay';
  readonly caveat = 'It runs in a sandbox, on the draft.';
  readonly dir: string;
  private readonly draft: DraftFolder;
  private readonly upper: string;
  private readonly work: string;
  private readonly temp: string;
  /** The upper folder may hold changes from a command whose end we did not see. */
  private isUncollected = true;

  constructor(
    private readonly roots: Root[],
    scratch: string,
    private readonly hidden: Hidden,
    private readonly sandbox: Sandbox,
  ) {
    this.dir = rootDir({ roots });
    this.draft = new DraftFolder(join(scratch, 'staged'), this.dir);
    this.upper = join(scratch, 'upper');
    this.work = join(scratch, 'work');
    this.temp = join(scratch, 'temp');
  }

  async prepare(content: Content, command: Command): Promise<Prepared> {
    const { background, isCheck } = command;
    const layer = new Layer(this.roots, content);
    for (const dir of [this.upper, this.work, this.temp]) await mkdir(dir, { recursive: true });
    // The user may have built since a file was drafted, which we cannot see without a long walk.
    await this.draft.sync(layer, { renewsAll: isCheck });
    if (this.isUncollected) await this.collect(layer);
    await this.uncover(layer);
    this.isUncollected = !background;
    return {
      launch: this.launchOf(command, await this.hidden.onDisk()),
      finish: async () =>
        layer.effectsOf(
          background ? new Map() : await this.collect(layer),
          this.hidden,
          this.isTracked,
        ),
    };
  }

  /** The upper folder does not tell a new file from one that was copied up, so git is asked. */
  private readonly isTracked = (path: string): Promise<boolean> =>
    git(this.dir, ['ls-files', '--', `:(literal)${path}`]).then(Boolean, () => false);

  async leftovers(): Promise<Listing> {
    const isFolderBelow = (path: string): boolean =>
      [this.dir, this.draft.folder].some((dir) => existsSync(join(dir, path)));
    const all = [...(await listTree(this.upper))];
    return new Map(all.filter(([path, stamp]) => stamp !== EMPTY_FOLDER || !isFolderBelow(path)));
  }

  async discardLeftovers(paths?: string[]): Promise<void> {
    const { upper } = this;
    await emptyTemp(this.temp);
    for (const file of paths?.map((path) => join(upper, path)) ?? []) {
      if (!isBehindLink(file)) await removeTree(file).then(() => pruneEmptyFolders(file, upper));
    }
    if (paths) return;
    await removeTree(upper);
    this.draft.forgetWithdrawn();
  }

  /** Ignored output would otherwise hide a drafted file of the same name. */
  private async uncover(layer: Layer): Promise<void> {
    const { upper } = this;
    const covered = new Set(await readdir(upper));
    for (const path of layer.files.keys()) {
      if (!covered.has(path.split('/')[0] ?? '')) continue;
      const file = join(upper, path);
      // A command may have left a link here that leads anywhere.
      if (!isBehindLink(file)) await removeTree(file).catch(traced(`Uncovering ${path}`));
    }
  }

  /** Only one mount at a time may write to the upper folder, so a job's writes are thrown away. */
  private launchOf(
    { argv, folder, network, background }: Omit<Command, 'text' | 'isCheck'>,
    hidden: string[],
  ): Launch {
    const { dir, upper, work, temp } = this;
    const top = background
      ? ['--overlay-src', upper, '--tmp-overlay', dir]
      : ['--overlay', upper, work, dir];
    const launch = this.sandbox.wrap(argv, {
      cwd: join(dir, folder),
      overlay: { dir, mounts: ['--overlay-src', dir, '--overlay-src', this.draft.folder, ...top] },
      writable: [],
      readOnly: [join(dir, '.git')],
      hidden,
      temp,
      network,
    });
    // The folder may exist only inside the mount.
    return { ...launch, cwd: dir };
  }

  /** Takes the command's changes out of the upper folder. Ignored output stays for the next. */
  private async collect({ files }: Layer): Promise<Touched> {
    const { dir: root, upper } = this;
    const findInvisible = async (paths: string[]): Promise<string[]> => {
      const probe = ['/bin/sh', '-c', PRINT_MISSING, 'redline', ...paths];
      const { argv, env } = this.launchOf(
        { argv: probe, folder: '', network: false, background: false },
        [],
      );
      const { stdout } = await promisify(execFile)(argv[0] ?? '', argv.slice(1), { env });
      return stdout.split('\0').filter(Boolean);
    };
    const ignore = ignoreRules(upper, this.draft.folder, root);
    const touched = await new UpperFolder({ root, upper, files, ignore, findInvisible }).collect();
    this.isUncollected = false;
    return touched;
  }
}

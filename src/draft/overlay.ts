import { execFile } from 'node:child_process';
import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Enclosure } from '../sandbox/site';
import type { Launch } from '../shell/process-tree';
import type { SiteRequest } from '../shell/site';
import { removeTree } from '../util/remove-tree';
import { isBehindLink } from '../workspace/disk';
import { LayerFolder } from './layer-folder';
import { type Harvest, ignoreRules, type Layer, type Stage, type StagedCommand } from './stage';
import { UpperLayer } from './upper-layer';

const PRINT_MISSING =
  'for path; do [ -e "./$path" ] || [ -L "./$path" ] || printf "%s\\0" "$path"; done';

/** Mounts the layer over the workspace at its own path, so that links and absolute paths hold. */
export class Overlay {
  private readonly staged: LayerFolder;
  private readonly upper: string;
  private readonly work: string;
  /** The upper folder may hold changes from a command whose end we did not see. */
  private hasLeftovers = true;

  constructor(
    private readonly root: string,
    folder: string,
  ) {
    this.staged = new LayerFolder(join(folder, 'staged'), root);
    this.upper = join(folder, 'upper');
    this.work = join(folder, 'work');
  }

  within(enclosure: Enclosure): Stage {
    return {
      isolation: 'overlay',
      caveat: 'It runs in a sandbox, on the draft.',
      enter: (layer, request) => this.enter(layer, request, enclosure),
    };
  }

  private async enter(
    layer: Layer,
    request: SiteRequest,
    enclosure: Enclosure,
  ): Promise<StagedCommand> {
    const { argv, network, background } = request;
    for (const dir of [this.upper, this.work, enclosure.temp]) {
      await mkdir(dir, { recursive: true });
    }
    await this.staged.sync(layer);
    if (this.hasLeftovers) await this.collect(layer, enclosure);
    await this.uncover(layer);
    this.hasLeftovers = !background;
    return {
      launch: this.launch(argv, enclosure, { network, keepsWrites: !background }),
      collect: async () => (background ? new Map() : this.collect(layer, enclosure)),
    };
  }

  /** Ignored output would otherwise hide a drafted file of the same name. */
  private async uncover(layer: Layer): Promise<void> {
    const { upper } = this;
    const covered = new Set(await readdir(upper));
    for (const path of layer.keys()) {
      if (!covered.has(path.split('/')[0] ?? '')) continue;
      const file = join(upper, path);
      // A command may have left a link here that leads anywhere.
      if (!isBehindLink(file)) {
        await removeTree(file).catch(() => {});
      }
    }
  }

  /** Only one mount at a time may write to the upper folder, so a job's writes are thrown away. */
  private launch(
    argv: string[],
    { sandbox, hidden, temp }: Enclosure,
    { network, keepsWrites }: { network: boolean; keepsWrites: boolean },
  ): Launch {
    const { root, upper, work } = this;
    const top = keepsWrites
      ? ['--overlay', upper, work, root]
      : ['--overlay-src', upper, '--tmp-overlay', root];
    const overlay = ['--overlay-src', root, '--overlay-src', this.staged.folder, ...top];
    return sandbox.wrap(argv, {
      cwd: root,
      overlay,
      writable: [],
      readOnly: [join(root, '.git')],
      hidden,
      temp,
      network,
    });
  }

  private async collect(layer: Layer, enclosure: Enclosure): Promise<Harvest> {
    const { root, upper } = this;
    const findInvisible = async (paths: string[]): Promise<string[]> => {
      const probe = ['/bin/sh', '-c', PRINT_MISSING, 'redline', ...paths];
      const { argv, env } = this.launch(
        probe,
        { ...enclosure, hidden: [] },
        { network: false, keepsWrites: true },
      );
      const { stdout } = await promisify(execFile)(argv[0] ?? '', argv.slice(1), { env });
      return stdout.split('\0').filter(Boolean);
    };
    const ignore = ignoreRules(upper, this.staged.folder, root);
    const harvest = await new UpperLayer({ root, upper, layer, ignore, findInvisible }).collect();
    this.hasLeftovers = false;
    return harvest;
  }
}

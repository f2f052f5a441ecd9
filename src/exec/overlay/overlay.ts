import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { newId, sha256 } from '../../util/hash';
import type { LiveView, PlaceContext, PreparedTrees, Start, Tree } from '../back-end';
import { DraftPlace } from '../draft-place';
import type { Layer } from '../layer';
import { CANNOT_RENAME } from '../obstacles';
import type { Command } from '../place';
import type { Launch } from '../process/process-tree';
import { emptyTemp, type Sandbox } from '../sandbox/sandbox';
import { LiveOverlay } from './live-overlay';
import { OverlayTree } from './overlay-tree';

const PRINT_MISSING =
  'for path; do [ -e "./$path" ] || [ -L "./$path" ] || printf "%s\\0" "$path"; done';

/** Mounts the content over the checkout at its own path, so that links and absolute paths hold. */
export class Overlay extends DraftPlace {
  readonly isolation = 'contained';
  readonly caveat = 'It runs in a sandbox, on the draft.';
  readonly dir: string;
  private readonly overlays: OverlayTree[];
  private readonly temp: string;

  constructor(
    context: PlaceContext,
    protected override readonly sandbox: Sandbox,
  ) {
    super(context, sandbox);
    const { checkout, scratch } = context;
    this.dir = checkout.dir;
    this.temp = join(scratch, 'temp');
    this.overlays = checkout.trees.map((real) => {
      const findInvisible = async (paths: string[]): Promise<string[]> =>
        (await this.ask(real, ['/bin/sh', '-c', PRINT_MISSING, 'redline', ...paths]))
          .split('\0')
          .filter(Boolean);
      return new OverlayTree(real, join(scratch, sha256(real).slice(0, 8)), findInvisible);
    });
  }

  override async discardLeftovers(paths?: string[]): Promise<void> {
    // A running job has its files, and perhaps its mounts, in the temp folder.
    await Promise.all([
      super.discardLeftovers(paths),
      this.jobs.size === 0 && emptyTemp(this.temp),
    ]);
  }

  async rest(): Promise<void> {}

  protected get tempFolder(): string {
    return '/tmp';
  }

  protected async trees(): Promise<Tree[]> {
    return this.overlays;
  }

  protected findHidden(): Promise<string[]> {
    return this.context.findHidden('this turn');
  }

  protected async show(layer: Layer, command: Command): Promise<PreparedTrees> {
    await mkdir(this.temp, { recursive: true });
    for (const overlay of this.overlays) await overlay.stage(layer, command);
    for (const overlay of this.overlays) {
      if (!this.checkout.isGitData(overlay.real)) await overlay.clearUpper(layer, command);
    }
    return { doubts: () => [], obstacles: [CANNOT_RENAME] };
  }

  protected startLive(layer: Layer): Promise<LiveView> {
    return LiveOverlay.start(
      join(this.context.scratch, 'jobs', newId()),
      this.checkout.trees,
      layer,
    );
  }

  protected launchOf({ argv, live: view, ...access }: Start): Launch {
    const live = view instanceof LiveOverlay ? view : undefined;
    const mounts = this.overlays.map((overlay) => ({
      dir: overlay.real,
      args: overlay.mountArguments(live?.stagedFor(overlay.real)),
    }));
    const visible = [...access.visible, ...(live ? [live.inbox] : [])];
    const launch = this.sandbox.wrap(live?.wrap(argv) ?? argv, {
      ...access,
      visible,
      mounts,
      readOnly: [],
      temp: this.temp,
    });
    return { ...launch, onChannel: live?.connect };
  }
}

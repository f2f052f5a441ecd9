import { join } from 'node:path';
import { Copy } from '../exec/copy/copy';
import { Overlay } from '../exec/overlay/overlay';
import type { Hidden, Place } from '../exec/place';
import { realFiles } from '../exec/real';
import { findSandbox, type Probe } from '../exec/sandbox/probe';
import { credentialPaths } from '../exec/sandbox/sandbox';
import { sandboxedFiles } from '../exec/sandbox/sandboxed-files';
import { findSecrets } from '../exec/sandbox/secrets';
import type { Boundary } from '../policy/boundary';
import { Problem } from '../util/errors';
import { type Release, tryLock } from '../util/lock';
import { realLocation } from '../workspace/disk';
import { relativeInside } from '../workspace/paths';
import { rootDir } from '../workspace/workspace';
import type { Host } from './host';

/** The draft has two places, so that checks never see what the agent's commands left behind. */
export type PlaceName = 'real' | 'draft' | 'checks';

/** Chooses where a chat's commands run, by the mode at the time of each. */
export class Places {
  private readonly kept = new Map<PlaceName, Place>();
  private release: Release | undefined;
  private latest: { boundary: Boundary; secrets?: Promise<string[]> } | undefined;

  /** `scratch` holds all that commands leave behind outside the workspace. */
  constructor(
    private readonly host: Host,
    readonly scratch: string,
    /** Held while a place remembers what is in `scratch`, so that clean-up leaves it. */
    private readonly lockFile: string,
  ) {}

  async get(name: PlaceName, boundary: Boundary): Promise<Place> {
    if (this.latest?.boundary !== boundary) this.latest = { boundary };
    this.release ??= tryLock(this.lockFile);
    if (name === 'real') return this.onRealFiles();
    const folder = name === 'draft' ? this.scratch : join(this.scratch, name);
    const place = this.kept.get(name) ?? (await this.onDraft(realLocation(folder)));
    this.kept.set(name, place);
    return place;
  }

  /** After this, `scratch` may be removed. */
  reset(): void {
    this.kept.clear();
    this.release?.();
    this.release = undefined;
  }

  private async onRealFiles(): Promise<Place> {
    const { workspace } = this.host;
    const dir = rootDir(workspace);
    if (!this.isRestricted()) return realFiles(dir);
    const { sandbox, problem } = await this.probe();
    if (!sandbox) return realFiles(dir, problem);
    const others = workspace.roots.slice(1).flatMap((root) => root.dir ?? []);
    const temp = realLocation(join(this.scratch, 'temp'));
    return sandboxedFiles([dir, ...others], temp, this.hidden, sandbox);
  }

  private async onDraft(folder: string): Promise<Place> {
    const { workspace } = this.host;
    if (relativeInside(rootDir(workspace), folder) !== undefined) {
      throw new Problem(
        "Commands cannot run on a draft, because Redline's own folder is inside the workspace. Set REDLINE_HOME to a folder outside it.",
      );
    }
    const probe = await this.probe();
    const wanted = (): Probe | undefined => (this.isRestricted() ? probe : undefined);
    return probe.sandbox?.hasOverlay
      ? new Overlay(workspace.roots, folder, this.hidden, probe.sandbox)
      : new Copy(workspace.roots, folder, this.hidden, wanted);
  }

  private isRestricted(): boolean {
    return this.host.settings().mode === 'restricted';
  }

  private probe(): Promise<Probe> {
    return this.host.sandbox?.() ?? findSandbox(this.host.home);
  }

  private readonly hidden: Hidden = {
    has: (path) => this.latest?.boundary.isHidden(path) ?? true,
    onDisk: async () => {
      const { latest, host } = this;
      // Once for each turn's boundary, since in a large repository it takes longer than a command.
      if (latest) latest.secrets ??= findSecrets(latest.boundary, host.workspace.roots);
      return [...credentialPaths(), realLocation(host.home), ...((await latest?.secrets) ?? [])];
    },
  };
}

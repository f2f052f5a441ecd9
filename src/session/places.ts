import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { workspaceFolder } from '../chat/store';
import { Checkout } from '../exec/checkout';
import { poolFolders } from '../exec/copy/pool';
import { HiddenFiles } from '../exec/hidden-files';
import type { FindHidden, Keeping, Place } from '../exec/place';
import { realFiles } from '../exec/real';
import { JobNetwork } from '../exec/sandbox/job-network';
import { findSandbox, type Probe } from '../exec/sandbox/probe';
import { credentialPaths } from '../exec/sandbox/sandbox';
import { sandboxedFiles } from '../exec/sandbox/sandboxed-files';
import { secretsFolder } from '../mcp/secret-store';
import type { Boundary } from '../policy/boundary';
import { Problem } from '../util/errors';
import { defaultHome } from '../util/home';
import { type Release, tryLock } from '../util/lock';
import { traced } from '../util/trace';
import { realLocation } from '../workspace/disk';
import { statAt } from '../workspace/list-tree';
import { isWithin } from '../workspace/paths';
import { rootDir } from '../workspace/workspace';
import type { Host } from './host';

/** The draft has two places, so that checks never see what the agent's commands left behind. Proof adds more for checks. */
export type PlaceName = 'real' | 'draft' | `checks${number | ''}`;

/** Without privileges, Linux refuses an overlay on a folder with a volume mounted inside. */
async function holdsAVolume({ trees }: Checkout): Promise<boolean> {
  const table = await readFile('/proc/self/mountinfo', 'utf8').catch(traced('Listing mounts', ''));
  return table.split('\n').some((line) => {
    const dir = line
      .split(' ')[4]
      ?.replace(/\\(\d{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8)));
    return dir && trees.some((tree) => dir.startsWith(`${tree}/`));
  });
}

/** Chooses where a chat's commands run, by the mode at the time of each. */
export class Places {
  private readonly kept = new Map<PlaceName, Place>();
  private readonly hiddenFiles: HiddenFiles;
  private release: Release | undefined;
  private latest: { boundary: Boundary; hidden?: Promise<string[]> } | undefined;
  private found: Promise<Checkout> | undefined;
  private network: JobNetwork | undefined;

  /** `scratch` holds all that commands leave behind outside the workspace, copies aside. */
  constructor(
    private readonly host: Host,
    readonly scratch: string,
    /** Held while a place remembers what is in `scratch`, so that clean-up leaves it. */
    private readonly lockFile: string,
  ) {
    const folder = workspaceFolder(host.home, host.workspace.roots);
    this.hiddenFiles = new HiddenFiles(join(folder, 'hidden-files.json'));
  }

  async get(name: PlaceName, boundary: Boundary): Promise<Place> {
    if (this.latest?.boundary !== boundary) this.latest = { boundary };
    this.release ??= tryLock(this.lockFile);
    if (name === 'real') return this.onRealFiles();
    const folder = name === 'draft' ? this.scratch : join(this.scratch, name);
    const place = this.kept.get(name) ?? (await this.onDraft(realLocation(folder)));
    this.kept.set(name, place);
    return place;
  }

  /** Where the agent's commands on the draft have run, if any has. */
  get ofAgent(): Place | undefined {
    return this.kept.get('draft');
  }

  /** Call it when the chat is idle. Checks make their output anew, so theirs is never needed. */
  async rest(leftovers: Keeping): Promise<void> {
    for (const [name, place] of this.kept) {
      const own = name !== 'draft' && leftovers === 'needed' ? 'spare' : leftovers;
      await place.rest(own).catch(traced('Putting a copy away'));
    }
  }

  /** After this, `scratch` may be removed. */
  async reset(leftovers: Keeping): Promise<void> {
    await this.rest(leftovers);
    this.kept.clear();
    this.found = undefined;
    this.release?.();
    this.release = undefined;
  }

  private async onRealFiles(): Promise<Place> {
    const dir = rootDir(this.host.workspace);
    if (!this.isRestricted()) return realFiles(dir);
    const { sandbox, problem } = await this.probe();
    if (!sandbox) return realFiles(dir, problem);
    const temp = realLocation(join(this.scratch, 'temp'));
    this.network ??= new JobNetwork(sandbox);
    return sandboxedFiles(await this.checkout(), temp, this.findHidden, sandbox, this.network);
  }

  private async onDraft(scratch: string): Promise<Place> {
    const { workspace, home } = this.host;
    const [checkout, probe] = await Promise.all([this.checkout(), this.probe()]);
    const pool = poolFolders(home).find((folder) => !checkout.has(folder));
    if (!pool || isWithin(rootDir(workspace), scratch)) {
      throw new Problem(
        "Commands cannot run on a draft, because Redline's own folder is inside the workspace. Set REDLINE_HOME to a folder outside it.",
      );
    }
    const { findHidden, isRestricted } = this;
    const isHidden = (path: string): boolean => this.latest?.boundary.isHidden(path) ?? true;
    const surroundings = { checkout, scratch, findHidden, isHidden, isRestricted };
    const mayOverlay = this.host.settings().isolation === 'auto' && !checkout.has(scratch);
    if (mayOverlay && probe.sandbox?.hasOverlay && !(await holdsAVolume(checkout))) {
      const { Overlay } = await import('../exec/overlay/overlay');
      return new Overlay(surroundings, probe.sandbox);
    }
    const { Copy } = await import('../exec/copy/copy');
    return new Copy(surroundings, probe, pool);
  }

  private readonly isRestricted = (): boolean => this.host.settings().mode === 'restricted';

  private checkout(): Promise<Checkout> {
    this.found ??= Checkout.of(this.host.workspace.roots);
    return this.found;
  }

  private probe(): Promise<Probe> {
    return this.host.sandbox?.() ?? findSandbox(this.host.home);
  }

  readonly findHidden: FindHidden = async (age) => {
    const { latest, host } = this;
    const { workTrees } = await this.checkout();
    if (latest && (age === 'now' || !latest.hidden)) {
      const { patterns, hidesOnDisk } = latest.boundary;
      latest.hidden = this.hiddenFiles.find(workTrees, [...patterns.values()].flat(), hidesOnDisk);
    }
    const own = [realLocation(host.home), secretsFolder(defaultHome()), ...poolFolders(host.home)];
    return [...[...credentialPaths(), ...own].filter(statAt), ...((await latest?.hidden) ?? [])];
  };
}

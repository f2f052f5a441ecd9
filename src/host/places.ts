import { join } from 'node:path';
import type { HiddenFile } from '../checks/executor';
import { poolFolders } from '../exec/copy/pool';
import type { FindHidden, Place, Retention } from '../exec/place';
import { realFiles } from '../exec/real';
import { JobNetwork } from '../exec/sandbox/job-network';
import { findSandbox, type Probe } from '../exec/sandbox/probe';
import { sandboxedFiles } from '../exec/sandbox/sandboxed-files';
import { holdsAVolume } from '../exec/sandbox/volumes';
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
import { SecretFiles, settingsIn } from './secret-files';

/**
 * The draft has two places, so that checks never see what the agent's commands left behind. Proof
 * adds more for checks. The `private` one sees hidden files, so nothing of it serves another run.
 */
export type PlaceName = 'real' | 'draft' | 'private' | `checks${number | ''}`;

/** Chooses where a chat's commands run, by the mode at the time of each command. */
export class Places {
  private readonly kept = new Map<PlaceName, Place>();
  readonly secrets: SecretFiles;
  private release: Release | undefined;
  private latest:
    | { boundary: Boundary; hidden?: Promise<string[]>; inGit: Map<string, Promise<string[]>> }
    | undefined;

  private network: JobNetwork | undefined;

  /** `scratch` holds all that commands leave behind outside the workspace, copies aside. */
  constructor(
    private readonly host: Host,
    readonly scratch: string,
    /**
     * This lock is held while a place remembers what is in `scratch`, so that clean-up leaves that
     * folder alone.
     */
    private readonly lockFile: string,
  ) {
    this.secrets = new SecretFiles(host);
  }

  async get(name: PlaceName, boundary: Boundary): Promise<Place> {
    if (this.latest?.boundary !== boundary) this.latest = { boundary, inGit: new Map() };
    this.release ??= tryLock(this.lockFile);
    if (name === 'real') return this.onRealFiles();
    const folder = name === 'draft' ? this.scratch : join(this.scratch, name);
    const place = this.kept.get(name) ?? (await this.onDraft(realLocation(folder)));
    this.kept.set(name, place);
    return place;
  }

  /** Searches git's history while the model thinks, so that the turn's checks need not wait for that. */
  async prepareChecks(boundary: Boundary): Promise<void> {
    await this.get('checks', boundary);
    for (const { top } of (await this.secrets.checkout()).repositories)
      await this.findHiddenInGit(top);
  }

  /** The place where the agent's commands on the draft have run, if any has. */
  get ofAgent(): Place | undefined {
    return this.kept.get('draft');
  }

  /**
   * Call this when the chat is idle. Checks make their output anew, so their leftovers are never
   * needed.
   */
  async rest(leftovers: Retention): Promise<void> {
    for (const [name, place] of this.kept) {
      const own = name !== 'draft' && leftovers === 'needed' ? 'spare' : leftovers;
      await place.rest(name === 'private' ? 'removed' : own).catch(traced('Putting a copy away'));
    }
  }

  /** Lets go of every place, after which `scratch` may be removed. */
  async reset(leftovers: Retention): Promise<void> {
    await this.rest(leftovers);
    this.kept.clear();
    this.secrets.forgetCheckout();
    this.release?.();
    this.release = undefined;
  }

  private async onRealFiles(): Promise<Place> {
    const dir = rootDir(this.host.workspace);
    if (!this.isRestricted()) return realFiles(dir);
    const { sandbox, problem } = await this.probe();
    if (!sandbox) return realFiles(dir, problem);
    const scratch = realLocation(join(this.scratch, 'real'));
    this.network ??= new JobNetwork(sandbox);
    return sandboxedFiles(
      await this.secrets.checkout(),
      scratch,
      this.findHidden,
      sandbox,
      this.network,
    );
  }

  private async onDraft(scratch: string): Promise<Place> {
    const { workspace, home } = this.host;
    const [checkout, probe] = await Promise.all([this.secrets.checkout(), this.probe()]);
    const pool = poolFolders(home).find((folder) => !checkout.has(folder));
    if (!pool || isWithin(rootDir(workspace), scratch)) {
      throw new Problem(
        "Commands cannot run on a draft, because Redline's own folder is inside the workspace. Set REDLINE_HOME to a folder outside it.",
      );
    }
    const { findHidden, findHiddenInGit, isRestricted } = this;
    const isHidden = (path: string): boolean => this.latest?.boundary.isHidden(path) ?? true;
    const context = { checkout, scratch, findHidden, findHiddenInGit, isHidden, isRestricted };
    const mayOverlay = this.host.settings().isolation === 'auto' && !checkout.has(scratch);
    if (mayOverlay && probe.sandbox?.hasOverlay && !checkout.trees.some(holdsAVolume)) {
      const { Overlay } = await import('../exec/overlay/overlay');
      return new Overlay(context, probe.sandbox);
    }
    const { Copy } = await import('../exec/copy/copy');
    return new Copy(context, probe, pool);
  }

  private readonly isRestricted = (): boolean => this.host.settings().mode === 'restricted';

  private probe(): Promise<Probe> {
    return this.host.sandbox?.() ?? findSandbox(this.host.home);
  }

  readonly findHidden: FindHidden = async (age) => {
    const { latest } = this;
    if (latest && (age === 'now' || !latest.hidden))
      latest.hidden = this.secrets.find(latest.boundary);
    return [...this.ownFolders().filter(statAt), ...((await latest?.hidden) ?? [])];
  };

  /** Lists the user's hidden files in the checkout, those nearest to its top first. */
  async hiddenInCheckout(): Promise<HiddenFile[]> {
    const checkout = await this.secrets.checkout();
    const own = this.ownFolders();
    return (await this.findHidden('this turn'))
      .filter((file) => checkout.has(file) && !own.some((dir) => isWithin(dir, file)))
      .map((file) => ({ file, name: checkout.nameOf(file), text: () => settingsIn(file) }));
  }

  private ownFolders(): string[] {
    const { home } = this.host;
    return [realLocation(home), secretsFolder(defaultHome()), ...poolFolders(home)];
  }

  /** A repository is searched once a turn. */
  readonly findHiddenInGit = async (top: string): Promise<string[]> => {
    const { latest } = this;
    if (!latest) return [];
    const found = latest.inGit.get(top) ?? this.secrets.findInGit(top, latest.boundary);
    latest.inGit.set(top, found);
    return found;
  };
}

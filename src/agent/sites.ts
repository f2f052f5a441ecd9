import { join } from 'node:path';
import { copyStage } from '../draft/copy';
import { Mirror } from '../draft/mirror';
import { Overlay } from '../draft/overlay';
import { type DraftView, draftSite } from '../draft/site';
import type { Stage } from '../draft/stage';
import type { Boundary } from '../policy/boundary';
import { credentialPaths, type Sandbox } from '../sandbox/confinement';
import { findSandbox, type Probe } from '../sandbox/probe';
import { findSecrets } from '../sandbox/secrets';
import { type Enclosure, sandboxedFiles } from '../sandbox/site';
import { realFiles, type Site } from '../shell/site';
import { Problem } from '../util/errors';
import { realLocation } from '../workspace/disk';
import { relativeInside } from '../workspace/paths';
import { rootDir } from '../workspace/workspace';
import type { Host } from './host';

/** Chooses where a chat's commands run, by the mode at the time of each. */
export class Sites {
  private secrets: { boundary: Boundary; found: Promise<string[]> } | undefined;
  private overlay: Overlay | undefined;
  private mirror: Mirror | undefined;

  /** `scratch` holds all that commands leave behind outside the workspace. */
  constructor(
    private readonly host: Host,
    private readonly scratch: string,
  ) {}

  async onRealFiles(boundary: Boundary): Promise<Site> {
    const dir = rootDir(this.host.workspace);
    if (this.host.settings().mode !== 'restricted') return realFiles(dir);
    const probe = await this.probe();
    if (!probe.sandbox) return realFiles(dir, probe.problem);
    const others = this.host.workspace.roots.slice(1).flatMap((root) => root.dir ?? []);
    return sandboxedFiles([dir, ...others], await this.enclosure(probe.sandbox, boundary));
  }

  async onDraft(view: Omit<DraftView, 'roots'>): Promise<Site> {
    return draftSite(await this.stage(view.boundary), {
      ...view,
      roots: this.host.workspace.roots,
    });
  }

  /** After `scratch` has been removed. */
  reset(): void {
    this.overlay = undefined;
    this.mirror = undefined;
  }

  private async stage(boundary: Boundary): Promise<Stage> {
    const dir = rootDir(this.host.workspace);
    const probe = await this.probe();
    const { sandbox } = probe;
    const scratch = realLocation(this.scratch);
    if (relativeInside(dir, scratch) !== undefined) {
      throw new Problem(
        "Commands cannot run on a draft, because Redline's own folder is inside the workspace. Set REDLINE_HOME to a folder outside it.",
      );
    }
    if (sandbox?.hasOverlay) {
      this.overlay ??= new Overlay(dir, scratch);
      return this.overlay.within(await this.enclosure(sandbox, boundary));
    }
    this.mirror ??= new Mirror(dir, join(scratch, 'copy'));
    if (this.host.settings().mode !== 'restricted') return copyStage(this.mirror, undefined);
    return sandbox
      ? copyStage(this.mirror, await this.enclosure(sandbox, boundary))
      : copyStage(this.mirror, undefined, probe.problem);
  }

  private probe(): Promise<Probe> {
    return this.host.sandbox?.() ?? findSandbox(this.host.home);
  }

  private async enclosure(sandbox: Sandbox, boundary: Boundary): Promise<Enclosure> {
    const { home, workspace } = this.host;
    // Once for each turn's boundary, since in a large repository it takes longer than a command.
    if (this.secrets?.boundary !== boundary) {
      this.secrets = { boundary, found: findSecrets(boundary, workspace.roots) };
    }
    const hidden = [...credentialPaths(), realLocation(home), ...(await this.secrets.found)];
    return { sandbox, hidden, temp: realLocation(join(this.scratch, 'temp')) };
  }
}

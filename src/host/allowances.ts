import { join } from 'node:path';
import { z } from 'zod';
import { workspaceFolder } from '../chat/store';
import { type ProjectSettings, parseSettings, SETTINGS_NAME } from '../checks/project-settings';
import { allOf, Grants, NO_GRANTS } from '../exec/grants';
import { readStored, writeWhole } from '../util/stored';
import { readOptionalText } from '../workspace/read-text';
import type { Host } from './host';

const Answers = z.lazy(() =>
  z.object({
    version: z.literal(1),
    granted: Grants,
    declined: Grants,
    /** The user's answer on each content of `redline.json`, by its hash. */
    settings: z.record(z.string(), z.boolean()),
  }),
);
export type Answers = z.infer<typeof Answers>;

type AllowingHost = Pick<Host, 'home' | 'workspace' | 'settings' | 'projectText'>;

/** What the user has allowed in a workspace, by flags and by answers. It is kept outside the repository. */
export class Allowances {
  private readonly file: string;

  constructor(private readonly host: AllowingHost) {
    this.file = join(workspaceFolder(host.home, host.workspace.roots), 'grants.json');
  }

  /** This is read each time, since another window may have changed it. */
  async answers(): Promise<Answers> {
    return (
      (await readStored(this.file, Answers)) ?? {
        version: 1,
        granted: NO_GRANTS,
        declined: NO_GRANTS,
        settings: {},
      }
    );
  }

  async update(change: (answers: Answers) => Partial<Answers>): Promise<void> {
    const answers = await this.answers();
    await writeWhole(this.file, JSON.stringify({ ...answers, ...change(answers) }, null, 2));
  }

  /** Gives `redline.json` as it is written, approved or not. */
  async proposed(): Promise<ProjectSettings | undefined> {
    const { workspace, projectText, settings } = this.host;
    if (!settings().trusted || !workspace.roots[0]?.dir) return undefined;
    const text = await (projectText ? projectText() : readOptionalText(workspace, SETTINGS_NAME));
    return text === undefined ? undefined : parseSettings(text);
  }

  /** Gives as much of `redline.json` as is in effect. */
  async project(): Promise<Partial<ProjectSettings>> {
    const project = await this.proposed().catch(() => undefined);
    if (!project) return {};
    if ((await this.answers()).settings[project.hash]) return project;
    const { answers, usesProjectChecks } = this.host.settings();
    const { checks, ignore, format } = project;
    return answers === 'yolo'
      ? { checks, ignore, format }
      : usesProjectChecks
        ? { checks, ignore }
        : {};
  }

  /** Restricted mode allows nothing beyond the workspace, whatever has been granted. */
  async grants(): Promise<Grants> {
    const { share, services, network, mode } = this.host.settings();
    const all = allOf(
      { share, services, network },
      (await this.answers()).granted,
      await this.project(),
    );
    return mode === 'restricted' ? { ...NO_GRANTS, share: all.share } : all;
  }
}

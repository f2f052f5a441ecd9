import { join } from 'node:path';
import type { Boundary } from '../policy/boundary';
import { credentialPaths } from '../sandbox/confinement';
import { findSandbox } from '../sandbox/probe';
import { findSecrets } from '../sandbox/secrets';
import { type Enclosure, sandboxedFiles } from '../sandbox/site';
import { realFiles, type Site } from '../shell/site';
import { Problem } from '../util/errors';
import type { Host } from './host';

/** Chooses where one turn's commands run, by the mode at the time of each. */
export class Sites {
  private secrets: Promise<string[]> | undefined;

  constructor(
    private readonly host: Host,
    private readonly boundary: Boundary,
    private readonly chatFolder: string,
  ) {}

  readonly current = async (): Promise<Site> => {
    const [first, ...others] = this.host.workspace.roots;
    if (!first?.dir) throw new Problem('Commands cannot run here: the workspace is not on a disk.');
    if (this.host.settings().mode !== 'restricted') return realFiles(first.dir);
    const enclosure = await this.enclosure();
    if (typeof enclosure === 'string') return realFiles(first.dir, enclosure);
    return sandboxedFiles([first.dir, ...others.flatMap(({ dir }) => dir ?? [])], enclosure);
  };

  /** Or why there is none. */
  private async enclosure(): Promise<Enclosure | string> {
    const { home, workspace } = this.host;
    const probe = await findSandbox(home);
    if (!probe.sandbox) return probe.problem;
    // Once a turn, since the search takes longer than a command in a large repository.
    this.secrets ??= findSecrets(this.boundary, workspace.roots);
    const hidden = [...credentialPaths(), home, ...(await this.secrets)];
    return { sandbox: probe.sandbox, hidden, temp: join(this.chatFolder, 'temp') };
  }
}

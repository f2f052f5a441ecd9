import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { childEnvironment } from '../../util/environment';
import type { Listing } from '../../workspace/list-tree';
import { type Root, rootDir } from '../../workspace/workspace';
import { Layer } from '../layer';
import type { Command, Content, Effects, Hidden, Isolation, Place, Prepared } from '../place';
import type { Launch } from '../process/process-tree';
import type { Probe } from '../sandbox/probe';
import { emptyTemp } from '../sandbox/sandbox';
import { Redirect } from './redirect';
import { TreeCopy } from './tree-copy';

const NOT_COVERED =
  'It runs on a copy of the workspace with the draft. The copy does not stop it from using the network, or from changing files elsewhere, the real ones included.';

/** For systems without an overlay: commands run in a scratch copy of the workspace. */
export class Copy implements Place {
  readonly dir: string;
  private readonly temp: string;
  private readonly redirect: Redirect;
  private readonly tree: TreeCopy;

  constructor(
    private readonly roots: Root[],
    scratch: string,
    private readonly hidden: Hidden,
    /** Undefined while the mode asks for no sandbox. */
    private readonly probe: () => Probe | undefined,
  ) {
    const root = rootDir({ roots });
    this.dir = join(scratch, 'copy');
    this.temp = join(scratch, 'temp');
    this.redirect = new Redirect(root, this.dir);
    this.tree = new TreeCopy(root, this.dir, this.redirect);
  }

  get isolation(): Isolation {
    return this.probe()?.sandbox ? 'sandbox' : 'copy';
  }

  get caveat(): string {
    return this.probe()?.sandbox
      ? 'It runs in the sandbox, on a copy of the workspace with the draft.'
      : `${NOT_COVERED} ${this.probe()?.problem ?? ''}`.trim();
  }

  async prepare(content: Content, command: Command): Promise<Prepared> {
    const layer = new Layer(this.roots, content);
    await this.tree.sync(layer);
    const leak = await this.redirect.findLeak(command);
    const finish = async (): Promise<Effects> => {
      const touched = command.background ? new Map() : await this.tree.touched();
      const effects = await layer.effectsOf(touched, this.hidden, (path) => this.tree.had(path));
      if (leak) effects.doubts.unshift(`It may have used the real files, through ${leak}.`);
      return effects;
    };
    const launch = await this.launchOf(command);
    return { launch: { ...launch, env: this.redirect.environment(launch.env) }, finish };
  }

  leftovers(): Promise<Listing> {
    return this.tree.leftovers();
  }

  async discardLeftovers(paths?: string[]): Promise<void> {
    await Promise.all([this.tree.discardLeftovers(paths), emptyTemp(this.temp)]);
  }

  private async launchOf({ argv, folder }: Command): Promise<Launch> {
    const { dir, temp } = this;
    const cwd = join(dir, folder);
    const sandbox = this.probe()?.sandbox;
    if (!sandbox) return { argv, cwd, env: childEnvironment() };
    await mkdir(temp, { recursive: true });
    const hidden = (await this.hidden.onDisk()).flatMap((path) => [path, this.redirect.text(path)]);
    const readOnly = [join(dir, '.git')];
    return sandbox.wrap(argv, { cwd, writable: [dir], readOnly, hidden, temp, network: false });
  }
}

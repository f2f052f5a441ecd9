import { mkdir } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import pLimit from 'p-limit';
import * as z from 'zod';
import { readStored, writeWhole } from '../../util/stored';
import { someOf } from '../../util/text';
import { traced } from '../../util/trace';
import { isWithin, relativeInside } from '../../workspace/paths';
import type { LiveView, PlaceContext, PreparedTrees, Start, Tree } from '../back-end';
import { DraftPlace } from '../draft-place';
import type { Layer } from '../layer';
import { absent } from '../obstacles';
import type { Command, Isolation, Retention } from '../place';
import type { Launch } from '../process/process-tree';
import type { Probe } from '../sandbox/probe';
import { emptyTemp } from '../sandbox/sandbox';
import { CopyIndex, StoredFolders } from './copy-index';
import { type Claim, claimCopy, removeCopy } from './pool';
import { Relocation } from './relocation';
import { type Plan, TreeCopy } from './tree-copy';
import { Workload } from './workload';

const NOT_COVERED =
  'It runs on a copy of the workspace with the draft. The copy does not stop it from using the network, or from changing files elsewhere, the real ones included.';

/** Any entry may be out of date, since each is compared with the copy's file before it is trusted. */
const Contents = z.object({ version: z.literal(1), trees: z.array(StoredFolders) });

interface Opened {
  folder: string;
  copies: TreeCopy[];
  /** There is no relocation if a sandbox mounts the copy at the checkout's own path. */
  relocation: Relocation | undefined;
  bytes: number | undefined;
  isStored: boolean;
}

/** The trees keep their names, and their places beside each other. */
function pathsInCopy(trees: string[]): string[] {
  let shared = dirname(trees[0] ?? '');
  const holdsAll = (): boolean => trees.every((tree) => isWithin(shared, tree));
  while (!holdsAll() && dirname(shared) !== shared) shared = dirname(shared);
  return trees.map((tree) => (holdsAll() ? relative(shared, tree) : tree.replace(':', '')));
}

/** Runs commands in a copy of the checkout, for systems without an overlay. */
export class Copy extends DraftPlace {
  readonly isolation: Isolation;
  readonly caveat: string;
  private readonly serial = pLimit(1);
  private claim: Claim | undefined;
  private opened: Opened | undefined;

  constructor(
    context: PlaceContext,
    { sandbox, problem }: Probe,
    private readonly pool: string,
  ) {
    super(context, sandbox);
    this.isolation = sandbox?.canMount ? 'contained' : sandbox ? 'sandbox' : 'copy';
    this.caveat = sandbox
      ? 'It runs in the sandbox, on a copy of the workspace with the draft.'
      : `${NOT_COVERED} ${problem}`;
  }

  get dir(): string {
    return this.opened?.relocation?.redirect.inCopy(this.checkout.dir) ?? this.checkout.dir;
  }

  override async discardLeftovers(paths?: string[]): Promise<void> {
    await super.discardLeftovers(paths);
    // A running job has its files, and perhaps its mounts, in that folder.
    if (this.jobs.size === 0) await emptyTemp(join((await this.open()).folder, 'temp'));
  }

  rest(leftovers: Retention): Promise<void> {
    return this.serial(async () => {
      const { opened, claim } = this;
      if (!opened || this.jobs.size > 0) return;
      this.claim = undefined;
      if (leftovers === 'removed') {
        claim?.unlock();
        return removeCopy(opened.folder);
      }
      if (!claim) return;
      const { folder, copies, bytes, isStored } = opened;
      if (!isStored) {
        const contents = { version: 1, trees: copies.map(({ entries }) => entries) };
        await writeWhole(join(folder, 'contents.json'), JSON.stringify(contents)).catch(
          traced('Storing a copy'),
        );
        opened.isStored = true;
      }
      await claim.label({ bytes, isNeeded: leftovers === 'needed' }).finally(claim.unlock);
    });
  }

  protected get tempFolder(): string {
    return this.isolation === 'contained' ? '/tmp' : join(this.opened?.folder ?? '', 'temp');
  }

  protected async trees(): Promise<Tree[]> {
    return (await this.open()).copies;
  }

  protected findHidden(): Promise<string[]> {
    return this.context.findHidden('now');
  }

  protected override async existed(file: string): Promise<boolean> {
    return (await this.open()).copies.some(({ real, entries }) =>
      entries.file(relativeInside(real, file) ?? ''),
    );
  }

  protected async show(layer: Layer, command: Command): Promise<PreparedTrees> {
    const { checkout } = this;
    const opened = await this.open();
    const workload = new Workload(checkout.workTrees.join(' and '), command.onProgress);
    const walk = { signal: command.signal, onFile: workload.count };
    const plans: Plan[] = [];
    for (const copy of opened.copies) plans.push(await copy.plan(layer, walk, this.jobs.size > 0));
    await workload.admit(
      plans.flatMap(({ news }) => news),
      opened.folder,
    );
    opened.bytes = workload.bytes;
    // Copying a few files again is quicker than storing the list of all files.
    if (plans.some(({ news }) => news.length > 100)) opened.isStored = false;
    const leftOut = [];
    for (const plan of plans) leftOut.push(await plan.carryOut(workload.advance));
    workload.end();
    await mkdir(join(opened.folder, 'temp'), { recursive: true });

    const sources = leftOut.flatMap((files) => files.sources).map((file) => checkout.nameOf(file));
    const lacks =
      sources.length > 0 && command.isCheck
        ? [`The copy lacks ${someOf(sources)}, which could not be copied.`]
        : [];
    const relocation = await opened.relocation?.show(command);
    const uncopied = leftOut.flatMap((files) => [...files.sources, ...files.ignored]);
    return {
      tidy: relocation?.tidy,
      doubts: () => [...(relocation?.doubts() ?? []), ...lacks],
      obstacles: [
        absent(uncopied, checkout, 'could not be copied'),
        ...(relocation?.obstacles ?? []),
      ],
    };
  }

  /** A job works in the copy itself, so it is enough to bring that up to date. */
  protected async startLive(): Promise<LiveView> {
    const follow = async (layer: Layer, command: Command): Promise<void> => {
      await this.show(layer, { ...command, signal: new AbortController().signal, onProgress() {} });
    };
    return { follow, async end() {} };
  }

  protected launchOf({ argv, live: _, ...start }: Start): Launch {
    const { folder = '', copies = [], relocation } = this.opened ?? {};
    const access = { ...start, readOnly: [], temp: join(folder, 'temp') };
    if (!relocation && this.sandbox) {
      const mounts = copies.map(({ real, dir }) => ({ dir: real, args: ['--bind', dir, real] }));
      return this.sandbox.wrap(argv, { ...access, mounts });
    }
    const cwd = relocation?.redirect.inCopy(start.cwd) ?? '';
    const env = relocation?.environment(start.env) ?? {};
    const visible = [...start.visible, ...this.checkout.trees];
    return (
      this.sandbox?.wrap(argv, {
        ...access,
        cwd,
        env,
        visible,
        writable: [...start.writable, ...(relocation?.writable ?? [])],
      }) ?? { argv, cwd, env }
    );
  }

  private takeCopy(): Promise<Claim> {
    const ownerFile = join(this.context.scratch, 'copy-owner');
    return claimCopy(
      this.pool,
      this.checkout.trees,
      String(this.isolation === 'contained'),
      ownerFile,
    );
  }

  private open(): Promise<Opened> {
    return this.serial(async () => {
      if (this.claim && this.opened) return this.opened;
      this.claim ??= await this.takeCopy();
      const { folder, isOwn } = this.claim;
      if (isOwn && this.opened?.folder === folder) return this.opened;
      this.opened = undefined;
      const opened = await this.read(folder);
      if (!isOwn) {
        for (const copy of opened.copies) await copy.discard(['']);
        await emptyTemp(join(folder, 'temp'));
      }
      this.opened = opened;
      return opened;
    });
  }

  private async read(folder: string): Promise<Opened> {
    const { checkout } = this;
    const stored = await readStored(join(folder, 'contents.json'), Contents).catch(
      traced('Reading a copy'),
    );
    const paths = pathsInCopy(checkout.trees);
    const pairs = checkout.trees.map((real, index): [string, string] => [
      real,
      join(folder, 'c', paths[index] ?? ''),
    ]);
    const relocation =
      this.isolation === 'contained' ? undefined : new Relocation(checkout, pairs, folder);
    const copies = pairs.map(
      ([real, dir], index) =>
        new TreeCopy(
          real,
          dir,
          new CopyIndex(stored?.trees[index]),
          checkout,
          relocation?.redirect,
        ),
    );
    return { folder, copies, relocation, bytes: undefined, isStored: stored !== undefined };
  }
}

import { join, resolve } from 'node:path';
import { untilAborted } from '../util/async';
import { type Environment, lessSecrets, scrubbedEnvironment } from '../util/environment';
import { runProgram } from '../util/run-program';
import { someOf } from '../util/text';
import { trace } from '../util/trace';
import { realLocation } from '../workspace/disk';
import { GitRules } from '../workspace/git-rules';
import { type Listing, statAt } from '../workspace/list-tree';
import { allInside, fromDiskPath, isInGitFolder, relativeInside } from '../workspace/paths';
import { repositoryOf } from '../workspace/repository';
import type { LiveView, PlaceContext, PreparedTrees, Start, Tree } from './back-end';
import { sharesCargoOutput } from './cargo';
import type { Checkout } from './checkout';
import { COMMITS_STAY, DraftGit } from './git/draft-git';
import { LEAVE_TO_USER } from './git/operations';
import { Stash } from './git/stash';
import { type GitWork, gitWorkIn } from './git/work';
import { NO_GRANTS } from './grants';
import { Layer, type Touched } from './layer';
import {
  absent,
  CANNOT_WRITE,
  EMPTY_CACHE,
  KEPT_OFFLINE,
  NESTED_SANDBOX,
  NO_NETWORK,
  outOfSight,
  withheld,
} from './obstacles';
import type { Command, Content, Effects, Isolation, Place, Prepared, Retention } from './place';
import type { Launch } from './process/process-tree';
import { discardUnpacked } from './sandbox/caches';
import { watchConnections } from './sandbox/connections';
import { JobNetwork } from './sandbox/job-network';
import type { Sandbox } from './sandbox/sandbox';
import { pythonEnvironments } from './venvs';

const NAMES_GIT = /\bgit\b/;
const STALE_JOB = 'A background job was running that had started on earlier content.';
const STASH_OVERTAKEN =
  'A stashed file was edited, so commands see the whole draft again. Leave the stash: the draft has all that is in it.';
const HISTORY_MOVED = `It started or continued a rebase, a merge or the like, so nothing that it changed joins the draft. ${LEAVE_TO_USER}`;
const OWN_COMMITS = "It saw the draft's own commits or stash, which Accept will not write.";

/** A sandbox has no signing keys, and a draft's commits are thrown away. */
function withoutSigning(env: Environment): void {
  for (const key of ['commit.gpgSign', 'tag.gpgSign']) {
    const count = Number(env.GIT_CONFIG_COUNT) || 0;
    env[`GIT_CONFIG_KEY_${count}`] = key;
    env[`GIT_CONFIG_VALUE_${count}`] = 'false';
    env.GIT_CONFIG_COUNT = String(count + 1);
  }
}

/** What the overlay and the copy have in common: git, secrets, jobs, and how changes join the draft. */
export abstract class DraftPlace implements Place {
  abstract readonly isolation: Isolation;
  abstract readonly caveat: string;
  abstract readonly dir: string;
  readonly holdsDraft = true;
  protected readonly checkout: Checkout;
  /** Holds the layer that each running job started on. */
  protected readonly jobs = new Set<Layer>();
  private readonly git: DraftGit;
  private readonly stash = new Stash();
  private readonly network: JobNetwork;
  private readonly caches: string;

  constructor(
    protected readonly context: PlaceContext,
    protected readonly sandbox: Sandbox | undefined,
  ) {
    this.checkout = context.checkout;
    this.network = new JobNetwork(sandbox);
    this.caches = join(context.scratch, 'caches');
    const file = join(context.scratch, 'git.json');
    this.git = new DraftGit(this.checkout, file, (dir, args, input) =>
      this.ask(dir, ['git', '-c', 'core.fsmonitor=false', ...args], input).catch(() => ''),
    );
  }

  /** Returns the temp folder's path as commands see it. */
  protected abstract get tempFolder(): string;
  protected abstract trees(): Promise<Tree[]>;
  protected abstract findHidden(): Promise<string[]>;
  /** Makes the trees show the layer. */
  protected abstract show(layer: Layer, command: Command): Promise<PreparedTrees>;
  protected abstract launchOf(start: Start): Launch;
  /** Gives a job a view of the layer that later edits reach. */
  protected abstract startLive(layer: Layer): Promise<LiveView>;
  abstract rest(leftovers: Retention): Promise<void>;

  async prepare(content: Content, command: Command): Promise<Prepared> {
    const { checkout, git, context } = this;
    const { text, background, scratchpad } = command;
    const isPrivate = Boolean(this.sandbox && command.shownHidden?.length);
    const grants = (!isPrivate && command.grants) || NO_GRANTS;
    const shownHidden = [
      ...((isPrivate && command.shownHidden) || []),
      ...(command.grants?.share ?? []).map((name) => resolve(checkout.dir, name)),
    ];
    const hidden = await this.findHidden();
    const inside = hidden.filter((file) => checkout.has(file));
    const notices = await git.followReal(() => this.discard(checkout.gitFolders));
    if (notices.length > 0) this.stash.clear();
    const unseen = inside.filter((file) => !shownHidden.includes(file));
    const drafted = Layer.of(checkout, content, unseen);
    if (this.stash.isOvertaken(drafted)) notices.push(STASH_OVERTAKEN);
    const layer = this.stash.over(drafted);
    const shown = await this.show(layer, command);
    const isOwn = async (file: string): Promise<boolean> =>
      (await this.listLeftovers(file)).size > 0;
    await git.overlook(inside, isOwn);
    await untilAborted(git.mask(inside, context.findHiddenInGit, isOwn), command.signal).catch(
      // A history that cannot be searched, as in a partial clone, keeps only git itself from running.
      (error) =>
        command.signal.aborted || NAMES_GIT.test(text)
          ? Promise.reject(error)
          : trace("Masking git's history", error),
    );
    const doubts = command.isCheck ? this.doubtsAboutCheck(layer, text) : [];
    const wasStashed = this.stashDoubt();

    const isOnline =
      command.network ||
      grants.network ||
      (this.isolation !== 'contained' && !context.isRestricted());
    const network = isOnline && !isPrivate;
    const isWatched = command.isCheck && this.sandbox && !network && scratchpad;
    const watch = isWatched ? watchConnections(command.argv, scratchpad) : undefined;
    const live = background ? await this.startLive(layer) : undefined;
    const { shared, reach, leave, expose, reached } = await this.network.join(
      { background, network },
      grants.services,
    );
    const env = (context.isRestricted() ? scrubbedEnvironment : lessSecrets)(network);
    withoutSigning(env);
    // Otherwise uv fails on asking its index, though its cache has all that it needs.
    if (isWatched) env.UV_OFFLINE = '1';
    if (sharesCargoOutput(checkout)) env.CARGO_TARGET_DIR = join(this.tempFolder, 'target');
    const launch = this.launchOf({
      argv: watch?.argv ?? command.argv,
      live,
      env,
      background,
      network,
      shared,
      cwd: join(checkout.dir, command.folder),
      hidden: hidden.filter((file) => !checkout.has(file)),
      visible: [...checkout.linked, ...pythonEnvironments(checkout, text)],
      caches: this.caches,
      writable: [scratchpad, command.writable].flatMap((folder) => folder ?? []),
    });
    const obstacles = [
      ...shown.obstacles,
      ...(this.sandbox?.hasOverlay === false ? [EMPTY_CACHE] : []),
      ...(this.sandbox ? [NESTED_SANDBOX, CANNOT_WRITE, outOfSight(launch, checkout)] : []),
      absent(layer.hidden, checkout, 'is hidden from the agent'),
      (output: string) => withheld(launch.env)(`${text}\n${output}`),
    ];
    if (background) this.jobs.add(layer);

    const finish = async (): Promise<Effects> => {
      this.jobs.delete(layer);
      leave();
      await live?.end();
      const effects = await this.collect(command, layer, drafted);
      // A copy would otherwise keep the hidden files until its next command.
      if (shownHidden.length > 0 && !background)
        await this.show(Layer.of(checkout, content, inside), {
          ...command,
          signal: new AbortController().signal,
        });
      const connections = watch?.read();
      const { local = true, remote = true } = connections ?? {};
      if (this.sandbox && !network && (local || remote)) obstacles.push(NO_NETWORK);
      if (isWatched) obstacles.push(KEPT_OFFLINE);
      const stashed = this.stashDoubt() ?? (command.isCheck ? wasStashed : undefined);
      const differences = [...shown.doubts(), ...(stashed ? [stashed] : [])];
      return {
        changes: effects.changes,
        gitWork: effects.gitWork,
        reached: reached?.() ?? (command.isCheck || command.network ? grants.services : []),
        connections,
        doubts: [...differences, ...doubts, ...effects.doubts],
        notices: [...notices, ...effects.notices, ...((await shown.tidy?.()) ?? [])],
        obstacleIn: (output) =>
          differences[0] ?? (obstacles.map((find) => find(output)).find(Boolean) || undefined),
      };
    };
    const trees = (await this.trees()).filter(({ real }) => !checkout.isGitData(real));
    const follow =
      live && ((newer: Content) => live.follow(Layer.of(checkout, newer, unseen), command));
    return { launch, reach, expose, follow, finish, writesTo: trees.map(({ written }) => written) };
  }

  async leftovers(folder?: string): Promise<Listing> {
    const { checkout } = this;
    const all = [...(await this.listLeftovers(folder))];
    const named = all.flatMap(([file, stamp]): [string, string][] =>
      checkout.isGitData(file) ? [] : [[checkout.nameOf(file), stamp]],
    );
    return new Map(named.filter(([name]) => !isInGitFolder(name)));
  }

  async leftoverAt(file: string): Promise<string | undefined> {
    for (const tree of await this.trees()) {
      const below = relativeInside(tree.real, file);
      // A command may have left a link that leads anywhere.
      const target = below && realLocation(join(tree.written, below));
      const path =
        target && statAt(target)?.isFile() && relativeInside(realLocation(tree.written), target);
      const name = path && fromDiskPath(this.checkout.roots, join(tree.real, path));
      if (path && name && !this.context.isHidden(name) && (await tree.leftovers(path)).has(path))
        return target;
    }
    return undefined;
  }

  async discardLeftovers(paths?: string[]): Promise<void> {
    const { dir, trees } = this.checkout;
    this.stash.clear();
    await discardUnpacked(this.caches);
    await this.discard(paths?.map((path) => resolve(dir, path)) ?? trees);
  }

  /** Runs a program of Redline's own where commands run. */
  protected async ask(cwd: string, argv: string[], input = ''): Promise<string> {
    const env = lessSecrets(false);
    const start = {
      argv,
      cwd,
      env,
      background: false,
      network: false,
      hidden: [],
      visible: [],
      writable: [],
      caches: this.caches,
      isRedlines: true,
    };
    const launch = this.launchOf(start);
    return String(await runProgram(launch.argv, { ...launch, input }));
  }

  private async collect(
    { background, text, isCheck }: Command,
    layer: Layer,
    drafted: Layer,
  ): Promise<Omit<Effects, 'obstacleIn'>> {
    if (background) return { changes: [], doubts: [], notices: [] };
    let touched: Touched = new Map();
    for (const tree of await this.trees()) {
      if (this.checkout.isGitData(tree.real)) continue;
      for (const [path, state] of await tree.touched(layer))
        touched.set(join(tree.real, path), state);
    }
    let gitWork: GitWork | undefined;
    const notices: string[] = [];
    const files = [...touched.keys(), ...this.stash.files];
    if (files.length > 0 || NAMES_GIT.test(text)) {
      if (await this.git.hasMovedHistory()) {
        this.stash.clear();
        await this.discard(this.checkout.gitFolders);
        return { changes: [], doubts: [HISTORY_MOVED], notices: [HISTORY_MOVED] };
      }
      const { stashed, hasCommits } = await this.git.look(files);
      touched = await this.stash.sift(touched, stashed, drafted);
      if (hasCommits) notices.push(COMMITS_STAY);
      const top = repositoryOf(this.checkout.dir)?.top;
      if (top && !isCheck && this.checkout.has(top) && NAMES_GIT.test(text))
        gitWork = await gitWorkIn(top, (args) => this.ask(top, ['git', ...args]).catch(() => ''));
    }
    const { isHidden } = this.context;
    return {
      ...(await drafted.effectsOf(touched, isHidden, (file) => this.existed(file))),
      notices,
      gitWork,
    };
  }

  /** Whether a real file was at this path when the command ran. */
  protected async existed(file: string): Promise<boolean> {
    const tree = this.checkout.trees.find((dir) => relativeInside(dir, file)) ?? '';
    return new GitRules(tree).tracks(relativeInside(tree, file) ?? '');
  }

  private doubtsAboutCheck({ identity }: Layer, text: string): string[] {
    return [
      ...([...this.jobs].some((job) => job.identity !== identity) ? [STALE_JOB] : []),
      ...(this.git.hasOwnWork && NAMES_GIT.test(text) ? [OWN_COMMITS] : []),
    ];
  }

  private stashDoubt(): string | undefined {
    const names = this.stash.files.map((file) => this.checkout.nameOf(file));
    if (names.length === 0) return undefined;
    return `Until git stash pop, or a return to the branch that has them, commands see ${someOf(names)} as git left them. The draft and the file tools keep them as they were.`;
  }

  /** Lists the leftovers by their paths on disk. */
  private async listLeftovers(folder: string | undefined): Promise<Listing> {
    const listing: Listing = new Map();
    for (const tree of await this.trees()) {
      const below = relativeInside(tree.real, folder ?? tree.real);
      if (below === undefined) continue;
      for (const [path, stamp] of await tree.leftovers(below))
        listing.set(join(tree.real, path), stamp);
    }
    return listing;
  }

  private async discard(files: string[]): Promise<void> {
    for (const tree of await this.trees()) await tree.discard(allInside(tree.real, files));
  }
}

import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Chat } from '../chat/chat';
import { CHECK_TOOL, TRIAL_ID } from '../chat/events';
import { Leftovers } from '../checks/leftovers';
import { scratchpadFolder } from '../exec/copy/pool';
import type { Content, Effects, Place } from '../exec/place';
import { Jobs } from '../exec/process/jobs';
import {
  type Finished,
  MAX_COMMAND_SECONDS,
  MAX_OUTPUT_BYTES,
  type RunRequest,
  runCommand,
} from '../exec/run';
import { detectShell } from '../exec/shell/shell';
import { Boundary } from '../policy/boundary';
import { Gate, type GateContext, type Permit } from '../policy/gate';
import { describeExit } from '../tools/job-report';
import { Scratchpad } from '../tools/scratchpad';
import { Denied, messageOf } from '../util/errors';
import { newId } from '../util/hash';
import { removeTree } from '../util/remove-tree';
import { joinLines, oneLine } from '../util/text';
import { traced } from '../util/trace';
import type { Snapshot } from '../workspace/snapshot/snapshot';
import type { Snapshots } from '../workspace/snapshot/snapshots';
import { rootDir } from '../workspace/workspace';
import { Allowances } from './allowances';
import { SCRATCH_LOCK } from './clean-up';
import { watchRealFiles } from './command-changes';
import type { Host } from './host';
import { Places } from './places';

/** A command that the user asked for, as opposed to one that the model calls. */
export interface Requested
  extends Omit<RunRequest, 'network' | 'maxOutputBytes' | 'onTail' | 'onProgress'> {
  /** The chat shows the command under this title. A trial of a proof has none. */
  title?: string;
  /** Asking for the command was the approval to run it. */
  approved: boolean;
  place: Place;
  content: Content;
  boundary: Boundary;
}

/** Runs commands past the gate, and records what they do to the real files. */
export class CommandRunner {
  readonly jobs: Jobs;
  readonly places: Places;
  readonly scratchpad: Scratchpad;
  readonly leftovers: Leftovers;
  readonly allowances: Allowances;

  constructor(
    private readonly host: Host,
    /** `own` holds the commands' output, and `scratch` all that they leave behind. */
    folders: { own: string; scratch: string },
    private readonly snapshots: Snapshots,
    /** Without a chat, nothing is logged. */
    private readonly chat?: Chat,
  ) {
    this.jobs = new Jobs(join(folders.own, 'output'));
    this.places = new Places(host, folders.scratch, join(folders.own, SCRATCH_LOCK));
    this.scratchpad = new Scratchpad(scratchpadFolder(host.home, folders.own));
    this.allowances = new Allowances(host);
    this.leftovers = new Leftovers(folders.scratch);
  }

  get dir(): string {
    return rootDir(this.host.workspace);
  }

  gate(boundary: Boundary, context: Pick<GateContext, 'place' | 'policy' | 'unsaved'>): Gate {
    const { host, chat, places, scratchpad } = this;
    return new Gate({
      ...context,
      chat,
      approver: host.approver,
      shell: detectShell(),
      isSecret: boundary.namesHidden,
      disk: {
        roots: host.workspace.roots.flatMap((root) => root.dir ?? []),
        scratchpad: scratchpad.dir,
        hides: boundary.hidesOnDisk,
        findHidden: () => places.findHidden('now'),
        findHiddenInGit: places.findHiddenInGit,
        holdsCredentials: places.secrets.holdsCredentials,
      },
      scriptsIn: (command) => scratchpad.filesNamedIn(command),
      allowInWorkspace: host.allowInWorkspace,
      grants: () => this.allowances.grants(),
    });
  }

  /**
   * Runs a command that the gate has admitted. The real files are watched, unless the command only
   * looks.
   */
  runAdmitted(
    id: string,
    { place, content, boundary }: Pick<Requested, 'place' | 'content' | 'boundary'>,
    request: RunRequest & Pick<Permit, 'onlyLooks'>,
  ): Promise<Finished> {
    const run = (more: Partial<RunRequest> = {}): Promise<Finished> =>
      runCommand(place, content, { ...request, ...more }, this.jobs).then((finished) =>
        this.noting(finished),
      );
    if (request.onlyLooks) return run();
    if (place.holdsDraft) return place.isolation === 'copy' ? this.namingRealChanges(run) : run();
    const findSecrets = (): Promise<unknown> =>
      this.places.secrets.find(boundary).catch(traced('Looking for secrets'));
    return this.withCheckpoint(id, boundary, () => run({ findSecrets }));
  }

  /** Logs what a command on a draft has done that no file of the draft holds. */
  noting<T extends Pick<Effects, 'reached' | 'gitWork'>>(effects: T): T {
    const { chat } = this;
    const services = effects.reached?.filter((name) => !chat?.ledger.reached.has(name)) ?? [];
    if (services.length > 0) chat?.emit({ type: 'reached', services });
    if (effects.gitWork && !isDeepStrictEqual(effects.gitWork, chat?.ledger.gitWork))
      chat?.emit({ type: 'git-work', work: effects.gitWork });
    return effects;
  }

  /** Does work on the real files, and logs what it changed there so that it can be taken back. */
  async withCheckpoint<T>(
    id: string,
    boundary: Boundary,
    work: () => Promise<T>,
    whatGoesOn: (result: T) => string | undefined = () => undefined,
  ): Promise<T> {
    const { host, snapshots, places } = this;
    const finish = await watchRealFiles({
      host,
      snapshots,
      findHidden: () => places.secrets.find(boundary),
    });
    let goesOn: string | undefined;
    try {
      const result = await work();
      goesOn = whatGoesOn(result);
      return result;
    } finally {
      const { files, uncovered, beyondRewind = goesOn } = await finish();
      if (files.length + uncovered.length > 0 || beyondRewind)
        this.chat?.emit({ type: 'changed', id, files, uncovered, beyondRewind });
    }
  }

  /** Takes a command through the gate and runs it. With a title, it is shown like one of the agent's. */
  async runRequested(request: Requested): Promise<Finished> {
    const { chat } = this;
    const { title, isCheck, signal } = request;
    if (!title || !chat) return this.admitAndRun(TRIAL_ID + newId(), request);
    const id = newId();
    const [tool, icon] = isCheck ? [CHECK_TOOL, 'beaker'] : ['execute_command', 'terminal'];
    chat.emit({ type: 'call', id, tool, title, icon, affects: 'run' });
    try {
      const finished = await this.admitAndRun(id, request);
      const { run, cause, doubts } = finished;
      const { exitCode } = run;
      chat.emit({ type: 'ran', id, run: { ...run, mayInstall: !isCheck || undefined } });
      chat.emit({
        type: 'result',
        id,
        status: cause === 'stopped' ? 'stopped' : exitCode === 0 ? 'ok' : 'failed',
        text: joinLines(describeExit({ cause, exitCode }), ...doubts),
      });
      return finished;
    } catch (error) {
      const status = signal.aborted ? 'stopped' : error instanceof Denied ? 'refused' : 'failed';
      chat.emit({
        type: 'result',
        id,
        status,
        text: signal.aborted ? 'Stopped.' : messageOf(error),
      });
      throw error;
    }
  }

  /** Runs what the user has asked for, under the rules and the sandbox of any command. */
  async runOnRealFiles(text: string, signal: AbortSignal): Promise<Finished> {
    const boundary = await Boundary.load(this.host.workspace, this.host.settings().trusted);
    const place = await this.places.get('real', boundary);
    const common = { folder: '', seconds: MAX_COMMAND_SECONDS, isCheck: false, approved: true };
    return this.runRequested({
      ...common,
      text,
      title: text,
      place,
      content: new Map(),
      boundary,
      signal,
    });
  }

  private async admitAndRun(id: string, request: Requested): Promise<Finished> {
    const { chat, host } = this;
    const { text, approved, place, isCheck, signal } = request;
    const gate = this.gate(request.boundary, {
      place: async () => place,
      policy: () => host.settings(),
      unsaved: () => [],
    });
    const command = { text, network: false, folder: request.folder };
    const tool = isCheck ? CHECK_TOOL : 'execute_command';
    const permit = await gate.admit(
      { id, tool, affects: 'run', subject: text, command, approved },
      signal,
    );
    // A check that the agent ran may name $SCRATCH, which must then be neither unset nor the agent's.
    return this.withFolder(id, (scratchpad) =>
      this.runAdmitted(id, request, {
        ...request,
        ...permit,
        maxOutputBytes: MAX_OUTPUT_BYTES,
        onTail: (tail) => chat?.onLive.notify({ type: 'output', id, tail }),
        onProgress: (progress) => chat?.onLive.notify({ type: 'progress', id, text: progress }),
        scratchpad,
      }),
    );
  }

  /** Lends the work a new folder beside the scratchpad. */
  async withFolder<T>(id: string, work: (folder: string) => Promise<T>): Promise<T> {
    const own = new Scratchpad(`${this.scratchpad.dir}-${id}`);
    try {
      return await work(own.open());
    } finally {
      await removeTree(own.dir).catch(traced('Removing a scratchpad'));
    }
  }

  /** Without a sandbox, an absolute path leads from a draft's copy to the real files. */
  private async namingRealChanges(run: () => Promise<Finished>): Promise<Finished> {
    const take = (): Promise<Snapshot | undefined> =>
      this.snapshots.take().catch(traced('Watching the real files'));
    const startedAt = Date.now();
    const [before, finished, after] = [await take(), await run(), await take()];
    const saved = this.host.workspace.savedSince?.(startedAt) ?? [];
    const paths =
      before && after ? before.touchedIn(after).filter((path) => !saved.includes(path)) : [];
    if (paths.length === 0) return finished;
    const text = `Real files changed while the command ran, outside the draft: ${oneLine(paths.join(', '), 500)}. Without a sandbox, an absolute path reaches them.`;
    this.chat?.tellUser(text);
    return { ...finished, doubts: [...finished.doubts, text] };
  }
}

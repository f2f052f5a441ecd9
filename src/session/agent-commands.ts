import type { Changeset } from '../changes/changeset';
import { agentChecksIn } from '../checks/agent-checks';
import { CommandLine } from '../checks/command-line';
import type { Grants } from '../exec/grants';
import type { Content, Place } from '../exec/place';
import type { Jobs } from '../exec/process/jobs';
import { type Finished, startJob } from '../exec/run';
import { inFolder } from '../exec/shell/script';
import { detectShell } from '../exec/shell/shell';

import type { CommandRunner } from '../host/command-runner';
import type { Boundary } from '../policy/boundary';
import type { Commands } from '../tools/tool';
import { within } from '../util/async';
import { oneLine } from '../util/text';
import { traced } from '../util/trace';
import { isToolCache } from '../workspace/file-kinds';
import { differing, type Listing } from '../workspace/list-tree';
import { diskPath } from '../workspace/paths';
import { rootDir } from '../workspace/workspace';
import type { Evidence } from './evidence';

const START_UP_MS = 700;

/** What the agent's commands work with, for one turn. */
interface CommandScope {
  runner: CommandRunner;
  evidence: Evidence;
  changeset: Changeset;
  boundary: Boundary;
  drafting: boolean;
  place(): Promise<Place>;
}

/** The agent's commands. Those that are recognisably checks or installs are noted as such. */
export class AgentCommands implements Commands {
  readonly shell = detectShell();
  readonly jobs: Jobs;

  constructor(private readonly scope: CommandScope) {
    this.jobs = scope.runner.jobs;
  }

  async start(request: Parameters<Commands['start']>[0]): ReturnType<Commands['start']> {
    const place = await this.scope.place();
    await this.noteStart(place);
    const { runner, boundary } = this.scope;
    const { callId: id, text } = request;
    const start = async (): ReturnType<Commands['start']> => {
      const grants = await this.grantsFor(request.shared);
      // What a job connects to is known only when it ends, which is after the review.
      if (place.holdsDraft) runner.noting({ reached: grants.services });
      const full = { ...request, grants, scratchpad: runner.scratchpad.open() };
      const started = await startJob(place, await this.content(), full, this.jobs);
      await within(START_UP_MS, started.job.done);
      return started;
    };
    if (place.holdsDraft) return start();
    // After start-up, what the job changes cannot be told from what the user does.
    const goesOn = `What this job changes in the background cannot be rewound: ${oneLine(text, 60)}`;
    return runner.withCheckpoint(id, boundary, start, ({ job }) =>
      job.result ? undefined : goesOn,
    );
  }

  async run(request: Parameters<Commands['run']>[0]): ReturnType<Commands['run']> {
    const { runner, changeset, boundary, drafting } = this.scope;
    const { callId, folder, onlyLooks } = request;
    const [place, line] = [await this.scope.place(), new CommandLine(request.text)];
    if (!onlyLooks) await this.noteStart(place);
    const content = await this.content();
    const full = {
      ...request,
      scratchpad: runner.scratchpad.open(),
      isCheck: line.checks.length > 0,
      grants: await this.grantsFor(request.shared || line.onlyTests),
    };
    const before = line.installs.length > 0 ? await place.leftovers() : undefined;
    const finished = await runner.runAdmitted(callId, { place, content, boundary }, full);

    const dirs = [place.dir, rootDir(changeset.workspace)];
    const installs = line.installs.filter(
      (step) => line.folderOf(step, folder, dirs) !== undefined,
    );
    const hasInstalled =
      before && installs.length > 0 && (await this.noteInstall(line, finished, place, before));
    const install = hasInstalled ? line.installPart(installs) : undefined;
    // A migration changes what the checks do as much as an install does.
    const mayMigrate = Boolean(finished.reached?.length) && !line.onlyTests;
    const run = {
      ...finished.run,
      install: install && inFolder(folder, install),
      drafted: drafting || undefined,
      mayInstall:
        mayMigrate ||
        (place.isolation !== 'contained' && !onlyLooks && line.mayInstall) ||
        undefined,
    };
    const seconds = finished.cause === 'timeout' ? request.seconds : undefined;
    const checks = agentChecksIn(line, folder, dirs).map((check) => ({ ...check, seconds }));
    return { ...finished, run, checks };
  }

  async noteOn(path: string): Promise<string | undefined> {
    const { runner, changeset } = this.scope;
    const file = path && !changeset.get(path) && diskPath(changeset.workspace.roots, path);
    const left = file ? await runner.places.ofAgent?.leftovers(file) : undefined;
    const example = [...(left?.keys() ?? [])].find((name) => !isToolCache(name));
    if (!example) return undefined;
    return `[Your commands changed ignored files here, such as ${example}. Commands and read_file see that; this tool shows the user's real files.]`;
  }

  async leftoverAt(path: string): Promise<string | undefined> {
    const { runner, changeset } = this.scope;
    const file = !changeset.get(path) && diskPath(changeset.workspace.roots, path);
    return file ? runner.places.ofAgent?.leftoverAt?.(file) : undefined;
  }

  /** Every command may reach the services. The network is for checks alone. */
  private async grantsFor(seesShared: boolean): Promise<Grants> {
    const { share, services } = await this.scope.runner.allowances.grants();
    return { share: seesShared ? share : [], services, network: false };
  }

  private async content(): Promise<Content> {
    return this.scope.drafting ? this.scope.changeset.overDisk() : new Map();
  }

  /** Only a sandbox keeps a command on a draft from the real files. */
  private async noteStart({ isolation }: Place): Promise<void> {
    if (!this.scope.drafting || isolation === 'copy') await this.scope.evidence.noteStart();
  }

  /** Records what an install left in the place. Returns false if it seems to have failed. */
  private async noteInstall(
    line: CommandLine,
    { run, changes }: Finished,
    place: Place,
    before: Listing,
  ): Promise<boolean> {
    const after = await place.leftovers();
    // The line's status says nothing of an install that is piped, or that a failing test follows.
    const isPlain = line.installs.some(({ decides, output }) => decides && output !== 'piped');
    const hasWritten = changes.length + differing(before, after).length > 0;
    if (!hasWritten && !(isPlain && run.exitCode === 0)) return false;
    if (!place.holdsDraft) return true;
    const content = await this.content();
    for (const { path, next } of changes) content.set(path, next);
    const { evidence, runner } = this.scope;
    const candidate = await evidence.candidate(content).catch(traced('Taking a snapshot'));
    const outcome = { kind: 'install', isPure: line.isPure, before, after } as const;
    if (candidate) await runner.leftovers.account({ ...candidate.outline, ...outcome });
    return true;
  }
}

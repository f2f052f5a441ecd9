import { join } from 'node:path';
import type { Changeset } from '../changes/changeset';
import type { Chat } from '../chat/chat';
import type { Candidate } from '../checks/candidate';
import { type CheckResult, keyOf } from '../checks/check';
import { CommandLine } from '../checks/command-line';
import { CHANGES_AFTER, doubtsAbout, namesOutsidePath, neverStarted } from '../checks/overheard';
import { isCheck, spellingOf } from '../checks/roles';
import { measure } from '../checks/run-check';
import type { Content, Place } from '../exec/place';
import type { Jobs } from '../exec/process/jobs';
import { type Finished, startJob, wholeOutput } from '../exec/run';
import { inFolder } from '../exec/shell/script';
import { detectShell } from '../exec/shell/shell';
import type { Step } from '../exec/shell/steps';
import { BROKEN_PIPE } from '../exec/shell/watch';
import type { CommandRunner } from '../host/command-runner';
import type { Boundary } from '../policy/boundary';
import type { Commands } from '../tools/tool';
import { within } from '../util/async';
import { oneLine } from '../util/text';
import { traced } from '../util/trace';
import { isToolCache } from '../workspace/file-kinds';
import { diskPath, relativeInside } from '../workspace/paths';
import { rootDir } from '../workspace/workspace';
import type { Evidence } from './evidence';

const START_UP_MS = 700;

/** One run of a line that has checks in it. */
interface Overheard {
  line: CommandLine;
  place: Place;
  finished: Finished;
  candidate: Candidate;
}

/** What the agent's commands work with, for one turn. */
interface CommandScope {
  chat: Chat;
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
      const full = { ...request, scratchpad: runner.scratchpad.open() };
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

  async run(request: Parameters<Commands['run']>[0]): Promise<Finished> {
    const { chat, runner, evidence, boundary, drafting } = this.scope;
    const [place, line] = [await this.scope.place(), new CommandLine(request.text)];
    if (!request.onlyLooks) await this.noteStart(place);
    const content = await this.content();
    const watch = [...line.checks, ...line.installs];
    const hasChecks = line.checks.length > 0;
    const scratchpad = runner.scratchpad.open();
    const run = (): Promise<Finished> =>
      runner.runAdmitted(
        request.callId,
        { place, content, boundary },
        { ...request, scratchpad, isCheck: hasChecks, watch },
      );
    const noted = (finished: Finished, install?: string): Finished => {
      const built = (line.builds && finished.run.exitCode === 0) || undefined;
      return {
        ...finished,
        run: { ...finished.run, install, built, drafted: drafting || undefined },
      };
    };
    if (watch.length === 0) return noted(await run());

    const candidate = await evidence
      .candidate(drafting ? content : undefined)
      .catch(traced('Taking a snapshot'));
    const before = await place.leftovers();
    const finished = await run();
    const installs = line.installs.filter((step) => {
      const watched = finished.watched.get(step);
      return watched?.exitCode === 0 && relativeInside(place.dir, watched.cwd) !== undefined;
    });
    if (candidate) {
      await this.followRun({ line, place, finished, candidate });
      const { builds } = line;
      const doubts = await runner.leftovers.account({
        ...candidate.outline,
        kind: installs.length > 0 ? 'install' : builds ? 'build' : 'check',
        isPure: line.isPure && (installs.length > 0 || line.installs.length === 0),
        builds,
        before,
        after: await place.leftovers(),
      });
      candidate.doubts.push(...doubts);
      for (const step of line.checks) {
        const result = await this.resultOf(
          step,
          { line, place, finished, candidate },
          request.folder,
        );
        if (result) chat.emit({ type: 'checked', result });
      }
    }
    const install = line.installPart(installs);
    return noted(finished, install && inFolder(request.folder, install));
  }

  async noteOn(path: string): Promise<string | undefined> {
    const { runner, changeset } = this.scope;
    const file = path && !changeset.get(path) && diskPath(changeset.workspace.roots, path);
    const left = file ? await runner.places.ofAgent?.leftovers(file) : undefined;
    const example = [...(left?.keys() ?? [])].find((name) => !isToolCache(name));
    if (!example) return undefined;
    return `[Your commands changed ignored files here, such as ${example}. Only commands see that; this tool shows the user's real files.]`;
  }

  private async content(): Promise<Content> {
    return this.scope.drafting ? this.scope.changeset.overDisk() : new Map();
  }

  /** Only a sandbox keeps a command on a draft from the real files. */
  private async noteStart({ isolation }: Place): Promise<void> {
    if (!this.scope.drafting || isolation === 'copy') await this.scope.evidence.noteStart();
  }

  /** The candidate becomes the content that the line has left. */
  private async followRun({ line, finished, candidate }: Overheard): Promise<void> {
    if (!this.scope.drafting) return candidate.followDisk(line.editsFirst);
    const unexplained = finished.changes.filter(({ path }) => !line.editsFirst(path));
    candidate.doubts.push(...finished.doubts, ...candidate.doubtsAboutChanges(unexplained));
    for (const { path, next } of finished.changes) candidate.content.set(path, next);
  }

  private async resultOf(
    step: Step,
    { line, place, finished, candidate }: Overheard,
    startedIn: string,
  ): Promise<CheckResult | undefined> {
    const { cause } = finished;
    // A check that was cut short has left no record.
    const isCut =
      cause !== 'exited' && step === line.checks.find((one) => !finished.watched.has(one));
    const watched = isCut
      ? { exitCode: 1, cwd: join(place.dir, startedIn), piped: '' }
      : finished.watched.get(step);
    const dirs = [place.dir, rootDir(this.scope.changeset.workspace)];
    const [folder] = dirs.flatMap((dir) => (watched && relativeInside(dir, watched.cwd)) ?? []);
    const kind = line.roleOf(step);
    if (!watched || folder === undefined || !isCheck(kind)) return undefined;
    if (namesOutsidePath(step, watched, dirs) || line.runsOnOtherRevision(step)) return undefined;

    const { definition, doubts } = await candidate.definitionOf({ command: step.text, folder });
    const exit = {
      cause: isCut ? cause : watched.exitCode === BROKEN_PIPE ? 'flooded' : 'exited',
      exitCode: watched.exitCode,
    } as const;
    const shown = line.checks.length === 1 ? await wholeOutput(finished.job) : '';
    const origin = candidate.originOf(place.dir, folder);
    const outcome = measure(exit, [watched.piped, shown], finished, { origin, definition });
    if (neverStarted(watched, outcome)) return undefined;

    const leadUp = line.leadUpTo(step);
    const onlyMoves = leadUp.every(({ words }) => words[0]?.text === 'cd');
    const isPass = outcome.outcome === 'passed';
    return {
      ...outcome,

      ...(onlyMoves
        ? { command: step.text, folder }
        : { command: [...leadUp, step].map(({ text }) => text).join(' && '), folder: startedIn }),
      key: keyOf({ command: spellingOf(step), folder }),
      kind,
      source: 'model',
      content: candidate.hash,
      drafted: this.scope.drafting,
      doubts: [
        ...outcome.doubts,
        ...(isPass ? doubtsAbout(step, line, outcome, definition) : []),
        ...(!isPass && line.changesAfter(step) ? [CHANGES_AFTER] : []),
        ...(step.text.includes('SCRATCH')
          ? ['It used the scratchpad, which Accept will not write.']
          : []),
        ...doubts,
        ...candidate.doubts,
      ],
      exitCode: isCut ? null : watched.exitCode,
    };
  }
}

import { join } from 'node:path';
import { type CheckResult, keyOf } from '../checks/check';
import { Line } from '../checks/line';
import { obstacleTo, outcomeOf } from '../checks/outcome';
import { CHANGES_AFTER, checksElsewhere, doubtsAbout, neverStarted } from '../checks/overheard';
import { isCheck, spellingOf } from '../checks/roles';
import type { Content, Place } from '../exec/place';
import type { Jobs } from '../exec/process/jobs';
import { type Finished, startJob, wholeOutput } from '../exec/run';
import { inFolder } from '../exec/shell/script';
import { detectShell } from '../exec/shell/shell';
import type { Step } from '../exec/shell/steps';
import { BROKEN_PIPE } from '../exec/shell/watch';
import type { Boundary } from '../policy/boundary';
import type { Commands } from '../tools/tool';
import { within } from '../util/async';
import { oneLine } from '../util/text';
import { traced } from '../util/trace';
import { isToolCache } from '../workspace/file-kinds';
import { diskPath, relativeInside } from '../workspace/paths';
import { rootDir } from '../workspace/workspace';
import { runCovered, withCheckpoint } from './command-changes';
import type { Session } from './session';
import { Subject } from './subject';

const START_UP_MS = 700;

/** One run of a line that has checks in it. */
interface Overheard {
  line: Line;
  place: Place;
  finished: Finished;
  subject: Subject;
}

/** The agent's commands. Those that are recognisably checks or installs are noted as such. */
export class AgentCommands implements Commands {
  readonly shell = detectShell();
  readonly jobs: Jobs;

  constructor(
    private readonly session: Session,
    private readonly place: () => Promise<Place>,
    private readonly drafting: boolean,
    private readonly boundary: Boundary,
  ) {
    this.jobs = session.jobs;
  }

  async start(request: Parameters<Commands['start']>[0]): ReturnType<Commands['start']> {
    const place = await this.place();
    await this.noteStart(place);
    const { session, boundary } = this;
    const { callId: id, text } = request;
    const start = async (): ReturnType<Commands['start']> => {
      const full = { ...request, scratchpad: session.scratchpad.open() };
      const started = await startJob(place, await this.content(), full, this.jobs);
      await within(START_UP_MS, started.job.done);
      return started;
    };
    if (place.holdsDraft) return start();
    // Later on, what it changes cannot be told from what the user does.
    const goesOn = `What this job changes in the background cannot be rewound: ${oneLine(text, 60)}`;
    return withCheckpoint(session, id, boundary, start, ({ job }) =>
      job.result ? undefined : goesOn,
    );
  }

  async run(request: Parameters<Commands['run']>[0]): Promise<Finished> {
    const { session, drafting } = this;
    const [place, line] = [await this.place(), await Line.read(request.text)];
    if (!request.onlyLooks) await this.noteStart(place);
    const content = await this.content();
    const watch = [...line.checks, ...line.installs];
    const hasChecks = line.checks.length > 0;
    const scratchpad = session.scratchpad.open();
    const run = (): Promise<Finished> =>
      runCovered(
        session,
        request.callId,
        { place, content, boundary: this.boundary },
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

    const subject = await (drafting
      ? Subject.ofDraft(session, content)
      : Subject.ofRealFiles(session)
    ).catch(traced('Reading the sources'));
    const before = await place.leftovers();
    const finished = await run();
    const installs = line.installs.filter((step) => {
      const watched = finished.watched.get(step);
      return watched?.exitCode === 0 && relativeInside(place.dir, watched.cwd) !== undefined;
    });
    if (subject) {
      await this.followRun({ line, place, finished, subject });
      const { builds } = line;
      const doubts = await session.leftovers.account({
        ...subject.outline,
        kind: installs.length > 0 ? 'install' : builds ? 'build' : 'check',
        isPure: line.isPure && (installs.length > 0 || line.installs.length === 0),
        builds,
        before,
        after: await place.leftovers(),
      });
      subject.doubts.push(...doubts);
      for (const step of line.checks) {
        const result = await this.resultOf(
          step,
          { line, place, finished, subject },
          request.folder,
        );
        if (result) session.chat.emit({ type: 'checked', result });
      }
    }
    const install = line.installPart(installs);
    return noted(finished, install && inFolder(request.folder, install));
  }

  async noteOn(path: string): Promise<string | undefined> {
    const { places, host, changeset } = this.session;
    const file = path && !changeset.get(path) && diskPath(host.workspace.roots, path);
    const left = file ? await places.ofAgent?.leftovers(file) : undefined;
    const example = [...(left?.keys() ?? [])].find((name) => !isToolCache(name));
    if (!example) return undefined;
    return `[Your commands changed ignored files here, such as ${example}. Only commands see that; this tool shows the user's real files.]`;
  }

  private async content(): Promise<Content> {
    return this.drafting ? this.session.changeset.overDisk() : new Map();
  }

  /** Only a sandbox keeps a command on a draft from the real files. */
  private async noteStart({ isolation }: Place): Promise<void> {
    if (!this.drafting || isolation === 'copy') await this.session.evidence.noteStart();
  }

  /** The subject becomes the content that the line has left. */
  private async followRun({ line, finished, subject }: Overheard): Promise<void> {
    if (!this.drafting) return subject.followDisk(line.editsFirst);
    const unexplained = finished.changes.filter(({ path }) => !line.editsFirst(path));
    subject.doubts.push(...finished.doubts, ...subject.doubtsAboutChanges(unexplained));
    for (const { path, next } of finished.changes) subject.content.set(path, next);
  }

  private async resultOf(
    step: Step,
    { line, place, finished, subject }: Overheard,
    startedIn: string,
  ): Promise<CheckResult | undefined> {
    const { cause } = finished;
    // A check that was cut short has left no record.
    const isCut =
      cause !== 'exited' && step === line.checks.find((one) => !finished.watched.has(one));
    const watched = isCut
      ? { exitCode: 1, cwd: join(place.dir, startedIn), piped: '' }
      : finished.watched.get(step);
    const dirs = [place.dir, rootDir(this.session.host.workspace)];
    const [folder] = dirs.flatMap((dir) => (watched && relativeInside(dir, watched.cwd)) ?? []);
    const kind = line.roleOf(step);
    if (!watched || folder === undefined || !isCheck(kind)) return undefined;
    if (checksElsewhere(step, watched, dirs) || line.runsOnOtherRevision(step)) return undefined;

    const { definition, doubts } = await subject.definitionOf({ command: step.text, folder });
    const exit = {
      cause: isCut ? cause : watched.exitCode === BROKEN_PIPE ? 'flooded' : 'exited',
      exitCode: watched.exitCode,
    } as const;
    const shown = line.checks.length === 1 ? await wholeOutput(finished.job) : '';
    const origin = subject.originOf(place.dir, folder);
    const outcome = outcomeOf(exit, [watched.piped, shown], origin, definition);
    if (neverStarted(watched, outcome)) return undefined;

    const leadUp = line.leadUpTo(step);
    const onlyMoves = leadUp.every(({ words }) => words[0]?.text === 'cd');
    const isPass = outcome.outcome === 'passed';
    return {
      ...outcome,
      obstacle: obstacleTo(outcome, finished.obstacleIn),
      ...(onlyMoves
        ? { command: step.text, folder }
        : { command: [...leadUp, step].map(({ text }) => text).join(' && '), folder: startedIn }),
      key: keyOf({ command: spellingOf(step), folder }),
      kind,
      source: 'model',
      content: subject.hash,
      drafted: this.drafting,
      doubts: [
        ...outcome.doubts,
        ...(isPass ? doubtsAbout(step, line, outcome, definition) : []),
        ...(!isPass && line.changesAfter(step) ? [CHANGES_AFTER] : []),
        ...(step.text.includes('SCRATCH')
          ? ['It used the scratchpad, which Accept will not write.']
          : []),
        ...doubts,
        ...subject.doubts,
      ],
      exitCode: isCut ? null : watched.exitCode,
      ms: finished.ms,
      outputFile: finished.run.outputFile,
    };
  }
}

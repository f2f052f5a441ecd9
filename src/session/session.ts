import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { runCalls } from '../agent/calls';
import { compactNow } from '../agent/compaction';
import { type Ending, runLoop } from '../agent/loop';
import { noteRules, renewRules } from '../agent/rules';
import type { Assignment } from '../agent/turn';
import { Changeset } from '../changes/changeset';
import type { Chat } from '../chat/chat';
import type { UserMessage } from '../chat/events';
import { waitingCalls } from '../chat/waiting';
import { Draft, SCRATCH } from '../draft/draft';
import type { Retention } from '../exec/place';
import type { Job } from '../exec/process/job';
import type { Jobs } from '../exec/process/jobs';
import { plainOutput } from '../exec/process/output';
import { cleanUp } from '../host/clean-up';
import { CommandRunner } from '../host/command-runner';
import type { Host } from '../host/host';
import { findSecrets } from '../host/secret-files';
import { ModelError } from '../model/errors';
import { messageOf, Problem } from '../util/errors';
import { removeTree } from '../util/remove-tree';
import { fenced } from '../util/text';
import { trace, traced } from '../util/trace';
import { Activity } from './activity';
import { assignmentIn } from './assignment';
import { ChatChecks } from './chat-checks';
import { DraftWork } from './draft-work';
import { Edits } from './edits';
import { endJobs } from './end-jobs';
import { Evidence } from './evidence';
import { Prover } from './prover';
import { Rewinds } from './rewind';
import { selectionNote } from './selection';
import { TurnFactory } from './turn-factory';
import { WaitingEdits } from './waiting-edits';

/** One chat at work. It wires the chat's parts together, and starts and stops its turns. */
export class Session {
  readonly activity: Activity;
  readonly draft: Draft;
  readonly draftWork: DraftWork;
  readonly evidence: Evidence;
  readonly checks: ChatChecks;
  readonly prover: Prover;
  readonly rewinds: Rewinds;
  private readonly runner: CommandRunner;
  private readonly turns: TurnFactory;

  private turn: Promise<Ending> | undefined;
  private assignment: Assignment | undefined;
  private earlierJobs: Job[] = [];
  private reasonToStop: Ending = { outcome: 'stopped' };

  constructor(
    readonly host: Host,
    readonly chat: Chat,
  ) {
    const changeset: Changeset = new Changeset(host.workspace, (read) => edits.betweenWrites(read));
    const edits = new Edits(chat, changeset, host);
    const draft = new Draft(chat, changeset);
    const evidence = new Evidence(host, chat, draft);
    const folders = { own: chat.folder, scratch: join(draft.folder, SCRATCH) };
    const runner = new CommandRunner(host, folders, evidence.project.snapshots, chat);
    // Between pieces of work, other chats may use this one's copies.
    const activity = new Activity(chat, () => runner.places.rest(this.retention));
    const checks = new ChatChecks(host, chat, runner, evidence);
    const refresh = (): Promise<void> => this.refresh();
    this.draftWork = new DraftWork({ host, chat, activity, draft, edits, evidence, runner });
    this.prover = new Prover({ host, chat, activity, draft, evidence, checks, refresh });
    this.rewinds = new Rewinds({ host, chat, activity, draft, edits, refresh });
    this.turns = new TurnFactory({
      host,
      chat,
      draft,
      edits,
      evidence,
      checks,
      runner,
    });
    [this.activity, this.draft, this.evidence] = [activity, draft, evidence];
    [this.checks, this.runner] = [checks, runner];
  }

  /** Whether a turn is running, as opposed to other work such as a rewind. */
  get isInTurn(): boolean {
    return this.turn !== undefined;
  }

  get jobs(): Jobs {
    return this.runner.jobs;
  }

  get windowSize(): number | undefined {
    return this.turns.windowSize;
  }

  /** Starts a turn, or steers the running one at its next step. */
  send(message: UserMessage): Promise<Ending> {
    if (!this.turn) return this.assign(message, undefined);
    this.chat.emit({ type: 'queued', message: { ...message, wasQueued: true } });
    return this.turn;
  }

  async assign(message: UserMessage, assignment: Assignment | undefined): Promise<Ending> {
    this.activity.assertIdle();
    this.assignment = assignment;
    // A message that was queued before a restart keeps its place.
    if (!message.wasQueued) this.chat.deliverQueued();
    return this.startTurn(message);
  }

  /** Goes on after a pause, a fault or a crash. What waited for the user is asked again. */
  resume(): Promise<Ending> {
    this.assignment ??= assignmentIn(this.chat);
    return this.turn ?? this.startTurn(undefined);
  }

  compact(): Promise<void> {
    return this.activity.occupy(async (signal) =>
      compactNow((await this.turns.prepare(undefined, signal)).model),
    );
  }

  /** Runs the checks on the ticked hunks or, without a draft, on the real files. */
  checkNow(): Promise<void> {
    const { host, draft } = this;
    return this.activity.occupy(async (signal) => {
      if (!host.settings().trusted)
        throw new Problem('Checks do not run in an untrusted workspace.');
      await this.refresh();
      await this.checks.runOn(draft.exists ? await draft.selection() : undefined, signal);
      await this.refresh();
    });
  }

  /** Runs a command that the user has typed, on the real files, and tells the model of it. */
  runOwn(text: string): Promise<void> {
    return this.activity.occupy(async (signal) => {
      const { run } = await this.runner.runOnRealFiles(text, signal);
      this.chat.tellModel(
        `The user ran this on their real files: ${text}\n${fenced(plainOutput(run.output))}\nExit code: ${run.exitCode}`,
      );
      await this.refresh();
    });
  }

  /** Brings the draft and the verdict up to date with the user's files. */
  refresh(): Promise<void> {
    return this.draftWork.refresh();
  }

  /** Ends the work that is under way, with the jobs that it started. Earlier jobs go on. */
  async stop(reason: Ending = { outcome: 'stopped' }): Promise<void> {
    const { turn, jobs, earlierJobs } = this;
    this.reasonToStop = reason;
    const own = turn ? jobs.running.filter((job) => !earlierJobs.includes(job)) : [];
    await Promise.allSettled([turn, this.activity.stop(), endJobs(this.chat, own, 'the turn')]);
  }

  /** Stops, and removes what commands left behind unless a draft still needs it. */
  async close(): Promise<void> {
    await Promise.all([this.jobs.stopAll(), this.stop()]);
    await this.runner.places.reset(this.retention);
    this.runner.scratchpad.removeIfEmpty();
    if (!existsSync(this.draft.folder)) return;
    const tidy = async (): Promise<void> => {
      await this.draft.load();
      if (!this.draft.exists) await this.draftWork.drop();
    };
    // If another window is at work on this chat, the scratch files are in use.
    await this.activity.occupy(tidy).catch(traced('Removing scratch files'));
  }

  /** Removes all that commands left behind, even what a draft would need for more work. */
  async removeScratch(): Promise<void> {
    await this.jobs.stopAll();
    await this.runner.places.reset('removed');
    await removeTree(this.runner.scratchpad.dir);
  }

  /**
   * Call this before the process ends, so that a call that waits for the user still waits at the
   * next start.
   */
  keepWaiting(): void {
    if (this.isInTurn && waitingCalls(this.chat).length > 0) this.chat.seal();
  }

  private get retention(): Retention {
    return this.draft.exists || this.chat.ledger.installs.length > 0 ? 'needed' : 'spare';
  }

  private startTurn(message: UserMessage | undefined): Promise<Ending> {
    this.earlierJobs = this.jobs.running;
    const moveOn = (): void => {
      this.turn = undefined;
      this.activity.changed.notify();
    };
    this.turn = this.activity
      .occupy((signal) => this.runTurn(message, signal))
      .then(
        (ending) => {
          // What was sent too late to steer gets a turn of its own.
          const late = ending.outcome === 'finished' ? this.chat.ledger.queued[0] : undefined;
          if (late) return this.assign(late, undefined);
          moveOn();
          this.chat.deliverQueued();
          return ending;
        },
        (error) => {
          moveOn();
          throw error;
        },
      );
    return this.turn;
  }

  private async runTurn(message: UserMessage | undefined, signal: AbortSignal): Promise<Ending> {
    const { chat, draft, assignment } = this;
    let ending: Ending;
    let drafting = false;
    try {
      const waiting = message ? [] : waitingCalls(chat);
      if (!message && !chat.ledger.isOpen) chat.emit({ type: 'resumed' });

      // The message may quote a secret. A fault here is met again, and told, when the turn is prepared.
      await findSecrets(this.host, this.runner.places.secrets).catch(traced('Looking for secrets'));
      const expanded = message && (await this.withSelection(message));
      if (message) chat.emit({ type: 'user', ...message, expanded, assignment: assignment?.name });
      else if (waiting.length === 0) chat.tellModel('Continue the task.');
      await this.draftWork.recover();
      await draft.load();
      if (message) {
        this.evidence.beginTurn();

        draft.noteLook();
      }
      const turn = await this.turns.prepare(assignment, signal);
      drafting = turn.toolset.situation.drafting;
      await this.tellOfChecks();
      await renewRules(turn.calls);
      await noteRules(
        turn.calls,
        message?.attachments.flatMap(({ seen = {} }) => Object.keys(seen)) ?? [],
      );
      if (message && assignment?.brief) chat.tellModel(assignment.brief(turn.model.window.size));
      if (!turn.toolset.situation.readOnly) await this.host.servers?.prepare(turn.calls);
      const edits = new WaitingEdits(chat);
      await runCalls(
        { ...turn.calls, proposedEarlier: (id) => edits.of(id) },
        { calls: waiting, cut: false },
      );
      ending = await runLoop(turn);
      if (assignment) ending = { ...ending, offersPlan: undefined };
    } catch (error) {
      if (!signal.aborted) trace('The turn failed', error);
      const fault = error instanceof ModelError ? error.kind : undefined;
      ending = signal.aborted
        ? this.reasonToStop
        : { outcome: 'failed', message: messageOf(error), fault };
    }
    if (draft.exists || draft.review) await draft.refresh().catch(traced('Opening the draft'));
    const facts = await this.evidence.conclude(drafting).catch(traced('Judging the turn'));
    // After Stop or a fault nothing more is asked, and what was typed is still part of the chat.
    if (ending.outcome !== 'finished') chat.deliverQueued();
    const removed = await cleanUp(this.host).catch(traced('Cleaning up'));
    if (removed) chat.tellUser(removed);
    chat.emit({ type: 'end', ...ending, facts });
    return ending;
  }

  /** A message is about the draft as the user has ticked it, so the model reads of that first. */
  private async withSelection({ text, expanded }: UserMessage): Promise<string | undefined> {
    const { draft, evidence } = this;
    if (!draft.hasTicks) return expanded;
    await this.refresh().catch(traced('Reading the selection'));
    const note = draft.review && selectionNote(draft.review, evidence.verdict);
    return note ? `[Redline] ${note}\n\n${expanded ?? text}` : expanded;
  }

  private async tellOfChecks(): Promise<void> {
    const { chat, host } = this;
    for (const text of (await host.checks?.())?.notices ?? []) chat.tellUserOnce(text);
  }
}

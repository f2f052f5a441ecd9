import { setMaxListeners } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { runCalls } from '../agent/calls';
import { compactNow } from '../agent/compaction';
import type { ContextWindow } from '../agent/context-window';
import { type Ending, runLoop } from '../agent/loop';
import { noteRules } from '../agent/rules';
import { Toolbox } from '../agent/toolbox';
import type { Assignment, UserMessage } from '../agent/turn';
import { Changeset } from '../changes/changeset';
import type { Chat } from '../chat/chat';
import { waitingCalls } from '../chat/waiting';
import { Draft, SCRATCH } from '../draft/draft';
import { scratchpadFolder } from '../exec/copy/pool';
import type { Keeping } from '../exec/place';
import { Jobs } from '../exec/process/jobs';
import { ModelError } from '../model/errors';
import { Scratchpad } from '../tools/scratchpad';
import { messageOf, Problem } from '../util/errors';
import { Listeners } from '../util/listeners';
import { trace, traced } from '../util/trace';
import { assignmentIn } from './assignment';
import { Checker } from './checker';
import { cleanUp, SCRATCH_LOCK } from './clean-up';
import { Edits } from './edits';
import { Evidence } from './evidence';
import type { Host } from './host';
import { Leftovers } from './leftovers';
import { Originals } from './originals';
import { Places } from './places';
import { prepareTurn } from './prepare-turn';
import { Prover } from './proof/prover';
import { findSecrets } from './secret-files';
import { dropIfWritten } from './settle-draft';

export const BUSY = 'The agent is still working. Wait for it, or stop it first.';

/** One chat at work: it starts turns, stops them, and owns what outlasts them. */
export class Session {
  /** Fires when work starts or ends, or a message joins the inbox. */
  readonly changed = new Listeners();
  readonly changeset: Changeset;
  readonly edits: Edits;
  readonly jobs: Jobs;
  readonly draft: Draft;
  readonly places: Places;
  readonly evidence: Evidence;
  readonly leftovers: Leftovers;
  readonly originals: Originals;
  readonly scratchpad: Scratchpad;
  readonly toolbox: Toolbox;
  readonly checker = new Checker(this);
  readonly prover = new Prover(this);
  readonly inbox: UserMessage[] = [];
  window: ContextWindow | undefined;
  /** Listed once, since they are in the prompt and a change would cost its cache. */
  entries: string[] | undefined;
  private running: { abort: AbortController; done: Promise<unknown> } | undefined;
  private turn: Promise<Ending> | undefined;
  private assignment: Assignment | undefined;
  private reasonToStop: Ending = { outcome: 'stopped' };

  constructor(
    readonly host: Host,
    readonly chat: Chat,
  ) {
    this.changeset = new Changeset(host.workspace, (read) => this.edits.betweenWrites(read));
    this.edits = new Edits(chat, this.changeset, host);
    this.jobs = new Jobs(join(chat.folder, 'output'));
    this.draft = new Draft(chat, this.changeset);
    this.places = new Places(
      host,
      join(this.draft.folder, SCRATCH),
      join(chat.folder, SCRATCH_LOCK),
    );
    this.scratchpad = new Scratchpad(scratchpadFolder(host.home, chat.folder));
    this.toolbox = new Toolbox(chat, () => host.servers?.tools ?? []);
    this.leftovers = new Leftovers(this.places.scratch);
    this.originals = new Originals(host.home, join(this.places.scratch, 'originals'));
    this.evidence = new Evidence(host, chat, this.draft, this.edits.checkpoints);
  }

  get isRunning(): boolean {
    return this.running !== undefined;
  }

  /** As opposed to other work, such as a rewind. */
  get isInTurn(): boolean {
    return this.turn !== undefined;
  }

  assertIdle(): void {
    if (this.running) throw new Problem(BUSY);
  }

  /** Starts a turn, or steers the running one at its next step. */
  send(message: UserMessage): Promise<Ending> {
    if (!this.turn) return this.assign(message, undefined);
    this.inbox.push(message);
    this.changed.notify();
    return this.turn;
  }

  async assign(message: UserMessage, assignment: Assignment | undefined): Promise<Ending> {
    this.assertIdle();
    this.assignment = assignment;
    return this.startTurn(message);
  }

  /** Goes on after a pause, a fault or a crash. What waited for the user is asked again. */
  resume(): Promise<Ending> {
    this.assignment ??= assignmentIn(this.chat);
    return this.turn ?? this.startTurn(undefined);
  }

  compact(): Promise<void> {
    return this.occupy(async (signal) => compactNow(await prepareTurn(this, undefined, signal)));
  }

  /** Brings the draft and the verdict up to date with the user's files. */
  async refresh(): Promise<void> {
    await this.recover();
    await this.draft.refresh();
    await this.evidence.refresh();
  }

  /** Ends the turn and every command. */
  async stop(reason: Ending = { outcome: 'stopped' }): Promise<void> {
    this.reasonToStop = reason;
    const { running, turn } = this;
    running?.abort.abort();
    await Promise.allSettled([running?.done, turn, this.prover.stop(), this.jobs.stopAll()]);
  }

  /** Stops, and removes what commands left behind unless a draft still needs it. */
  async close(): Promise<void> {
    await this.stop();
    await this.places.reset(this.keeping);
    this.scratchpad.removeIfEmpty();
    if (!existsSync(this.draft.folder)) return;
    const tidy = async (): Promise<void> => {
      await this.draft.load();
      if (!this.draft.exists) await this.dropDraft();
    };
    // If another window is at work on this chat, the scratch files are in use.
    await this.occupy(tidy).catch(traced('Removing scratch files'));
  }

  /** Call it before the process ends, so that what waits for the user still does at the next start. */
  keepWaiting(): void {
    if (this.isInTurn && waitingCalls(this.chat).length > 0) this.chat.seal();
  }

  async dropDraft(): Promise<void> {
    await this.jobs.stopAll();
    await this.places.reset('spare');
    await this.draft.clear();
  }

  /** Runs work that needs the chat to itself, such as a turn or a rewind. Stop reaches it. */
  async occupy<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    this.assertIdle();
    const release = this.chat.hold();
    const abort = new AbortController();
    // Each of a reply's parallel calls listens.
    setMaxListeners(0, abort.signal);
    // The work starts a moment later, so that Stop reaches it even from its first event.
    const done = this.prover
      .stop()
      .then(() => work(abort.signal))
      .finally(async () => {
        await this.rest();
        release();
        this.running = undefined;
        this.changed.notify();
      });
    this.running = { abort, done };
    this.changed.notify();
    return done;
  }

  /** Lets other chats use its copies. */
  rest(): Promise<void> {
    return this.places.rest(this.keeping);
  }

  private get keeping(): Keeping {
    const hasInstalls = this.chat.ledger.runs.some(({ drafted, install }) => drafted && install);
    return this.draft.exists || hasInstalls ? 'needed' : 'spare';
  }

  /** Completes what a crash has interrupted. */
  private async recover(): Promise<void> {
    await this.edits.repair();
    await dropIfWritten(this).catch(traced('Ending a draft that was written'));
    this.chat.tellOfDamage(this.draft.damage);
  }

  private startTurn(message: UserMessage | undefined): Promise<Ending> {
    const moveOn = (): void => {
      this.turn = undefined;
      this.changed.notify();
    };
    this.turn = this.occupy((signal) => this.runTurn(message, signal)).then(
      (ending) => {
        // What was sent too late to steer gets a turn of its own.
        const late = ending.outcome === 'finished' ? this.inbox.shift() : undefined;
        if (late) return this.assign(late, undefined);
        moveOn();
        for (const unanswered of this.inbox.splice(0))
          this.chat.emit({ type: 'user', ...unanswered });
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
      // The message may quote a secret. A fault here is met again, and told, when the turn is prepared.
      await findSecrets(this.host, this.places.secrets).catch(traced('Looking for secrets'));
      if (message) chat.emit({ type: 'user', ...message, assignment: assignment?.name });
      else if (waiting.length === 0) chat.tellModel('Continue the task.');
      await this.recover();
      await draft.load();
      if (message) {
        this.evidence.beginTurn();
        draft.noteLook();
      }
      const turn = await prepareTurn(this, assignment, signal);
      drafting = turn.drafting;
      await this.tellOfChecks();
      await noteRules(
        turn,
        message?.attachments.flatMap(({ seen = {} }) => Object.keys(seen)) ?? [],
      );
      if (message && assignment?.brief) chat.tellModel(assignment.brief(turn));
      if (turn.policy().mode !== 'read-only') await this.host.servers?.prepare(turn);
      await runCalls(turn, { calls: waiting, cut: false });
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
    const unanswered = ending.outcome === 'finished' ? [] : this.inbox.splice(0);
    for (const late of unanswered) chat.emit({ type: 'user', ...late });
    const removed = await cleanUp(this.host).catch(traced('Cleaning up'));
    if (removed) chat.tellUser(removed);
    chat.emit({ type: 'end', ...ending, facts });
    return ending;
  }

  private async tellOfChecks(): Promise<void> {
    const { chat, host } = this;
    for (const text of (await host.checks?.())?.notices ?? []) chat.tellUserOnce(text);
  }
}

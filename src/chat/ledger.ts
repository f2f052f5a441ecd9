import type { AgentCheck, KnownResult } from '../checks/check';
import { verdictOf } from '../checks/verdict';
import type { Run } from '../exec/run';
import { addUsage, NO_USAGE, type Usage } from '../model/model';
import type { Proof } from '../proof/proof';
import type { Contender } from '../proof/ranking';
import type { StoredChange } from '../workspace/blobs';
import { isDocument } from '../workspace/file-kinds';
import {
  type AttemptChat,
  CHECK_TOOL,
  type ChatEvent,
  type EventOf,
  type LastStep,
  type PlanStep,
  type RuleStatus,
  type TurnFacts,
  type UserMessage,
} from './events';
import { Seen } from './seen';
import type { TurnSummary } from './turn-summary';

const ENDS_A_WAIT = new Set<ChatEvent['type']>(['user', 'reply', 'decision', 'result', 'end']);

const LOGS_ITS_CHANGES = ['execute_command', CHECK_TOOL];

const outdated = (result: KnownResult): KnownResult => ({ ...result, isOutdated: true });

/** The facts that the log establishes: what was read, changed, run, allowed and spent. */
export class Ledger {
  readonly requests: string[] = [];
  readonly callIds = new Set<string>();
  readonly changedFiles = new Set<string>();
  /** The commands since changes were last settled. */
  runs: Run[] = [];
  checkResults: KnownResult[] = [];
  /** The agent has run these test commands in this turn, by their keys. */
  turnChecks = new Map<string, AgentCheck>();
  /** This counts the commands that may have changed the dependencies. */
  setUps = 0;
  /** The chat has made these writes to the real files since the checks were last confirmed. */
  writes: StoredChange[] = [];
  /** In this turn, something has acted on the real files without its changes being logged. */
  hasUnloggedWork = false;
  private readonly confirmed = new Set<string>();
  proof: Proof | undefined;
  /** These chats run this chat's request, and `attempts` ranks them once they are compared. */
  attemptChats: AttemptChat[] = [];
  attempts: Contender[] = [];
  /** The user has sent these during a turn, and the agent has not had them yet. */
  readonly queued: UserMessage[] = [];
  jobs: EventOf<'jobs'> | undefined;
  /** Runs on the draft have reached these, which rejecting it does not undo. */
  readonly reached = new Set<string>();
  gitWork: EventOf<'git-work'>['work'] | undefined;
  lastSteps: LastStep[] = [];
  readonly attachedFiles = new Set<string>();
  /** A plan has been made, and work on it has not begun. */
  offersPlan = false;
  /** The chat is read-only for the sake of a plan, and not by the user's choice. */
  isPlanning = false;
  /** The latest turn that wrote more than documents to the real files began at this `seq`. A turn that closes its gaps is part of it. */
  workStart: number | undefined;
  /** The latest turn was asked to close the gaps of a proof. */
  isForGaps = false;
  private turnStart = 0;
  /**
   * These are the files that this turn has edited. `firstWrites` has each real file's first write,
   * which records what it was before.
   */
  turnFiles = new Set<string>();
  firstWrites = new Map<string, { seq: number; change: StoredChange }>();
  readonly allowedPrefixes: string[] = [];
  /** Project rules that were loaded along the way, by their file. */
  readonly rules = new Map<string, string>();
  ruleStatuses: RuleStatus[] = [];
  foundTools: string[] = [];
  acceptsEdits = false;
  /** These modes were chosen for this chat, the latest last. */
  readonly modes: EventOf<'mode'>['mode'][] = [];
  reviewMode: EventOf<'review-mode'>['mode'] | undefined;
  /** The call that waits for the user. */
  waitingFor: string | undefined;
  plan: PlanStep[] = [];
  notes = '';
  usage: Usage = NO_USAGE;
  context: EventOf<'reply'>['context'];
  /** A turn has begun and not ended. With no process at work on it, it was interrupted. */
  isOpen = false;
  readonly seen = new Seen();
  /** For each review, by its key, the hash of what the user has viewed of each file. */
  readonly viewed = new Map<string, Map<string, string | undefined>>();
  private isDrafted = false;
  /**
   * These are the check results of the draft that was rejected last. `resultsSetAside` then keeps
   * them by the rewind that can bring the draft back.
   */
  private rejectedResults: KnownResult[] = [];
  private readonly resultsSetAside = new Map<number, KnownResult[]>();
  private checkpoint: EventOf<'checkpoint'> | undefined;
  private facts: TurnFacts | undefined;

  apply(event: ChatEvent): void {
    if (ENDS_A_WAIT.has(event.type)) this.waitingFor = undefined;
    switch (event.type) {
      case 'waiting':
        this.waitingFor = event.id;
        break;
      case 'viewed':
        this.viewed.set(
          event.review,
          (this.viewed.get(event.review) ?? new Map()).set(event.path, event.proposed),
        );
        break;
      case 'review-mode':
        this.reviewMode = event.mode;
        break;
      case 'mode':
        this.modes.push(event.mode);
        this.isPlanning = event.isForPlan ?? false;
        break;
      case 'user':
        if (!this.isOpen) this.beginTurn(event);
        if (event.wasQueued) this.queued.shift();
        this.isOpen = true;
        this.requests.push(event.expanded ?? event.text);
        for (const { seen } of event.attachments) this.seen.add(seen);
        for (const { outside } of event.attachments) if (outside) this.attachedFiles.add(outside);
        break;
      case 'resumed':
        this.isOpen = true;
        break;
      case 'queued':
        this.queued.push(event.message);
        break;
      case 'reached':
        for (const service of event.services) this.reached.add(service);
        break;
      case 'decision':
        if (event.allowed && event.rule === 'migrate') this.reached.add('a database');
        break;
      case 'git-work':
        this.gitWork = event.work;
        break;
      case 'last-steps':
        this.lastSteps = event.steps;
        break;
      case 'jobs':
        this.jobs = event;
        break;
      case 'rule-withdrawn':
        this.rules.delete(event.source);
        break;
      case 'note':
        if (event.source) this.rules.set(event.source, event.text);
        break;
      case 'rules':
        this.ruleStatuses = event.files;
        break;
      case 'tools-found':
        this.foundTools = event.names;
        break;
      case 'reply':
        this.isOpen = true;
        this.context = event.context ?? this.context;
        for (const { id } of event.calls) this.callIds.add(id);
        this.usage = addUsage(this.usage, event.usage);
        break;
      case 'delegated':
        if (event.event.type === 'reply') this.usage = addUsage(this.usage, event.event.usage);
        break;
      case 'compaction':
        this.context = undefined;
        this.usage = addUsage(this.usage, event.usage);
        break;
      case 'result':
        this.seen.add(event.seen);
        break;
      case 'proposal':
        this.isDrafted = event.drafted;
        this.offersPlan = false;
        if (event.drafted) this.change(event.files.map(({ path }) => path));
        break;
      case 'checkpoint':
        this.checkpoint = event;
        break;
      case 'settled':
        this.settle(event);
        break;
      case 'ran':
        this.runs.push(event.run);
        for (const check of event.checks ?? []) this.turnChecks.set(check.key, check);
        if (event.run.install || event.run.mayInstall) {
          this.setUps++;
          this.checkResults = this.checkResults.map(outdated);
          this.rejectedResults = this.rejectedResults.map(outdated);
          for (const [seq, results] of this.resultsSetAside)
            this.resultsSetAside.set(seq, results.map(outdated));
        }
        break;
      case 'call':
        this.hasUnloggedWork ||= event.affects === 'run' && !LOGS_ITS_CHANGES.includes(event.tool);
        break;
      case 'changed':
        this.writes.push(...event.files);
        if (!event.files.every(({ path }) => isDocument(path))) this.workStart = this.turnStart;
        this.hasUnloggedWork ||= Boolean(event.beyondRewind) || event.uncovered.length > 0;
        break;
      case 'checked':
        this.checkResults.push(this.lessConfirmed(event.result));
        break;
      case 'confirmed':
        for (const { hash } of event.parts) this.confirmed.add(hash);
        this.checkResults = this.checkResults.map((result) => this.lessConfirmed(result));
        this.writes = [];
        break;
      case 'proved':
        this.proof = event.proof;
        break;
      case 'proof-closed':
        this.proof = undefined;
        break;
      case 'attempts-started':
        [this.attemptChats, this.attempts] = [event.chats, []];
        break;
      case 'attempts':
        this.attempts = event.ranked;
        this.attemptChats = event.ranked
          .toSorted((a, b) => a.number - b.number)
          .map(
            ({ chat, model }) =>
              this.attemptChats.find((one) => one.chat === chat) ?? { chat, model },
          );
        break;
      case 'rewind':
        if (event.draft) this.resultsSetAside.set(event.seq, this.rejectedResults.splice(0));
        break;
      case 'undo':
        this.bringBack(this.resultsSetAside.get(event.rewind) ?? []);
        break;
      case 'grant':
        this.grant(event);
        break;
      case 'plan':
        this.plan = event.steps;
        this.notes = event.notes;
        this.offersPlan = false;
        break;
      case 'end':
        this.isOpen = false;
        this.facts = event.facts;
        this.offersPlan ||= event.offersPlan ?? false;
        break;
    }
  }

  /** Lists the installs that succeeded on the draft. What they fetched is ignored, so Accept does not write it. */
  get installs(): string[] {
    return [...new Set(this.runs.flatMap(({ drafted, install }) => (drafted && install) || []))];
  }

  /** Whether the turn that ended last worked on a draft. */
  get isDrafting(): boolean {
    return this.facts?.drafted ?? this.isDrafted;
  }

  /** Sums up the turn that ended last. Without its facts, nothing counts as a pass. */
  get turn(): TurnSummary {
    const { checks = [], content = '', ...changes } = this.facts ?? {};
    return {
      files: [...this.turnFiles],
      others: [],
      drafted: this.isDrafted,
      ...changes,
      verdict: verdictOf(this.checkResults, checks, content),
    };
  }

  private beginTurn({ seq, isForGaps = false }: EventOf<'user'>): void {
    this.isForGaps = isForGaps;
    this.turnStart = (isForGaps ? this.workStart : undefined) ?? seq;
    this.turnFiles = new Set();
    this.firstWrites = new Map();
    this.turnChecks = new Map();
    this.hasUnloggedWork = false;
  }

  private lessConfirmed(result: KnownResult): KnownResult {
    const altered = result.altered?.filter(({ hash }) => !this.confirmed.has(hash));
    return altered ? { ...result, altered } : result;
  }

  private settle({ written, outcome }: EventOf<'settled'>): void {
    const { seq = 0, files = [] } = this.checkpoint ?? {};
    for (const change of written.length > 0 ? files : []) {
      this.writes.push(change);
      if (!this.firstWrites.has(change.path)) this.firstWrites.set(change.path, { seq, change });
    }
    this.change(written);
    if (!written.every(isDocument)) this.workStart = this.turnStart;
    // What was proved of a draft goes with it into the files.
    if (written.length > 0 && this.proof?.of === 'draft' && this.isDrafting)
      this.proof = { ...this.proof, of: 'files', since: this.workStart ?? 0 };
    if (outcome !== 'unwritten') {
      [this.runs, this.gitWork] = [[], undefined];
      this.reached.clear();
    }
    if (outcome !== 'rejected') return;
    // What failed on a draft that is gone is nobody's failure.
    this.rejectedResults = this.checkResults.filter(({ drafted }) => drafted);
    this.checkResults = this.checkResults.filter(({ drafted }) => !drafted);
  }

  private bringBack(results: KnownResult[]): void {
    this.checkResults = [...results, ...this.checkResults];
  }

  private change(paths: string[]): void {
    for (const path of paths) {
      this.changedFiles.add(path);
      this.turnFiles.add(path);
    }
  }

  private grant({ prefix, edits }: EventOf<'grant'>): void {
    if (prefix) this.allowedPrefixes.push(prefix);
    this.acceptsEdits = edits ?? this.acceptsEdits;
  }
}

import { join } from 'node:path';
import { currentState } from '../changes/changeset';
import type { Chat } from '../chat/chat';
import { NoChecks } from '../checks/checker';
import type { Draft } from '../draft/draft';
import { Allowances } from '../host/allowances';
import { allowsUnsandboxed } from '../host/executor';
import type { Host } from '../host/host';
import { Boundary } from '../policy/boundary';
import { ofWorkingTree } from '../project/working-changes';
import { withClosedGaps } from '../proof/gaps';
import { ProofMemory } from '../proof/memory';
import { Parts } from '../proof/parts';
import type { Proof } from '../proof/proof';
import { ofFiles, type Provable, type WorkingChanges } from '../proof/provable';
import { prove } from '../proof/prove';
import { loadTexts, type ProvedTexts, storeTexts, textsOfChange } from '../proof/proved-texts';
import { type ProofOptions, type TrialSetup, withTrials } from '../proof/setup';
import { Problem } from '../util/errors';
import { Listeners } from '../util/listeners';
import { uniqueBy } from '../util/lists';
import { checkpointsIn } from '../workspace/blobs';
import { GitRules } from '../workspace/git-rules';
import { rootDir, sameState } from '../workspace/workspace';
import type { Activity } from './activity';
import type { ChatChecks } from './chat-checks';
import type { Evidence } from './evidence';

interface ProverParts {
  host: Host;
  chat: Chat;
  activity: Activity;
  draft: Draft;
  evidence: Evidence;
  checks: ChatChecks;
  refresh(): Promise<void>;
}

/** Proves a chat's work beside whatever the user does. Any other work in the chat stops it. */
export class Prover {
  readonly changed = new Listeners();
  private partial: Proof | undefined;
  /** These are the texts of the last proof, and of the one under way. */
  private texts: { last?: ProvedTexts; partial?: ProvedTexts } = {};
  private readonly memory = new ProofMemory();
  private setUps = 0;

  constructor(private readonly parts: ProverParts) {
    parts.activity.backgroundChanged.add(() => {
      if (!this.isRunning) this.partial = undefined;
      this.changed.notify();
    });
  }

  get isRunning(): boolean {
    return this.parts.activity.hasBackgroundWork;
  }

  /** Whether the checks have run, and the marks are arriving. */
  get isUnderWay(): boolean {
    return this.partial !== undefined;
  }

  /** Gives the proof that is under way, or else the last one. */
  get proof(): Proof | undefined {
    return this.partial ?? this.parts.chat.ledger.proof;
  }

  /** Whether the proof is about the present content and the present checks. */
  get isCurrent(): boolean {
    const { content, checks } = this.parts.evidence;
    const commands = (all: { command: string }[] = []): string =>
      all
        .map(({ command }) => command)
        .sort()
        .join('\n');
    return this.proof?.content === content && commands(this.proof.checks) === commands(checks);
  }

  /** Gives the changed files as the proof saw them. Call `loadTexts` first. */
  get files(): ProvedTexts['files'] | undefined {
    const texts = this.partial ? this.texts.partial : this.texts.last;
    return texts?.content === this.proof?.content ? texts?.files : undefined;
  }

  async loadTexts(): Promise<void> {
    if (!this.proof || this.files) return;
    const loaded = await loadTexts(this.textsFile);
    if (loaded?.content !== this.parts.chat.ledger.proof?.content) return;
    this.texts.last = loaded;
    this.changed.notify();
  }

  private get textsFile(): string {
    return join(this.parts.chat.folder, 'proved.json');
  }

  stop(): Promise<void> {
    return this.parts.activity.stopBackground();
  }

  /** Reads the hunks of the draft that are ticked. */
  readonly ofDraft = async (): Promise<Provable> => {
    const { draft, evidence, refresh } = this.parts;
    await refresh();
    const { review } = draft;
    if (!review) throw new Problem('There is no draft to prove.');
    const whole = await draft.selection();
    const [parts, candidate] = [Parts.of(review, whole), await evidence.candidate(whole)];
    return { of: 'draft', parts, candidate, leftOut: [] };
  };

  ofWorkingTree(base?: string): Promise<Provable> {
    return ofWorkingTree(this.parts.evidence.project, base);
  }

  /** Reads the draft or, without one, what the chat's edits and commands have written. */
  ofWork(): Promise<Provable> {
    const { host, chat, draft, evidence } = this.parts;
    return draft.exists
      ? this.ofDraft()
      : ofFiles(evidence.project, () => writtenBy(chat, host, 0));
  }

  /** Reads what the latest turn wrote or, after a request for tests, the change that lacked them. */
  readonly ofTurn = async (): Promise<Provable> => {
    const { host, chat, evidence } = this.parts;
    const { workStart: since = 0, isForGaps, proof } = chat.ledger;
    if (isForGaps && proof?.of === 'files' && proof.since === undefined)
      return this.ofWorkingTree(proof.base);
    return { ...(await ofFiles(evidence.project, () => writtenBy(chat, host, since))), since };
  };

  /** Proves the change. Returns undefined if the proof was stopped. */
  prove(read = this.ofDraft, options: ProofOptions = {}): Promise<Proof | undefined> {
    return this.withTrials(read, options, async (change, setup, signal) => {
      const earlier = this.parts.chat.ledger.proof;
      const texts = textsOfChange(change);
      this.texts.partial = texts;
      const found = await prove(change, setup, options, (partial) => {
        this.partial = withClosedGaps(partial, earlier);
        this.changed.notify();
      });
      const proof = withClosedGaps(found, earlier);
      signal.throwIfAborted();
      await storeTexts(this.textsFile, texts);
      this.texts.last = texts;
      this.parts.chat.emit({ type: 'proved', proof });
      return proof;
    });
  }

  /** Runs the checks on the change unless they have run, and then the work. Returns undefined if it was stopped. */
  withTrials<T>(
    read: () => Promise<Provable>,
    options: ProofOptions,
    work: (change: Provable, setup: TrialSetup, signal: AbortSignal) => Promise<T>,
  ): Promise<T | undefined> {
    const { host, chat, activity, evidence, checks } = this.parts;
    return activity.inBackground(async (signal) => {
      if (!host.settings().trusted)
        throw new Problem('Proof does not run in an untrusted workspace.');
      const named = await evidence.named();
      if (named.length === 0) throw new NoChecks();
      const change = await read();
      const context = {
        checks: named,
        checker: checks.checker,
        executor: await checks.executor(),
        allowsUnsandboxed: (reachesOut: boolean) => allowsUnsandboxed(host, signal, reachesOut),
        ignore: (await new Allowances(host).project()).ignore,
        memory: this.memory,
        signal,
      };
      // An install or a build can change what any content does.
      if (this.setUps !== chat.ledger.setUps) this.memory.clear();
      this.setUps = chat.ledger.setUps;
      return withTrials(change, context, options, async (setup) => {
        await evidence.refresh();
        return work(change, setup, signal);
      });
    });
  }
}

async function writtenBy(
  chat: Chat,
  { workspace, home }: Host,
  since: number,
): Promise<WorkingChanges> {
  const writes = chat.events.flatMap((event) =>
    event.seq >= since && (event.type === 'checkpoint' || event.type === 'changed')
      ? event.files
      : [],
  );
  const { isHidden } = await Boundary.load(workspace, true);
  const rules = new GitRules(rootDir(workspace));
  const changes = [];
  for (const { path, base } of await checkpointsIn(home).load(
    uniqueBy(writes, (file) => file.path),
  )) {
    // Rewind also covers what commands do to files that are not sources.
    const isSource = chat.ledger.changedFiles.has(path) || !(await rules.ignores(path, false));
    if (isHidden(path) || !isSource) continue;
    const next = await currentState(workspace, path);
    if (!sameState(base, next)) changes.push({ path, base, next });
  }
  return { changes, leftOut: [] };
}

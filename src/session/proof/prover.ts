import { keyOf, type NamedCheck } from '../../checks/check';
import { findCause } from '../../checks/proof/cause';
import { gatherMarks } from '../../checks/proof/gather';
import { DEFAULT_PROOF_MINUTES, type Proof } from '../../checks/proof/proof';
import type { Member } from '../../checks/proof/suite';
import type { Bench } from '../../checks/proof/tests';
import type { Trial } from '../../checks/proof/trial';
import { verdictOf } from '../../checks/verdict';
import { Boundary } from '../../policy/boundary';
import { Problem } from '../../util/errors';
import { Listeners } from '../../util/listeners';
import { sum } from '../../util/lists';
import { NoChecks } from '../check-now';
import type { Session } from '../session';
import type { Provable } from './provable';
import { Trials } from './trials';

const MAX_KNOWN_TRIALS = 500;

export interface ProofOptions {
  minutes?: number;
  findsCause?: boolean;
  /** Proofs that share this ask once between them about running with no sandbox. */
  consent?: { isGiven?: boolean };
}

export interface Prepared {
  change: Provable;
  bench: Bench & { lab: Trials };
}

/** Runs subsets of a change beside whatever the user does. Any other work in the chat stops it. */
export class Prover {
  readonly changed = new Listeners();
  private running: { abort: AbortController; done: Promise<unknown> } | undefined;
  private partial: Proof | undefined;
  private readonly known = new Map<string, Trial>();
  private setUps = 0;

  constructor(private readonly session: Session) {}

  get isRunning(): boolean {
    return this.running !== undefined;
  }

  /** Its checks have run, and its marks are arriving. */
  get isUnderWay(): boolean {
    return this.partial !== undefined;
  }

  /** The one that is under way, or else the last. */
  get proof(): Proof | undefined {
    return this.partial ?? this.session.chat.ledger.proof;
  }

  /** Whether that is about the present content, and the present checks. */
  get isCurrent(): boolean {
    const { content, checks } = this.session.evidence;
    const commands = (all: { command: string }[] = []): string =>
      all
        .map(({ command }) => command)
        .sort()
        .join('\n');
    return this.proof?.content === content && commands(this.proof.checks) === commands(checks);
  }

  async stop(): Promise<void> {
    this.running?.abort.abort();
    await Promise.allSettled([this.running?.done]);
  }

  /** Undefined if it was stopped. */
  prove(read: () => Promise<Provable>, options: ProofOptions = {}): Promise<Proof | undefined> {
    return this.withBench(
      read,
      options,
      async ({ change: { parts, subject, ...about }, bench }, signal) => {
        const { members, lab } = bench;
        const checks = members.map(({ standing: { command, status, reason } }) => ({
          command,
          status,
          reason,
        }));
        const proofOf = (marks: Pick<Proof, 'tests' | 'hunks'>): Proof => ({
          ...about,
          content: subject.hash,
          checks,
          ...marks,
          ...lab.spent,
        });
        const marks = await gatherMarks(parts, bench, (some) => {
          this.partial = proofOf(some);
          this.changed.notify();
        });
        const hasFailure = checks.some(({ status }) => status === 'failed');
        const cause =
          options.findsCause && hasFailure ? await findCause(parts, members, lab) : undefined;
        const proof = { ...proofOf(marks), cause };
        signal.throwIfAborted();
        this.session.chat.emit({ type: 'proved', proof });
        return proof;
      },
    );
  }

  /** Runs the checks on the change unless they have run, and then the work. Undefined if it was stopped. */
  async withBench<T>(
    read: () => Promise<Provable>,
    options: ProofOptions,
    work: (prepared: Prepared, signal: AbortSignal) => Promise<T>,
  ): Promise<T | undefined> {
    const { session } = this;
    while (this.running) await this.stop();
    session.assertIdle();
    if (!session.host.settings().trusted)
      throw new Problem('Proof does not run in an untrusted workspace.');
    const release = session.chat.hold();
    const abort = new AbortController();
    const { signal } = abort;
    const done = this.prepare(read, options, signal)
      .then((prepared) => work(prepared, signal))
      .catch((error) => (signal.aborted ? undefined : Promise.reject(error)))
      .finally(async () => {
        await session.rest();
        release();
        this.running = undefined;
        this.partial = undefined;
        this.changed.notify();
      });
    this.running = { abort, done };
    this.changed.notify();
    return done;
  }

  private async prepare(
    read: () => Promise<Provable>,
    { minutes = DEFAULT_PROOF_MINUTES, consent = {} }: ProofOptions,
    signal: AbortSignal,
  ): Promise<Prepared> {
    const { session } = this;
    const { evidence, checker, host, chat } = session;
    const checks = await evidence.named();
    if (checks.length === 0) throw new NoChecks();
    const [change, boundary] = [await read(), await Boundary.load(host.workspace, true)];
    const { subject } = change;
    if (!checks.every((check) => checker.hasChecked(check, subject.hash))) {
      await checker.run(checks, subject, boundary, signal);
    }
    await evidence.refresh();
    const members = await Promise.all(checks.map((check) => this.memberOf(check, change)));

    // An install or a build can change what any content does.
    if (this.setUps !== chat.ledger.resultsBeforeSetUp || this.known.size > MAX_KNOWN_TRIALS)
      this.known.clear();
    this.setUps = chat.ledger.resultsBeforeSetUp;
    const { isolation } = await session.places.get('checks', boundary);
    const needsConsent =
      isolation === 'copy' && !host.settings().unsandboxed && change.parts.all.length > 0;
    if (needsConsent) consent.isGiven ??= (await host.approver.allowUnsandboxed?.(signal)) ?? false;
    const lab = await Trials.open(session, {
      mayRun: !needsConsent || consent.isGiven === true,
      subject,
      boundary,
      approved: checks.every(({ approved }) => approved),
      usualMs: sum(members.map(({ standing }) => standing.result?.ms ?? 0)),
      deadline: Date.now() + minutes * 60_000,
      signal,
      known: this.known,
    });
    const belowFirstRoot = (path: string): string | undefined => subject.belowFirstRoot([path])[0];
    return { change, bench: { members, lab, read: subject.read, belowFirstRoot } };
  }

  private async memberOf(check: NamedCheck, { subject }: Provable): Promise<Member> {
    const results = this.session.chat.ledger.checkResults.filter(({ key }) => key === keyOf(check));
    const [standing] = verdictOf(results, [check], subject.hash).checks;
    const { definition } = await subject.definitionOf(check);
    return { check, leaves: definition.leaves, standing: standing as Member['standing'] };
  }
}

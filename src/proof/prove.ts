import type { NamedCheck } from '../checks/check';
import type { Checker } from '../checks/checker';
import type { Executor } from '../checks/executor';
import { type CheckVerdict, verdictOf } from '../checks/verdict';
import { sum } from '../util/lists';
import { findCause } from './cause';
import { gatherMarks, type Marks } from './gather';
import { DEFAULT_PROOF_MINUTES, type Proof } from './proof';
import type { Provable } from './provable';
import type { SuiteCheck } from './suite';
import type { TrialSetup } from './tests';
import type { Trial } from './trial';
import { Trials } from './trials';

const MAX_KNOWN_TRIALS = 500;

export interface ProofOptions {
  minutes?: number;
  findsCause?: boolean;
  /** Proofs that share this object ask only once about running with no sandbox. */
  consent?: { isGiven?: boolean };
}

/** All that a proof needs, besides the change. */
export interface ProofContext {
  checks: NamedCheck[];
  checker: Checker;
  executor: Executor;
  /** Says whether altered code may run with no sandbox. It may ask the user. */
  allowsUnsandboxed(): Promise<boolean>;
  /** A later proof reuses the trials that are kept here. */
  known?: Map<string, Trial>;
  signal: AbortSignal;
}

export type ReadySetup = TrialSetup & { trials: Trials };

/** Runs the checks on the change, unless they have run, and gets ready for trials. */
export async function prepareTrials(
  { candidate, parts }: Provable,
  { checks, checker, executor, allowsUnsandboxed, known = new Map(), signal }: ProofContext,
  { minutes = DEFAULT_PROOF_MINUTES, consent = {} }: ProofOptions,
): Promise<ReadySetup> {
  await checker.runIfNeeded(checks, candidate, executor, signal);
  const suiteCheckOf = async (check: NamedCheck): Promise<SuiteCheck> => {
    const [verdict] = verdictOf(checker.log.results(), [check], candidate.hash).checks;
    const definition = await candidate.definitionOf(check);
    return { check, leaves: definition.leaves, verdict: verdict as CheckVerdict };
  };
  const suiteChecks = await Promise.all(checks.map(suiteCheckOf));
  if (known.size > MAX_KNOWN_TRIALS) known.clear();

  const { isolation, allowsParallelRuns } = await executor.isolation();
  const needsConsent = isolation === 'copy' && parts.all.length > 0;
  if (needsConsent) consent.isGiven ??= await allowsUnsandboxed();
  const trials = new Trials(
    {
      mayRun: !needsConsent || consent.isGiven === true,
      candidate,
      executor,
      approved: checks.every(({ approved }) => approved),
      usualMs: sum(suiteChecks.map(({ verdict }) => verdict.result?.ms ?? 0)),
      deadline: Date.now() + minutes * 60_000,
      signal,
      known,
    },
    allowsParallelRuns,
  );
  const belowFirstRoot = (path: string): string | undefined => candidate.belowFirstRoot([path])[0];
  return { suiteChecks, trials, read: candidate.read, belowFirstRoot };
}

/** Runs the trials. `onProgress` gets the proof so far, each time that a mark arrives. */
export async function prove(
  { parts, candidate, ...about }: Provable,
  setup: ReadySetup,
  { findsCause }: ProofOptions,
  onProgress: (proof: Proof) => void,
): Promise<Proof> {
  const { suiteChecks, trials } = setup;
  const checks = suiteChecks.map(({ verdict: { command, status, reason } }) => ({
    command,
    status,
    reason,
  }));
  const proofOf = (marks: Marks): Proof => ({
    ...about,
    content: candidate.hash,
    checks,
    ...marks,
    ...trials.spent,
  });
  const marks = await gatherMarks(parts, setup, (some) => onProgress(proofOf(some)));
  const hasFailure = checks.some(({ status }) => status === 'failed');
  const cause = findsCause && hasFailure ? await findCause(parts, suiteChecks, trials) : undefined;
  return { ...proofOf(marks), cause };
}

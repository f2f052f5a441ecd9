import { type Check, keyOf, type NamedCheck } from '../checks/check';
import type { Checker } from '../checks/checker';
import type { Executor } from '../checks/executor';
import { type CheckVerdict, verdictOf } from '../checks/verdict';
import { sum } from '../util/lists';
import type { SuiteCheck } from './commands';
import { ProofMemory } from './memory';
import { Mentions } from './mentions';
import { ProofPlan } from './plan';
import { Planner } from './planner';
import { DEFAULT_PROOF_MINUTES } from './proof';
import type { Provable } from './provable';
import { type MarkedRun, runMarked } from './reach';
import { Suite } from './suite';
import { type Trial, trialOf } from './trial';
import { Trials } from './trials';

const NO_SANDBOX = 'There is no sandbox. Agree when Redline asks, or pass --unsandboxed.';
const REACHES_OUT =
  'The checks can reach a service or the network. Agree when Redline asks, or pass --unsandboxed.';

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
  allowsUnsandboxed(reachesOut: boolean): Promise<boolean>;
  /** The files that match these globs are left out. */
  ignore?: string[];
  /** A later proof reuses what is kept here. */
  memory?: ProofMemory;
  signal: AbortSignal;
}

/** The checks have run on the change, and trials can begin. */
export interface TrialSetup {
  suiteChecks: SuiteCheck[];
  verdictOf(check: Check): CheckVerdict;
  suite: Suite;
  /** Says why the tests of the change itself are not known. */
  doubt: string | undefined;
  planner: Planner;
  mentions: Mentions;
  memory: ProofMemory;
  /** This run began beside the checks. */
  early: Promise<MarkedRun> | undefined;
  /** Nothing that one run leaves behind can reach the next. */
  isContained: boolean;
}

/** Runs the checks on the change, unless they have run, and lends the work all that trials need. */
export function withTrials<T>(
  { candidate, parts }: Provable,
  {
    checks,
    checker,
    executor,
    allowsUnsandboxed,
    ignore,
    memory = new ProofMemory(),
    signal,
  }: ProofContext,
  { minutes = DEFAULT_PROOF_MINUTES, consent = {} }: ProofOptions,
  work: (setup: TrialSetup) => Promise<T>,
): Promise<T> {
  return executor.withFolder(async (folder) => {
    const { isolation, allowsParallelRuns } = await executor.isolation();
    const approved = checks.every((check) => check.approved);
    const trials = new Trials({
      candidate,
      executor,
      approved,
      folder,
      allowsParallelRuns,
      signal,
    });
    const suiteChecks = await Promise.all(
      checks.map(async (check) => ({
        check,
        leaves: (await candidate.definitionOf(check)).leaves,
      })),
    );
    const [suite, mentions] = [new Suite(suiteChecks, trials), new Mentions(candidate)];
    const planner = new Planner(parts, candidate, mentions, signal, ignore);
    try {
      const isBeside =
        trials.lanes > 1 && approved && memory.isEmpty && !checker.haveRun(checks, candidate);
      const checked = checker.runIfNeeded(checks, candidate, executor, signal);
      // The failure is thrown below, and must not go unhandled meanwhile.
      checked.catch(() => undefined);
      const code = isBeside ? await planner.likelyCode() : undefined;
      const isMarked = [...(code?.values() ?? [])].some(
        (own) => ProofPlan.statementsIn(own).length > 0,
      );
      const early = code && isMarked ? runMarked(suite, code, {}) : undefined;
      await checked;

      const verdictOfCheck = (check: Check): CheckVerdict =>
        verdictOf(checker.log.results(), [check], candidate.hash).checks[0] as CheckVerdict;
      // A service may have been granted while the checks ran.
      const { reachesOut } = await executor.isolation();
      const needsConsent = (isolation === 'copy' || reachesOut) && parts.all.length > 0;
      if (needsConsent) consent.isGiven ??= await allowsUnsandboxed(isolation !== 'copy');
      if (needsConsent && !consent.isGiven)
        trials.refusal = isolation === 'copy' ? NO_SANDBOX : REACHES_OUT;
      if (reachesOut) trials.goInTurn();
      trials.startClock(minutes, sum(checks.map((check) => verdictOfCheck(check).result?.ms ?? 0)));
      const known = (check: Check): Trial | undefined => {
        const ran = checker.runOf(keyOf(check), candidate.hash);
        return ran && trialOf(ran, candidate.originOf(ran.dir, check.folder));
      };
      const doubt = parts.all.length > 0 ? await suite.learn(known) : undefined;
      const isContained = isolation === 'contained' && !reachesOut;
      return await work({
        suiteChecks,
        verdictOf: verdictOfCheck,
        suite,
        doubt,
        planner,
        mentions,
        memory,
        early: reachesOut ? undefined : early,
        isContained,
      });
    } finally {
      await trials.close();
    }
  });
}

import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { CheckResult, NamedCheck } from '../checks/check';
import { Checker } from '../checks/checker';
import type { Executor } from '../checks/executor';
import { type Verdict, verdictOf } from '../checks/verdict';
import type { Grants } from '../exec/grants';
import type { Boundary } from '../policy/boundary';
import type { Proof } from '../proof/proof';
import { ofFiles, type WorkingChanges } from '../proof/provable';
import { prove } from '../proof/prove';
import { type ProofOptions, withTrials } from '../proof/setup';
import { newId } from '../util/hash';
import { removeTree } from '../util/remove-tree';
import { redactValue } from '../util/secrets/redact';
import { Snapshots } from '../workspace/snapshot/snapshots';
import { PROOFS } from './clean-up';
import { CommandRunner } from './command-runner';
import { allowsUnsandboxed, executorOf } from './executor';
import type { Host } from './host';

export interface ProofRequest {
  checks: NamedCheck[];
  find(): Promise<WorkingChanges>;
  boundary: Boundary;
  /** Where no model reads the output, a run in a sandbox without a network sees the hidden files. */
  isReadByModel: boolean;
  options: ProofOptions;
  signal: AbortSignal;
  onLacks(lacks: Grants): void;
  onCheck?(title: string): void;
  onProgress?(proof: Proof): void;
}

export interface Proved {
  proof: Proof;
  verdict: Verdict;
}

/** Proves a change that is on disk. Nothing is logged, and nothing is left afterwards. */
export async function proveWithoutChat(host: Host, request: ProofRequest): Promise<Proved> {
  const { checks, options, signal, onProgress = () => {} } = request;
  const { workspace, home } = host;
  const [own, startedAt] = [join(home, PROOFS, newId()), Date.now()];
  await mkdir(own, { recursive: true, mode: 0o700 });
  const snapshots = new Snapshots(workspace.roots, home, {
    since: () => startedAt,
    also: () => [],
  });
  const runner = new CommandRunner(host, { own, scratch: join(own, 'scratch') }, snapshots);
  const results: CheckResult[] = [];
  const checker = new Checker({
    results: () => results,

    // A chat's log would redact the result, and keys are compared in that form.
    add: (result) => results.push(redactValue(result)),
  });
  const plain = executorOf(runner, request.boundary, {
    hasNoModel: !request.isReadByModel,
    async offer(lacks) {
      request.onLacks(lacks);
      return false;
    },
  });
  const executor: Executor = {
    ...plain,
    run(command) {
      if (command.title) request.onCheck?.(command.title);
      return plain.run(command);
    },
  };
  try {
    const change = await ofFiles({ workspace, snapshots, byproducts: new Set() }, request.find);
    const context = {
      checks,
      checker,
      executor,
      allowsUnsandboxed: (reachesOut: boolean) => allowsUnsandboxed(host, signal, reachesOut),
      ignore: (await runner.allowances.project()).ignore,
      signal,
    };
    signal.throwIfAborted();
    const proof = await withTrials(change, context, options, (setup) =>
      prove(change, setup, options, onProgress),
    );
    signal.throwIfAborted();
    // A verdict on files that have changed since is stale, as it is for any other content.
    const isStale = proof.checks.some(({ status }) => status === 'stale');
    return { proof, verdict: verdictOf(results, checks, isStale ? '' : proof.content) };
  } finally {
    await runner.jobs.stopAll();
    await runner.places.reset('spare');
    await removeTree(own);
  }
}

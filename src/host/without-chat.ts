import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { CheckedProject } from '../checks/candidate';
import type { CheckResult } from '../checks/check';
import { Checker } from '../checks/checker';
import type { Executor } from '../checks/executor';
import { Boundary } from '../policy/boundary';
import { newId } from '../util/hash';
import { removeTree } from '../util/remove-tree';
import { redactValue } from '../util/secrets/redact';
import { Snapshots } from '../workspace/snapshot/snapshots';
import { PROOFS } from './clean-up';
import { CommandRunner } from './command-runner';
import { executorOf } from './executor';
import type { Host } from './host';

export interface Checking {
  project: CheckedProject;
  checker: Checker;
  executor: Executor;
}

/** Lends the work all that checks and proof need. Nothing is logged, and nothing is left afterwards. */
export async function withoutChat<T>(
  host: Host,
  work: (checking: Checking) => Promise<T>,
  offer?: Executor['offer'],
): Promise<T> {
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
  try {
    const executor = executorOf(runner, await Boundary.load(workspace, true), {
      hasNoModel: true,
      offer,
    });
    return await work({
      project: { workspace, snapshots, byproducts: new Set() },
      checker,
      executor,
    });
  } finally {
    await runner.jobs.stopAll();
    await runner.places.reset('spare');
    await removeTree(own);
  }
}

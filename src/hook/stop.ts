import type { NamedCheck } from '../checks/check';
import { flagsFor } from '../exec/grants';
import type { Host } from '../host/host';
import { proveWithoutChat } from '../host/without-chat';
import { unknownsIn } from '../proof/gaps';
import type { WorkingChanges } from '../proof/provable';
import { OUT_OF_TIME } from '../proof/trials';
import { sha256 } from '../util/hash';
import { someOf } from '../util/text';
import { contentHash } from '../workspace/workspace';
import type { HookEvent } from './event';
import { idOfOldTest, lineForUser, reasonToGoOn } from './findings';
import { boundaryOf, type Watch } from './watch';

const MAX_ROUNDS = 2;
// The rest of the agent's limit is for ending the runs and answering.
const SHARE_OF_LIMIT = { proof: 0.5, all: 0.85 };

/** A `reason` sends the agent back. Otherwise it stops, and the user sees the `line`, if there is one. */
export interface StopAnswer {
  reason?: string;
  line?: string;
}

export interface StopContext {
  host: Host;
  watch: Watch;
  checks(): Promise<NamedCheck[]>;
  /** The agent ends the hook after this long. */
  seconds: number;
  signal: AbortSignal;
}

function contentOf({ changes, leftOut }: WorkingChanges): string {
  const files = changes.map(({ path, base, next }) => [path, contentHash(base), contentHash(next)]);
  return sha256(JSON.stringify([files.sort(), leftOut.map(({ path }) => path).sort()]));
}

/** Gives what could be said to each side, and the old tests that the reason would raise. */
async function judge(
  { host, watch, checks, seconds, signal }: StopContext,
  { changes, leftOut }: WorkingChanges,
): Promise<StopAnswer & { raises?: string[] }> {
  if (changes.length === 0)
    return {
      line: `Nothing is proved. Left out: ${someOf(leftOut.map(({ path }) => path))}. ${leftOut[0]?.reason}`,
    };
  const named = await checks();
  if (named.length === 0)
    return {
      line: 'Nothing is proved, since no check was found. Install the hook again with --check COMMAND.',
    };
  let advice = '';
  const deadline = AbortSignal.timeout(Math.round(seconds * 1000 * SHARE_OF_LIMIT.all));
  const proved = await proveWithoutChat(host, {
    checks: named,
    find: () => watch.changes(host.workspace),
    boundary: await boundaryOf(host.workspace),
    isReadByModel: true,
    options: { minutes: (seconds / 60) * SHARE_OF_LIMIT.proof },
    signal: AbortSignal.any([signal, deadline]),
    onLacks(lacks) {
      advice = ` To grant that, install the hook again with ${flagsFor(lacks)}`;
    },
  }).catch((error) => (deadline.aborted ? undefined : Promise.reject(error)));
  if (!proved)
    return {
      line: `Nothing is proved, since it took longer than the hook's ${seconds} s. Run redline prove.`,
    };
  const { proof, verdict } = proved;
  const line = lineForUser(proof, verdict) + advice;
  if (unknownsIn(proof).includes(OUT_OF_TIME) || verdict.status === 'stale') return { line };
  const oldTests = proof.oldTests.filter(
    (test) => !test.waiver && !watch.state.raised.includes(idOfOldTest(test)),
  );
  return {
    line,
    reason: reasonToGoOn(proof, verdict, oldTests),
    raises: oldTests.map(idOfOldTest),
  };
}

/** Proves what the session has changed, and decides whether the agent may stop. */
export async function answerStop(
  { wasSentBack }: HookEvent,
  context: StopContext,
): Promise<StopAnswer> {
  const { host, watch } = context;
  const { last, refused, raised } = watch.state;
  const change = await watch.changes(host.workspace);
  const content = contentOf(change);
  const isEmpty = change.changes.length + change.leftOut.length === 0;
  if (isEmpty || content === last?.content) {
    if (last) await watch.save({ last: { content } });
    return { line: isEmpty ? undefined : last?.untold };
  }

  const rounds = (wasSentBack ?? last?.untold !== undefined) ? watch.state.rounds : 0;
  const { reason, line, raises = [] } = await judge(context, change);
  if (!reason || rounds >= MAX_ROUNDS || refused.includes(content)) {
    await watch.save({ rounds, last: { content } });
    return { line };
  }
  await watch.save({
    rounds: rounds + 1,
    refused: [...refused, content],
    raised: [...raised, ...raises],
    last: { content, untold: line },
  });
  return { reason };
}

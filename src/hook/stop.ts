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
import { lineForUser, reasonToGoOn, type SendingBack } from './findings';
import { boundaryOf, type OtherSession } from './session';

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
  session: OtherSession;
  checks(): Promise<NamedCheck[]>;
  /** The agent ends the hook after this long. */
  seconds: number;
  signal: AbortSignal;
}

function contentOf({ changes, leftOut }: WorkingChanges): string {
  const files = changes.map(({ path, base, next }) => [path, contentHash(base), contentHash(next)]);
  return sha256(JSON.stringify([files.sort(), leftOut.map(({ path }) => path).sort()]));
}

/** Gives what could be said to each side. */
async function judge(
  { host, session, checks, seconds, signal }: StopContext,
  { changes, leftOut }: WorkingChanges,
  raised: string[],
): Promise<{ line: string; back?: SendingBack; hasFailed?: boolean }> {
  if (await session.hidesMore(host.workspace))
    return {
      line: 'Nothing is proved, since .redlineignore now hides more files. Run redline prove.',
    };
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
    find: () => session.changes(host.workspace),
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
  return { line, back: reasonToGoOn(proved, raised), hasFailed: verdict.status !== 'passed' };
}

/** Proves what the session has changed, and decides whether the agent may stop. */
export async function answerStop(
  { wasSentBack }: HookEvent,
  context: StopContext,
): Promise<StopAnswer> {
  const { host, session } = context;
  const { last, refused } = session.state;
  const change = await session.changes(host.workspace);
  const content = contentOf(change);
  const isEmpty = change.changes.length + change.leftOut.length === 0;
  // The agent may have mended a failure without changing a file, as with an install.
  if (isEmpty || (content === last?.content && !last.hasFailed)) {
    if (last) await session.save({ last: { content } });
    return { line: isEmpty ? undefined : last?.untold };
  }

  const isSameRequest = wasSentBack ?? last?.untold !== undefined;
  const rounds = isSameRequest ? session.state.rounds : 0;
  const raised = [...session.state.raised, ...(isSameRequest ? [] : session.state.open)];
  const { line, back, hasFailed } = await judge(context, change, raised);
  await session.save({ rounds, raised, open: back?.open ?? [], last: { content } });
  if (!back || rounds >= MAX_ROUNDS || refused.includes(content)) return { line };
  await session.save({
    rounds: rounds + 1,
    refused: [...refused, content],
    raised: [...raised, ...back.once],
    last: { content, untold: line, hasFailed },
  });
  return { reason: back.reason };
}

import { failsWithout } from '../proof/gaps';
import { type Contender, rank } from '../proof/ranking';
import { tryRivalTests } from '../proof/rival-tests';
import type { ProofOptions } from '../proof/setup';
import { looksLikeTests } from '../proof/test-files';
import { sum } from '../util/lists';
import type { Session } from './session';

/** A chat that has run the task on a draft of its own. */
export interface Entrant {
  session: Pick<Session, 'chat' | 'activity' | 'draft' | 'evidence' | 'prover' | 'refresh'>;
  model: string;
}

/**
 * Runs on one attempt each test file of another attempt that has been shown to need that attempt's
 * change.
 */
async function inOthersTests(
  { session }: Entrant,
  all: Entrant[],
  options: ProofOptions,
): Promise<Contender['others']> {
  const others: Contender['others'] = { passed: 0, failed: [] };
  await session.prover.withTrials(session.prover.ofDraft, options, async (change, setup) => {
    for (const [index, { session: rival }] of all.entries()) {
      const { review } = rival.draft;
      const marks = rival === session ? [] : (rival.prover.proof?.tests ?? []);
      // Tests that lie among the other attempt's code cannot be had without that code.
      const withCode = new Set(rival.prover.proof?.hunks.map(({ path }) => path));
      const files =
        review?.files.filter(
          ({ path }) =>
            !withCode.has(path) &&
            (looksLikeTests(path) || marks.some((mark) => mark.path === path)),
        ) ?? [];
      const tests = files
        .map(({ change: own }) => own)
        .filter(({ next }) => next.kind !== 'absent');
      const content = new Map([
        ...change.parts.whole,
        ...tests.map(({ path, next }) => [path, next] as const),
      ]);
      for (const { path } of marks.filter(failsWithout)) {
        const file = files.find((one) => one.path === path);
        const result = file && (await tryRivalTests(file, content, setup.suite));
        if (result === 'passes') others.passed++;
        if (result === 'fails') others.failed.push(`${path} of attempt ${index + 1}`);
      }
    }
  });
  return others;
}

function contenderOf(
  { session, model }: Entrant,
  number: number,
  others: Contender['others'],
): Contender {
  const { chat, draft, evidence, prover } = session;
  const end = chat.events.findLast((event) => event.type === 'end');
  const files = draft.review?.files.map((file) => file.view(0)) ?? [];
  const { input, output, cost } = chat.ledger.usage;
  return {
    number,
    chat: chat.id,
    model,
    fault: end?.outcome === 'finished' ? undefined : (end?.message ?? 'It was stopped.'),
    status: draft.review ? (evidence.verdict.status ?? 'unverified') : 'unchanged',
    others,
    proof: draft.review && prover.isCurrent ? prover.proof : undefined,
    warnings: draft.review?.warnings ?? [],
    lines: sum(files.map(({ added, removed }) => added + removed)),
    tokens: input + output,
    cost,
  };
}

/**
 * Proves each attempt, tries each on the others' tests, and ranks them. They run one at a time,
 * since each uses every core.
 */
export async function compareAttempts(
  all: Entrant[],
  signal: AbortSignal,
  given: ProofOptions = {},
): Promise<Contender[]> {
  const options = { ...given, consent: {} };
  for (const { session } of all) {
    await session.refresh();
    if (session.draft.review && !signal.aborted)
      await session.prover.prove(session.prover.ofDraft, options);
  }
  const contenders: Contender[] = [];
  for (const [index, entrant] of all.entries()) {
    const { session } = entrant;
    const isRun = session.draft.review && !signal.aborted && !session.activity.isRunning;
    const others = isRun ? await inOthersTests(entrant, all, options) : { passed: 0, failed: [] };
    contenders.push(contenderOf(entrant, index + 1, others));
  }
  return rank(contenders);
}

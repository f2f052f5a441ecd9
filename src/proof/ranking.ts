import * as z from 'zod';
import { plural } from '../util/text';
import { failsWithout, takenOut } from './gaps';
import { Proof } from './proof';

export const MAX_ATTEMPTS = 8;

/** One run of a task, and the evidence about it. */
export const Contender = z.lazy(() =>
  z.object({
    /** Attempts are numbered from 1, in the order that they started. */
    number: z.number(),
    chat: z.string(),
    model: z.string(),
    /** Says why the attempt did not finish. */
    fault: z.string().optional(),
    status: z.enum(['passed', 'unverified', 'stale', 'failed', 'unchanged']),
    /**
     * Says how the attempt does in the other attempts' test files that fail without their change.
     */
    others: z.object({ passed: z.number(), failed: z.array(z.string()) }),
    proof: Proof.optional(),
    warnings: z.array(z.string()),
    /** Counts both added and removed lines. */
    lines: z.number(),
    tokens: z.number(),
    cost: z.number().optional(),
    /** Says why the attempt ranks above the next one. */
    reason: z.string().optional(),
  }),
);
export type Contender = z.infer<typeof Contender>;

interface Criterion {
  /** A lower score is better. */
  score(one: Contender): number;
  reason(better: Contender, worse: Contender): string;
}

function untestedShare({ proof }: Contender): number {
  const marks = proof ? [...proof.lines, ...takenOut(proof)] : [];
  const open = marks.filter(({ status }) => /^(unnoticed|not-run|unknown)$/.test(status));
  return proof ? open.length / Math.max(1, marks.length) : 1;
}

function hasOwnTest({ proof }: Contender): boolean {
  return proof?.tests.some(failsWithout) ?? false;
}

const STATUS_ORDER = ['passed', 'unverified', 'stale', 'failed', 'unchanged'];

const CRITERIA: Criterion[] = [
  {
    score: ({ status }) => STATUS_ORDER.indexOf(status),
    reason: ({ status }, worse) =>
      worse.status === 'unchanged'
        ? `Attempt ${worse.number} changes nothing.`
        : `Its verdict is "${status}", and that of attempt ${worse.number} is "${worse.status}".`,
  },
  // What every attempt breaks cancels out. An attempt's own waiver does not excuse it.
  {
    score: ({ proof }) => proof?.oldTests.length ?? 0,
    reason(better, { number, proof }) {
      const own = new Set(better.proof?.oldTests.map(({ path, name }) => `${path} ${name}`));
      const test = proof?.oldTests.find(({ path, name }) => !own.has(`${path} ${name}`));
      return `Attempt ${number} ${test?.status === 'fails' ? 'breaks' : 'drops'} the old test "${test?.name}" of ${test?.path}.`;
    },
  },
  {
    score: ({ others }) => others.failed.length,
    reason: (_, { number, others }) => `Attempt ${number} fails ${others.failed.join(', ')}.`,
  },
  {
    score: ({ fault }) => Number(fault !== undefined),
    reason: (_, { number }) => `Attempt ${number} did not finish.`,
  },
  // Deleting a test is the easy way to pass, so a warning outweighs a good proof.
  {
    score: ({ warnings }) => warnings.length,
    reason: (_, { number, warnings }) =>
      `Attempt ${number} has ${plural(warnings.length, 'warning')}: ${warnings[0]}`,
  },
  {
    score: (one) => Number(!hasOwnTest(one)),
    reason: (_, { number }) =>
      `It has a test that fails without it, and attempt ${number} has none.`,
  },
  {
    score: untestedShare,
    reason: (_, { number }) => `Tests notice more of it than of attempt ${number}.`,
  },
  {
    score: ({ lines }) => lines,
    reason: (_, { number }) => `It is smaller than attempt ${number}.`,
  },
];

function decidingBetween(a: Contender, b: Contender): Criterion | undefined {
  return CRITERIA.find(({ score }) => score(a) !== score(b));
}

/** Sorts the attempts, the best first. */
export function rank(contenders: Contender[]): Contender[] {
  const ranked = contenders.toSorted((a, b) => {
    const criterion = decidingBetween(a, b);
    return criterion ? criterion.score(a) - criterion.score(b) : a.number - b.number;
  });
  return ranked.map((one, index) => {
    const next = ranked[index + 1];
    const reason =
      next &&
      (decidingBetween(one, next)?.reason(one, next) ??
        `Nothing tells it from attempt ${next.number}.`);
    return { ...one, reason };
  });
}

export function othersText({ others: { passed, failed } }: Contender): string {
  const all = passed + failed.length;
  return all > 0 ? `${passed} of ${all} passed` : 'none';
}

export function costText({ tokens, cost }: Contender): string {
  return `${plural(tokens, 'token')}${cost === undefined ? '' : `, $${cost.toFixed(cost < 0.1 ? 4 : 2)}`}`;
}

import { type CheckVerdict, isMendable, type Verdict } from '../checks/verdict';
import { verdictLine, verdictText, wasFailing } from '../checks/verdict-text';
import type { Proved } from '../host/without-chat';
import { type Gap, gapsOf } from '../proof/gaps';
import type { OldTest, Proof } from '../proof/proof';
import { gapText, oldTestText, proofLine } from '../proof/proof-text';
import { sha256 } from '../util/hash';
import { clipEnd, clipMiddle, inLine, joinLines, oneLine, plural, someOf } from '../util/text';
import { isCode } from '../workspace/file-kinds';

const MAX_FINDINGS = 5;
// Claude Code cuts a reason at 10,000 characters, and these parts stay below that together.
const MAX_CHARS = { failure: 4000, gap: 700, oldTest: 300 };

const idOfOldTest = ({ path, name }: OldTest): string => `${path}\n${name}`;
const idOfGap = ({ path, code, text }: Gap): string => sha256([path, text, ...code].join('\n'));

/** What sends the agent back, and the ids of the findings in that. */
export interface SendingBack {
  reason: string;
  /** An old test is raised once, since the agent may mean to change it. */
  once: string[];
  /** The others are raised until the request ends. */
  open: string[];
}

/** A failure that was there before the session has an id, so that it does not hold up every request. */
function idOfOldFailure(check: CheckVerdict): string | undefined {
  const { before, result, command } = check;
  const failures = result?.failures ?? [];
  const isOld = before?.failed && failures.every((test) => wasFailing(test, check));
  return isOld ? sha256([command, ...failures.map(({ name }) => name)].join('\n')) : undefined;
}

function firstFew(texts: string[], maxChars: number): string[] {
  const rest = texts.length - MAX_FINDINGS;
  const shown = texts.slice(0, MAX_FINDINGS).map((text) => clipEnd(text, maxChars));
  return rest > 0 ? [...shown, `And ${rest} more.`] : shown;
}

/** Writes what sends the agent back, if there is anything that it could mend. */
export function reasonToGoOn(
  { proof, verdict }: Proved,
  raised: string[],
): SendingBack | undefined {
  const isNew = (id: string | undefined): boolean => id === undefined || !raised.includes(id);
  const failing = verdict.checks.filter(
    (check) => isMendable(check) && isNew(idOfOldFailure(check)),
  );
  const oldTests = proof.oldTests.filter((test) => !test.waiver && isNew(idOfOldTest(test)));
  // A gap in settings or styles is left to the user, since a test could seldom close it.
  const gaps = gapsOf(proof).filter((gap) => isCode(gap.path) && isNew(idOfGap(gap)));
  const findings = [
    failing.length > 0 &&
      joinLines(
        'A check fails. Make it pass. If a test conflicts with the request, or the failure is not yours, stop and say so.',
        clipMiddle(verdictText(verdict), MAX_CHARS.failure),
      ),
    oldTests.length > 0 &&
      joinLines(
        'These tests passed before your change. If the request calls for that, keep it and tell the user. Otherwise make them pass as they were.',
        ...firstFew(
          oldTests.map((test) => inLine(`${test.path}: ${oldTestText(test)}`)),
          MAX_CHARS.oldTest,
        ),
      ),
    gaps.length > 0 &&
      joinLines(
        'With a small fault in the changed code, no test failed. Add tests that run this code and fail with such a fault. If a fault changes nothing that a test could see, or the code is not yours, say so.',
        ...firstFew(gaps.map(gapText), MAX_CHARS.gap),
      ),
  ].filter(Boolean);
  if (findings.length === 0) return undefined;
  return {
    reason: ['Redline ran the tests on your change.', ...findings].join('\n\n'),
    once: oldTests.map(idOfOldTest),
    open: [...gaps.map(idOfGap), ...failing.flatMap((check) => idOfOldFailure(check) ?? [])],
  };
}

/** Tells the user in one line what is proved, and what is not. */
export function lineForUser(proof: Proof, verdict: Verdict): string {
  const { oldTests, waivers, leftOut } = proof;
  const [gap] = gapsOf(proof);
  const [oldTest] = oldTests;
  const reason = verdict.checks[0]?.reason ?? proof.lines.find((mark) => mark.reason)?.reason;
  const unproved = [
    ...new Set(leftOut.flatMap(({ path, line }) => (line === undefined ? path : []))),
  ];
  return [
    `${verdictLine(verdict)} · ${proofLine(proof)}.`,
    reason,
    gap && `The worst gap is at ${gap.path}:${gap.line}.`,
    oldTest && `The old test ${oldTestText({ ...oldTest, message: undefined })}.`,
    waivers.length > 0 && `The change adds ${plural(waivers.length, 'waiver')}.`,
    unproved.length > 0 && `Left out: ${someOf(unproved)}.`,
  ]
    .flatMap((part) => (part ? oneLine(part, 400) : []))
    .join(' ');
}

import type { Part, Parts } from './parts';
import type { Suite } from './suite';
import { agreed, type TrialFinding, testsOf } from './trial';

// Marks arrive, and a time budget is spent, this many hunks at a time.
const GROUP_SIZE = 12;

/**
 * Takes each hunk out by itself. A group that passes says nothing of its members, since two hunks
 * can need each other. So groups only repeat failures, for hunks that each fail a test of their own.
 */
export async function tryHunks(
  parts: Parts,
  suite: Suite,
  flaky: Set<string>,
  onFinding: (part: Part, finding: TrialFinding) => void,
): Promise<void> {
  const all = parts.withRole('code');
  for (let start = 0; start < all.length; start += GROUP_SIZE) {
    const unrepeated = new Map<Part, TrialFinding>();
    await Promise.all(
      all.slice(start, start + GROUP_SIZE).map(async (part) => {
        const finding = await suite.run(parts.without([part]), 0);
        if (finding.kind === 'fails' || finding.kind === 'unloaded') unrepeated.set(part, finding);
        else onFinding(part, finding);
      }),
    );

    const ownTests = new Map(
      [...unrepeated].map(([part, finding]) => {
        const others = new Set(
          [...unrepeated].flatMap(([other, theirs]) => (other === part ? [] : testsOf(theirs))),
        );
        return [part, testsOf(finding).filter((test) => !others.has(test))];
      }),
    );
    const group = all.filter((part) => ownTests.get(part)?.length);
    const together = group.length > 2 ? suite.run(parts.without(group), 1) : undefined;
    await Promise.all(
      [...unrepeated].map(async ([part, first]) => {
        const failing = group.includes(part) ? testsOf(await together) : [];
        const tests = ownTests.get(part)?.filter((test) => failing.includes(test)) ?? [];
        if (tests.length > 0) return onFinding(part, { kind: 'fails', tests });
        onFinding(part, agreed(first, await suite.run(parts.without([part]), 1), flaky));
      }),
    );
  }
}

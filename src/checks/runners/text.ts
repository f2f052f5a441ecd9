import type { TestResult } from './runner';

export interface Section {
  name: string;
  lines: string[];
}

/**
 * Cuts the lines into sections. Each runs from a match of `start`, which captures its name, to the
 * next `start` or `end`.
 */
export function sectionsOf(lines: string[], start: RegExp, end: RegExp): Section[] {
  const sections: Section[] = [];
  let open: Section | undefined;
  for (const line of lines) {
    const name = start.exec(line)?.[1];
    if (name !== undefined) {
      open = { name, lines: [] };
      sections.push(open);
    } else if (end.test(line)) {
      open = undefined;
    } else {
      open?.lines.push(line);
    }
  }
  return sections;
}

/** Adds up every number that the pattern captures. */
export function total(lines: string[], pattern: RegExp): number {
  const everywhere = new RegExp(pattern, 'g');
  let count = 0;
  for (const line of lines) {
    for (const [, number] of line.matchAll(everywhere)) count += Number(number);
  }
  return count;
}

const MAX_UNNAMED = 1_000_000;

/** Fills up the named results, for a runner that counts more tests than it names. */
export function withCounts(
  named: TestResult[],
  counts: Partial<Record<TestResult['status'], number>>,
): TestResult[] {
  const unnamed = (['failed', 'passed', 'skipped'] as const).flatMap((status) => {
    const missing = (counts[status] ?? 0) - named.filter((test) => test.status === status).length;
    return Array<TestResult>(Math.min(MAX_UNNAMED, Math.max(0, missing))).fill({
      name: '',
      status,
    });
  });
  return named.concat(unnamed);
}

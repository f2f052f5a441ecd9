import type { Counts } from '../check';

/** A failing test, and what its runner printed about it. */
export interface FailureText {
  name: string;
  lines: string[];
  /** By default, the message is all of the lines but the stack and the quoted source. */
  message?: string[];
}

export interface RawReport {
  counts: Counts;
  blocks: FailureText[];
  /** The runner counted each of these files as one passing test, because it declares no tests. */
  bareFiles?: string[];
  /** The runner found no tests, and its exit status says only that. */
  foundNone?: boolean;
}

/**
 * Reads one runner's output, and returns undefined for any other output. Several runs in one output
 * are added up.
 */
export type ReportReader = (lines: string[]) => RawReport | undefined;

export const FOUND_NONE: RawReport = {
  counts: { passed: 0, failed: 0, skipped: 0 },
  blocks: [],
  foundNone: true,
};

/** Adds up every number that the pattern captures. */
export function total(lines: string[], pattern: RegExp): number {
  const everywhere = new RegExp(pattern, 'g');
  let count = 0;
  for (const line of lines) {
    for (const [, number] of line.matchAll(everywhere)) count += Number(number);
  }
  return count;
}

/**
 * Cuts the lines into blocks. Each runs from a match of `start`, which captures its name, to the
 * next `start` or `end`.
 */
export function blocksOf(lines: string[], start: RegExp, end: RegExp): FailureText[] {
  const blocks: FailureText[] = [];
  let open: FailureText | undefined;
  for (const line of lines) {
    const name = start.exec(line)?.[1];
    if (name !== undefined) {
      open = { name, lines: [] };
      blocks.push(open);
    } else if (end.test(line)) {
      open = undefined;
    } else {
      open?.lines.push(line);
    }
  }
  return blocks;
}

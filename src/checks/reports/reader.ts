import type { Counts } from '../check';

/** A failing test, and what its runner printed about it. */
export interface Block {
  name: string;
  lines: string[];
  /** By default, all of its lines but the stack and the quoted source. */
  message?: string[];
}

export interface Reading {
  counts: Counts;
  blocks: Block[];
  /** Files that are counted as one passing test each, for having declared none. */
  bareFiles?: string[];
  /** The runner found no tests, and its exit status says only that. */
  foundNone?: boolean;
}

/** Undefined unless the output is that of its runner. Several runs in one output are added up. */
export type Reader = (lines: string[]) => Reading | undefined;

export const FOUND_NONE: Reading = {
  counts: { passed: 0, failed: 0, skipped: 0 },
  blocks: [],
  foundNone: true,
};

/** The sum of every number that the pattern captures. */
export function total(lines: string[], pattern: RegExp): number {
  const everywhere = new RegExp(pattern, 'g');
  let count = 0;
  for (const line of lines) {
    for (const [, number] of line.matchAll(everywhere)) count += Number(number);
  }
  return count;
}

/** From each line that `start` matches, which captures the name, up to the next or to an `end`. */
export function blocksOf(lines: string[], start: RegExp, end: RegExp): Block[] {
  const blocks: Block[] = [];
  let open: Block | undefined;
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

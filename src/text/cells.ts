import { findHunks } from './hunks';

/** A notebook's cell, as far as the agent and the review see it. */
export interface Cell {
  type: string;
  id?: string;
  source: string;
}

const HEADER = /^# %% \[(code|markdown|raw)\](?: +(\S+))?[ \r]*$/;
const LOOKALIKE = /^\\*# %% \[(code|markdown|raw)\]/;

/** A line of source that looks like a header gets a backslash. */
export function cellText({ type, id, source }: Cell): string {
  const lines = source.split('\n').map((line) => (LOOKALIKE.test(line) ? `\\${line}` : line));
  return `# %% [${type}]${id ? ` ${id}` : ''}\n${lines.join('\n')}\n`;
}

/** Any text is a list of cells: what comes before the first header is code. */
export function parseCells(text: string): Cell[] {
  const cells: { type: string; id?: string; lines: string[] }[] = [];
  for (const line of text.replace(/\n$/, '').split('\n')) {
    const [, type, id] = HEADER.exec(line) ?? [];
    if (type) cells.push({ type, id, lines: [] });
    else if (cells.length === 0 && line.trim()) cells.push({ type: 'code', lines: [line] });
    else cells.at(-1)?.lines.push(LOOKALIKE.test(line) ? line.replace(/^\\/, '') : line);
  }
  return cells.map(({ lines, ...cell }) => ({ ...cell, source: lines.join('\n') }));
}

function sharedLines(a: Cell, b: Cell): number {
  const lines = new Set(a.source.split('\n'));
  return b.source.split('\n').filter((line) => line.trim() && lines.has(line)).length;
}

/**
 * Finds the old cell that each new cell continues: by its id, or else by its place and its source.
 */
export function matchCells<Old extends Cell>(old: Old[], cells: Cell[]): (Old | undefined)[] {
  const free = new Set(old);
  const matches: (Old | undefined)[] = cells.map(() => undefined);
  const take = (index: number, found: Old | undefined): void => {
    if (found && !matches[index] && free.delete(found)) matches[index] = found;
  };
  const keyOf = ({ type, id, source }: Cell): string => JSON.stringify([type, id, source]);
  const hunks = findHunks(old.map(keyOf), cells.map(keyOf));
  let [from, to] = [0, 0];
  for (const { newStart, oldEnd, newEnd } of [
    ...hunks,
    { newStart: cells.length, oldEnd: 0, newEnd: 0 },
  ]) {
    while (to < newStart) take(to++, old[from++]);
    [from, to] = [oldEnd, newEnd];
  }
  const tests: ((one: Old, cell: Cell) => boolean)[] = [
    (one, cell) => keyOf(one) === keyOf(cell),
    (one, cell) => cell.id !== undefined && one.id === cell.id,
    (one, cell) => cell.id === undefined && one.type === cell.type && one.source === cell.source,
  ];
  for (const fits of tests) {
    for (const [index, cell] of cells.entries()) {
      if (!matches[index])
        take(
          index,
          [...free].find((one) => fits(one, cell)),
        );
    }
  }
  for (const { oldStart, oldEnd, newStart, newEnd } of hunks) {
    const isOneForOne = oldEnd - oldStart === newEnd - newStart;
    for (const [offset, cell] of cells.slice(newStart, newEnd).entries()) {
      if (cell.id) continue;
      const near = old.slice(oldStart, oldEnd).filter((one) => free.has(one));
      const [likest] = near.sort((a, b) => sharedLines(b, cell) - sharedLines(a, cell));
      if (likest && sharedLines(likest, cell) > 0) take(newStart + offset, likest);
      else if (isOneForOne && !old[oldStart + offset]?.id)
        take(newStart + offset, old[oldStart + offset]);
    }
  }
  return matches;
}

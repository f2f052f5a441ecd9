/** A range of lines, counted from 0, that excludes `end`. */
export type Lines = [start: number, end: number];

/** What the log says of a file that the model knows: its hash, and any lines that it was not shown. */
export function markOf(hash: string, unseen: Lines[] = []): string {
  return [hash, ...unseen.map((lines) => lines.join('-'))].join(' ');
}

/** Joins the numbers of lines, in rising order, into ranges. */
export function rangesOf(numbers: number[]): Lines[] {
  const ranges: Lines[] = [];
  for (const number of numbers) {
    const last = ranges.at(-1);
    if (last?.[1] === number) last[1]++;
    else ranges.push([number, number + 1]);
  }
  return ranges;
}

export function overlap(some: Lines[], others: Lines[]): Lines[] {
  return some.flatMap(([start, end]) =>
    others.flatMap(([from, to]): Lines[] =>
      from < end && start < to ? [[Math.max(start, from), Math.min(end, to)]] : [],
    ),
  );
}

/** The versions of files that the model has read. */
export class Seen {
  private readonly files = new Map<string, Map<string, Lines[]>>();

  add(marks: Record<string, string> = {}): void {
    for (const [path, mark] of Object.entries(marks)) {
      const [hash = '', ...ranges] = mark.split(' ');
      const unseen = ranges.map((range) => range.split('-').map(Number) as Lines);
      const versions = this.files.get(path) ?? new Map<string, Lines[]>();
      this.files.set(path, versions.set(hash, overlap(versions.get(hash) ?? unseen, unseen)));
    }
  }

  hasAnyOf(path: string): boolean {
    return this.files.has(path);
  }

  /** Returns the lines that the model was not shown, or undefined if it never read this version. */
  unseen(path: string, hash: string): Lines[] | undefined {
    return this.files.get(path)?.get(hash);
  }
}

/** Keeps the first of the items that share a key. */
export function uniqueBy<T>(items: T[], keyOf: (item: T) => string): T[] {
  const first = new Map<string, T>();
  for (const item of items) {
    if (!first.has(keyOf(item))) first.set(keyOf(item), item);
  }
  return [...first.values()];
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

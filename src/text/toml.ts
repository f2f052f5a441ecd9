import { load } from '../util/lazy/load';
import { traced } from '../util/trace';

/** Returns undefined if the text is no TOML. */
export function parseToml(text: string): Record<string, unknown> | undefined {
  if (!text) return {};
  try {
    return load('toml').parse(text, { integersAsBigInt: 'asNeeded' });
  } catch (error) {
    return traced('Reading TOML')(error);
  }
}

/** Gives the value at a dotted key, such as `tool.pytest`. */
export function valueAt(table: object | undefined, key: string): unknown {
  const inside = (value: unknown, name: string): unknown =>
    (value as Record<string, unknown> | undefined)?.[name];
  return key.split('.').reduce(inside, table);
}

import { findKnown, type Range } from './known';
import { privateKeysIn } from './private-keys';
import { REDACTED } from './values';

// Colours can stand inside a secret, as `grep --color` puts them, and UTF-16 has a NUL in every character.
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it looks for.
const UNSEEN = /\x1b\[[\d;]{0,40}[mK]|\0+/g;

let findTokens: (text: string) => Range[] = () => [];

/**
 * Each process sets its detector at its start. The chat page has none, and gets only redacted text.
 */
export function useDetector(detector: typeof findTokens): void {
  findTokens = detector;
}

function merged(ranges: Range[]): Range[] {
  const all: Range[] = [];
  for (const [start, end] of ranges.sort(([a], [b]) => a - b)) {
    const last = all.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else all.push([start, end]);
  }
  return all;
}

function findPlain(text: string): Range[] {
  const inKeys = privateKeysIn(text).flatMap(({ lines }) => lines);
  return merged([...findKnown(text), ...inKeys, ...findTokens(text)]);
}

/** Returns the ranges of the secrets in rising order. No range holds a line break. */
export function findSecrets(text: string): Range[] {
  const seen = text.replace(UNSEEN, '');
  const ranges = findPlain(seen);
  if (seen.length === text.length || ranges.length === 0) return ranges;
  const gaps = text.matchAll(UNSEEN);
  let [gap, shift] = [gaps.next().value, 0];
  const inText = (offset: number): number => {
    for (; gap && gap.index <= offset + shift; gap = gaps.next().value) shift += gap[0].length;
    return offset + shift;
  };
  return ranges.map(([start, end]) => [inText(start), inText(end - 1) + 1]);
}

/** Returns the text from `from` to `to`, with a mark in place of each range. */
export function marked(text: string, ranges: Range[], from = 0, to = text.length): string {
  let [result, position] = ['', from];
  for (const [start, end] of ranges) {
    if (end <= from || start >= to) continue;
    result += text.slice(position, Math.max(position, start)) + REDACTED;
    position = end;
  }
  return result + text.slice(position, to);
}

export function redact(text: string): string {
  return marked(text, findSecrets(text));
}

function mapStrings(value: unknown, change: (text: string) => string): unknown {
  // An image is no text, and a mark would only damage it.
  if (typeof value === 'string') return value.startsWith('data:image/') ? value : change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)]),
  );
}

/**
 * Redacts every string inside a JSON value. The strings are read as one text, since a diff holds a
 * key line by line.
 */
export function redactValue<T>(value: T): T {
  const strings: string[] = [];
  mapStrings(value, (text) => {
    strings.push(text);
    return text;
  });
  const whole = strings.join('\n');
  const ranges = findSecrets(whole);
  if (ranges.length === 0) return value;
  let [from, next] = [0, 0];
  return mapStrings(value, ({ length }) => {
    const [start, first] = [from, next];
    from += length + 1;
    while ((ranges[next]?.[0] ?? from) < from) next++;
    return marked(whole, ranges.slice(first, next), start, start + length);
  }) as T;
}

import { isDistinctive, looksRandom, type Secret } from './values';

export type Range = [start: number, end: number];

/** Text that gives a secret away, and the part of it to replace. */
interface Telltale {
  text: string;
  secret: Range;
}

// Shorter keys are placeholders for local servers, such as "ollama", and also ordinary words.
const MIN_KEY_CHARS = 12;
// Test runners and `head` cut what they print, so this much of a random secret counts as all of it.
const FRAGMENT_CHARS = 12;
const MAX_FRAGMENTED_CHARS = 200;
const INDEXED_CHARS = 4;

/**
 * Telltales are indexed by their first characters, so that a search costs the same for any number
 * of secrets.
 */
const index: (Telltale[] | undefined)[] = new Array(2 ** 16).fill(undefined);
const known = new Set<string>();
/** Holds the beginnings of secrets that are too short to look up in the index. */
const beginnings = new Set<string>();
const keys = new Set<string>();
let longest = 0;

function slotAt(text: string, at: number): number {
  const [a, b] = [text.charCodeAt(at), text.charCodeAt(at + 1)];
  return (((a * 41 + b) * 41 + text.charCodeAt(at + 2)) * 41 + text.charCodeAt(at + 3)) & 0xffff;
}

function add(value: string, before = '', after = ''): void {
  const text = before + value + after;
  if (known.has(text) || text.length < INDEXED_CHARS) return;
  known.add(text);
  longest = Math.max(longest, text.length);
  const slot = slotAt(text, 0);
  index[slot] ??= [];
  index[slot].push({ text, secret: [before.length, before.length + value.length] });
}

/**
 * Returns a value as it is written plainly, in JSON, in a URL, and in bytes that have not been
 * decoded.
 */
function spellingsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  const inJson = JSON.stringify(value).slice(1, -1);
  return [value, inJson, encodeURIComponent(bytes.toString()), bytes.toString('latin1')];
}

/** Test runners shorten a long value in its middle, and leave less than a fragment on each side. */
function addEnds(value: string): void {
  for (let length = INDEXED_CHARS; length < FRAGMENT_CHARS; length++) {
    for (const mark of ['...', '…', '[']) add(value.slice(0, length), '', mark);
    for (const mark of ['...', '…', 'chars]']) add(value.slice(-length), mark);
  }
}

/** Keeps these secrets out of whatever is stored, shown or sent to the model. */
export function registerSecrets(secrets: Secret[], { fragments = true } = {}): void {
  for (const { value, before = '', after = '' } of secrets) {
    if (known.has(before + value + after)) continue;
    for (const spelling of spellingsOf(value)) add(spelling, before, after);
    if (before) continue;
    for (let end = 1; end < INDEXED_CHARS; end++) beginnings.add(value.slice(0, end));
    if (!fragments || value.length > MAX_FRAGMENTED_CHARS) continue;
    for (let at = 0; at + FRAGMENT_CHARS <= value.length; at++) {
      const fragment = value.slice(at, at + FRAGMENT_CHARS);
      if (looksRandom(fragment)) add(fragment);
    }
    if (value.length >= FRAGMENT_CHARS && looksRandom(value)) addEnds(value);
  }
}

/**
 * Registers a value that is known to be a secret, unless it is a placeholder. Returns whether it
 * was registered.
 */
export function registerSecret(value: string | undefined): boolean {
  if (!value || (value.length < MIN_KEY_CHARS && !isDistinctive(value))) return false;
  registerSecrets(value.split(/\r?\n/).map((line) => ({ value: line })));
  return true;
}

/** Registers a secret of Redline's own, which no child process gets either. */
export function registerKey(key: string | undefined): void {
  if (registerSecret(key) && key) keys.add(key);
}

export function holdsKey(text: string): boolean {
  return [...keys].some((key) => text.includes(key));
}

/** The count grows with each new secret, after which text that was clean may no longer be. */
export function knownCount(): number {
  return known.size;
}

export function findKnown(text: string): Range[] {
  const found: Range[] = [];
  for (let at = 0; known.size > 0 && at + INDEXED_CHARS <= text.length; at++) {
    const candidates = index[slotAt(text, at)];
    if (!candidates) continue;
    for (const { text: telltale, secret } of candidates) {
      if (text.startsWith(telltale, at)) found.push([at + secret[0], at + secret[1]]);
    }
  }
  return found;
}

/**
 * Returns the offset at which the text ends in what may be the start of a known secret, or else the
 * text's length.
 */
export function startOfUnfinished(text: string): number {
  for (let at = Math.max(0, text.length - longest); at < text.length; at++) {
    const isStart =
      text.length - at < INDEXED_CHARS
        ? // The last letter of an ordinary word says nothing, and would make the stream stutter.
          beginnings.has(text.slice(at)) && !/^[a-z]{2,}$/.test(text.slice(Math.max(0, at - 1)))
        : index[slotAt(text, at)]?.some(
            (one) => one.text.length > text.length - at && one.text.startsWith(text.slice(at)),
          );
    if (isStart) return at;
  }
  return text.length;
}

import { redact } from './secrets/redact';
export function plural(count: number, noun: string): string {
  // The first use of `Intl` blocks for tens of milliseconds.
  const grouped = String(count).replace(/(?<!\.\d*)\B(?=(\d{3})+\b)/g, ',');
  return `${grouped} ${noun}${count === 1 ? '' : 's'}`;
}

// Half of a surrogate pair makes some servers refuse the whole request.
export function withoutHalfPairs(text: string): string {
  return text.replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '');
}

// Each function that clips redacts before it cuts, since a part of a secret is no longer recognised
// as one.
export function clipEnd(whole: string, maxChars: number): string {
  const text = whole.length <= maxChars ? whole : redact(whole);
  return text.length <= maxChars ? text : `${withoutHalfPairs(text.slice(0, maxChars - 1))}…`;
}

/** Keeps the start and the end, where commands put what matters. */
export function clipMiddle(whole: string, maxChars: number): string {
  const text = whole.length <= maxChars ? whole : redact(whole);
  if (text.length <= maxChars) return text;
  const half = Math.max(1, Math.floor(maxChars / 2) - 20);
  const head = withoutHalfPairs(text.slice(0, half));
  const tail = withoutHalfPairs(text.slice(-half));
  return `${head}\n[${text.length - 2 * half} characters left out]\n${tail}`;
}

export function oneLine(text: string, maxChars: number): string {
  return clipEnd(redact(text).replace(/\s+/g, ' ').trim(), maxChars);
}

/**
 * Escapes the line breaks in a name or a reason, which would otherwise start a new line in a
 * report.
 */
export function inLine(text: string): string {
  return text.replace(/[\n\r\u2028\u2029]/g, (char) => (char === '\r' ? '\\r' : '\\n'));
}

export function joinLines(...lines: (string | false | undefined)[]): string {
  return lines.filter(Boolean).join('\n');
}

/** Wraps text in a Markdown code block that nothing inside can close. */
export function fenced(text: string, language = ''): string {
  const runs = text.match(/`{3,}/g) ?? [];
  const fence = '`'.repeat(runs.reduce((most, { length }) => Math.max(most, length + 1), 3));
  return `${fence}${language}\n${text}\n${fence}`;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

export function someOf([first, ...others]: string[]): string {
  const name = inLine(first ?? '');
  return others.length > 0 ? `${name} and ${plural(others.length, 'other file')}` : name;
}

export function plural(count: number, noun: string): string {
  // The first use of `Intl` blocks for tens of milliseconds.
  const grouped = String(count).replace(/(?<!\.\d*)\B(?=(\d{3})+\b)/g, ',');
  return `${grouped} ${noun}${count === 1 ? '' : 's'}`;
}

// Half of a surrogate pair makes some servers refuse the whole request.
export function withoutHalfPairs(text: string): string {
  return text.replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '');
}

export function clipEnd(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : `${withoutHalfPairs(text.slice(0, maxChars - 1))}…`;
}

/** Keeps the start and the end, where commands put what matters. */
export function clipMiddle(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const half = Math.max(1, Math.floor(maxChars / 2) - 20);
  const head = withoutHalfPairs(text.slice(0, half));
  const tail = withoutHalfPairs(text.slice(-half));
  return `${head}\n[${text.length - 2 * half} characters left out]\n${tail}`;
}

export function oneLine(text: string, maxChars: number): string {
  const enough = text.slice(0, maxChars * 4);
  return clipEnd(enough.replace(/\s+/g, ' ').trim(), maxChars);
}

export function joinLines(...lines: (string | false | undefined)[]): string {
  return lines.filter(Boolean).join('\n');
}

/** A Markdown code block that nothing inside can close. */
export function fenced(text: string, language = ''): string {
  let fence = '```';
  while (text.includes(fence)) fence += '`';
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
  return others.length > 0 ? `${first} and ${plural(others.length, 'other file')}` : (first ?? '');
}

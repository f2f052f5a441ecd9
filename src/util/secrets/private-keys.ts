import { type Range, registerSecrets } from './known';

const HEADER = /-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----/g;
const FOOTER = '-----END ';
// In JSON, a key's line starts after the two characters of its line break. In a diff, it starts
// after the plus.
const LINE = /(?<!\\)(?!\+)[A-Za-z\d+/]{40,}={0,2}/g;
const LAST_LINE = /(?<!\\)(?!\+)([A-Za-z\d+/]+={0,2})(?:(?:\\r)?\\n|["',+ ]*\r?\n)[^\n]*$/;
// Line numbers, a diff's marks, file names or the key's own headers may stand between a key's
// lines.
const MAX_GAP_CHARS = 300;
const MAX_KEY_CHARS = 16_000;

export interface PrivateKey {
  start: number;
  lines: Range[];
  /** Whether more of the key may follow the end of the text. */
  isOpen: boolean;
}

function keyAt(text: string, start: number, bodyStart: number, limit: number): PrivateKey {
  const [body = '', rest] = text.slice(bodyStart, limit).split(FOOTER, 2);
  const lines: Range[] = [];
  let end = 0;
  for (const { index, 0: line } of body.matchAll(LINE)) {
    if (index - end > MAX_GAP_CHARS) break;
    end = index + line.length;
    lines.push([bodyStart + index, bodyStart + end]);
  }
  const reachesEnd = body.length - end <= MAX_GAP_CHARS;
  const last = reachesEnd && rest !== undefined && end > 0 && LAST_LINE.exec(body.slice(end));
  if (last) {
    const at = bodyStart + end + last.index;
    lines.push([at, at + (last[1]?.length ?? 0)]);
  }
  return { start, lines, isOpen: reachesEnd && rest === undefined && limit >= text.length };
}

/**
 * Finds keys that may be cut, numbered or in a diff, since the detector knows only a key that is
 * whole and bare.
 */
export function privateKeysIn(text: string): PrivateKey[] {
  const headers = [...text.matchAll(HEADER)];
  return headers.map(({ index, 0: header }, at) => {
    const limit = Math.min(index + MAX_KEY_CHARS, headers[at + 1]?.index ?? Number.MAX_VALUE);
    return keyAt(text, index, index + header.length, limit);
  });
}

/**
 * Call this on a file's text, so that a key's lines are known where they appear without its header.
 */
export function registerPrivateKeys(text: string): void {
  const lines = privateKeysIn(text).flatMap((key) => key.lines.map((line) => text.slice(...line)));
  // A certificate has parts of its key's lines in it.
  registerSecrets(
    lines.filter(({ length }) => length >= 16).map((value) => ({ value })),
    { fragments: false },
  );
}

import { sum } from '../util/lists';
import { REDACTED } from '../util/secrets/values';
import { clipEnd } from '../util/text';
import { bareLines, numbered } from './lines';

const MAX_COMPARED_LINES = 8;
const MAX_SHOWN_LINES = 30;
// Told only to read again, a small model reads and then repeats the same edit.
const HOW_TO_ADD =
  ' To add text, put an existing line in old_string, and that line with the addition in new_string.';

function wordsOf(line: string): Set<string> {
  return new Set(line.slice(0, 400).match(/[\p{L}\p{N}_]+/gu));
}

function similarity(a: Set<string>, b: Set<string> | undefined): number {
  if (!b || a.size === 0) return 0;
  let shared = 0;
  for (const word of a) {
    if (b.has(word)) shared++;
  }
  return shared / Math.max(a.size, b.size);
}

/** Similarity only chooses which lines to show, so that the model's next try can be exact. */
export function describeMiss(text: string, oldText: string, name = 'old_string'): string {
  if (oldText.includes(REDACTED) && !text.includes(REDACTED))
    return `${name} was not found: ${REDACTED} stands for a secret, and is not in the file. Match only text before or after it.`;
  const lines = bareLines(text);
  const wanted = bareLines(oldText);
  const fileWords = lines.map(wordsOf);
  const wantedWords = wanted.slice(0, MAX_COMPARED_LINES).map(wordsOf);
  let best = { score: 0, line: 0 };
  for (let line = 0; line < lines.length; line++) {
    const scores = wantedWords.map((words, index) => similarity(words, fileWords[line + index]));
    const score = sum(scores);
    if (score > best.score) best = { score, line };
  }
  if (best.score === 0) {
    const advice = name === 'old_string' ? HOW_TO_ADD : '';
    return `${name} was not found, and nothing is close. It must be text that the file has now.${advice}`;
  }
  const first = Math.max(0, best.line - 2);
  const shown = lines.slice(first, first + Math.min(wanted.length + 4, MAX_SHOWN_LINES));
  const excerpt = numbered(
    shown.map((line) => clipEnd(line, 400)),
    first + 1,
  );
  return `${name} was not found. Copy it exactly, without line numbers. The nearest lines:\n${excerpt}`;
}

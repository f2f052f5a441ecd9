import { startOfUnfinished } from './known';
import { privateKeysIn } from './private-keys';
import { findSecrets, marked } from './redact';

// A secret may be known by what stands before it, such as its name or a key's header.
const CONTEXT_CHARS = 400;
const MAX_WORD_CHARS = 8000;
// No token's secret part starts like this, and a prompt or a row of dots must not be held back.
const PLAIN_WORD = /^(\W{0,80}[A-Za-z]?[a-z]{0,20}[.,:!?]{0,3}|\d{1,6}%?|[.FEsx]+)$/;

function startOfLastWord(text: string): number {
  const limit = Math.max(0, text.length - MAX_WORD_CHARS);
  let start = text.length;
  for (; start > limit; start--) {
    const code = text.charCodeAt(start - 1);
    const isInWord = (code > 0x20 && code < 0x7f) || code === 0x1b || code === 0;
    if (!isInWord) break;
  }
  return PLAIN_WORD.test(text.slice(start)) ? text.length : start;
}

/** Redacts a text that arrives in pieces. It holds back an end that may turn out to be a secret. */
export class PieceRedactor {
  /** Holds the end of what has been given out, unredacted, followed by all that is held back. */
  private text = '';
  private given = 0;

  /** Returns what can be passed on now. */
  add(piece: string): string {
    this.text += piece;
    const { text } = this;
    const key = privateKeysIn(text).at(-1);
    const held = [startOfLastWord(text), startOfUnfinished(text)];
    return this.giveUpTo(Math.min(...held, key?.isOpen ? key.start : text.length));
  }

  /** Returns the rest. What is added after this starts afresh. */
  end(): string {
    const rest = this.giveUpTo(this.text.length);
    [this.text, this.given] = ['', 0];
    return rest;
  }

  private giveUpTo(wanted: number): string {
    const { text, given } = this;
    if (wanted <= given) return '';
    const ranges = findSecrets(text);
    const cut = ranges.find(([start, end]) => start < wanted && wanted < end);
    // A secret is given out whole, unless it goes on for ever.
    const waits = cut && text.length - cut[0] < 2 * MAX_WORD_CHARS;
    const to = waits ? cut[0] : wanted;
    if (to <= given) return '';
    const kept = Math.max(0, to - CONTEXT_CHARS);
    [this.text, this.given] = [text.slice(kept), to - kept];
    return marked(text, ranges, given, to);
  }
}

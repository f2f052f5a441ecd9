import { clipEnd } from '../util/text';

export const COMMENT_PREFIX = 'comment ';
/** A comment on this line is about its whole file. */
export const WHOLE_FILE = 0;
const MAX_QUOTE_CHARS = 300;

/** A line of a file under review, as it was or as it is proposed. */
export interface CommentPlace {
  path: string;
  side: 'old' | 'new';
  line: number;
  /** The line is found again by this text. */
  quote: string;
}

export function quoteOf(line: string): string {
  return clipEnd(line, MAX_QUOTE_CHARS);
}

/**
 * Returns the name of the field that holds a comment as unsent text, until all comments are sent
 * together.
 */
export function commentField(key: string, { path, side, line, quote }: CommentPlace): string {
  return COMMENT_PREFIX + JSON.stringify([key, path, side, line, quoteOf(quote)]);
}

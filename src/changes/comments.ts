import * as z from 'zod';
import { findLine } from '../text/find-line';
import { withoutEnding } from '../text/lines';
import { parseJson } from '../util/text';
import { COMMENT_PREFIX, type CommentPlace, quoteOf, WHOLE_FILE } from './comment-place';
import type { Review } from './review';

export interface Comment extends CommentPlace {
  /** This field of the chat's unsent text holds the comment. */
  field: string;
  text: string;
}

const Name = z.tuple([z.string(), z.string(), z.enum(['old', 'new']), z.int(), z.string()]);

/** Returns the comments in a chat's unsent text that belong to reviews with wanted keys. */
export function commentsAmong(
  fields: Record<string, string>,
  isWanted: (key: string) => boolean,
): Comment[] {
  return Object.entries(fields).flatMap(([field, text]) => {
    const name =
      field.startsWith(COMMENT_PREFIX) &&
      Name.safeParse(parseJson(field.slice(COMMENT_PREFIX.length))).data;
    if (!name || !text.trim()) return [];
    const [key, path, side, line, quote] = name;
    return isWanted(key) ? { path, side, line, quote, field, text } : [];
  });
}

/**
 * Moves each comment to where its line is now, and sorts the comments in the order of the review.
 */
export function placedIn(review: Review, comments: Comment[]): Comment[] {
  const placed = comments.map((comment) => {
    const { path, side, line, quote } = comment;
    if (line === WHOLE_FILE) return comment;
    const lines = review.file(path)?.[side === 'old' ? 'before' : 'after'] ?? [];
    const quotes = lines.map((text) => quoteOf(withoutEnding(text)));
    return { ...comment, line: findLine(quotes, [quote], line) ?? line };
  });
  return placed.sort((a, b) => (a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1));
}

export function commentsText(comments: Comment[]): string {
  return comments
    .map(({ path, side, line, quote, text }) => {
      const place =
        line === WHOLE_FILE
          ? path
          : `${path}:${line}${side === 'old' ? ', before the change' : ''}`;
      return `${place}\n${quote.trim() ? `> ${quote.trim()}\n` : ''}${text.trim()}`;
    })
    .join('\n\n');
}

import { findSecrets, marked } from '../util/secrets/redact';
import { clipEnd } from '../util/text';

export interface Match {
  path: string;
  line: number;
  text: string;
  /** Whether the line only lies near a match. */
  isContext?: boolean;
}

export interface Query {
  /** The path names a folder or, in a search, may name a file. */
  path: string;
  /** The name of every wanted file matches this glob, which only saves work. */
  nameGlob: string | undefined;
  wants(path: string): boolean;
  /** The path is ignored itself, and was asked for by name. */
  coversIgnored: boolean;
  /** The limit counts matches, and not their context lines. */
  limit: number;
  context: number;
  signal: AbortSignal;
  onUnreadable(cause: string): void;
}

const MAX_MATCH_CHARS = 300;

/** Cuts a long line down to the part around a match. */
export function excerpt(whole: string, at: number): string {
  const secrets = findSecrets(whole);
  const [line, matchAt] = [
    marked(whole, secrets),
    marked(whole, secrets, 0, Math.max(0, at)).length,
  ];
  const start =
    line.length > MAX_MATCH_CHARS && matchAt > MAX_MATCH_CHARS / 2
      ? matchAt - MAX_MATCH_CHARS / 3
      : 0;
  return (
    (start > 0 ? '…' : '') +
    clipEnd(
      line
        .slice(start)
        .replace(/^[\udc00-\udfff]/, '')
        .trimEnd(),
      MAX_MATCH_CHARS,
    )
  );
}

/** Returns the first matches, with their context. */
export function firstMatches(all: Match[], limit: number): Match[] {
  let count = 0;
  return all.filter(({ isContext }) => (isContext ? count <= limit : ++count <= limit));
}

/** Both methods skip git's data, dependencies, and what .gitignore covers. */
export interface SearchEngine {
  /** Lists files, the newest first. */
  list(query: Query): Promise<string[]>;
  search(pattern: string, query: Query): Promise<Match[]>;
}

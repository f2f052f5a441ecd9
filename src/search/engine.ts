export interface Match {
  path: string;
  line: number;
  text: string;
}

export interface Query {
  /** A folder or, for a search, a file. */
  path: string;
  /** A glob for file names that every wanted file matches. It only saves work. */
  nameGlob: string | undefined;
  wants(path: string): boolean;
  limit: number;
  signal: AbortSignal;
}

export const MAX_MATCH_CHARS = 300;

/** Both methods skip hidden folders, dependencies, and what .gitignore covers. */
export interface SearchEngine {
  /** Newest first. */
  list(query: Query): Promise<string[]>;
  search(pattern: string, query: Query): Promise<Match[]>;
}

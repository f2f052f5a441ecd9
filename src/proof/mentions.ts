import { posix } from 'node:path';
import type { Candidate } from '../checks/candidate';
import { mapConcurrently } from '../util/async';
import { isCode, isGenerated } from '../workspace/file-kinds';

const MAX_READ_FILES = 3000;
const NAMES_FILES = /\.(json|toml|ya?ml|cfg|ini|xml|gradle|html)$|(Make|Docker|Proc)file$/;

/** Looks through the project's code, with the change applied. Paths are below the first root. */
export class Mentions {
  private readonly texts = new Map<string, Promise<string | undefined>>();
  private found: string[] | undefined;

  constructor(private readonly candidate: Candidate) {}

  get paths(): string[] {
    this.found ??= this.candidate.paths.filter(isCode);
    return this.found;
  }

  /** A file may also be named in a manifest, a script or a page. */
  get withSettings(): string[] {
    return this.candidate.paths.filter(
      (path) => isCode(path) || (NAMES_FILES.test(path) && !isGenerated(path, '')),
    );
  }

  /**
   * Whether one of these files has the pattern. In a huge project only those nearest to `near` are
   * read, and the answer is undefined if none of them has it.
   */
  async has(pattern: RegExp, paths: string[], near: string): Promise<boolean | undefined> {
    const distance = (path: string): number => posix.relative(near, path).split('/').length;
    const nearest =
      paths.length > MAX_READ_FILES
        ? paths
            .map((path) => ({ path, far: distance(path) }))
            .sort((a, b) => a.far - b.far)
            .slice(0, MAX_READ_FILES)
            .map(({ path }) => path)
        : paths;
    const unread = nearest.filter((path) => !this.texts.has(path));
    await mapConcurrently(unread, (path) => this.read(path), 16);
    for (const path of nearest) if (pattern.test((await this.read(path)) ?? '')) return true;
    return nearest.length < paths.length ? undefined : false;
  }

  private read(path: string): Promise<string | undefined> {
    const text = this.texts.get(path) ?? this.candidate.read(path);
    this.texts.set(path, text);
    return text;
  }
}

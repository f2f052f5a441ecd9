import type { Changeset } from '../changes/changeset';
import { globMatcher } from '../text/glob';
import { hasCode, Problem } from '../util/errors';
import { trace } from '../util/trace';
import { GitIgnore, NEVER_SOURCE } from '../workspace/gitignore';
import { below, locate } from '../workspace/paths';
import { readOptionalText } from '../workspace/read-text';
import { doesNotExist, type FileState } from '../workspace/workspace';
import { firstMatches, type Match, type Query, type SearchEngine } from './engine';
import { lineMatcher } from './match-lines';
import { findRipgrep, Ripgrep, RipgrepFailed } from './ripgrep';
import { newestFirst, WalkingSearch } from './walk';

export interface SearchScope {
  /** The path is already resolved. An empty path means every root. */
  path: string;
  glob: string | undefined;
  limit: number;
  signal: AbortSignal;
  /** This many lines are given before and after each match. */
  context?: number;
  onUnreadable?(cause: string): void;
}

const TIME_LIMIT_MS = 60_000;

/** Lists and searches the workspace as the agent sees it: with unsaved buffers and its own draft. */
export class Finder {
  constructor(
    private readonly changeset: Changeset,
    private readonly isHidden: (path: string) => boolean,
    private readonly ripgrep: () => string | undefined = findRipgrep,
  ) {}

  async list(scope: SearchScope): Promise<string[]> {
    const { inMemory, onDisk } = await this.gather(scope, (engine, query) => engine.list(query));
    const sorted =
      onDisk.length > 1
        ? await newestFirst(this.changeset.workspace, onDisk.flat())
        : onDisk.flat();
    return [...inMemory.keys(), ...sorted].slice(0, scope.limit);
  }

  async search(pattern: string, scope: SearchScope): Promise<Match[]> {
    const { inMemory, onDisk } = await this.gather(scope, (engine, query) =>
      engine.search(pattern, query),
    );
    const matchLines = inMemory.size > 0 ? lineMatcher(pattern, scope.context ?? 0) : () => [];
    const { workspace } = this.changeset;
    const matches = [...inMemory].flatMap(([path, state]) =>
      matchLines(path, state, workspace.encoding(path)),
    );
    return firstMatches([...matches, ...onDisk.flat()], scope.limit).sort(
      (a, b) => a.path.localeCompare(b.path) || a.line - b.line,
    );
  }

  private async gather<T>(
    scope: SearchScope,
    ask: (engine: SearchEngine, query: Query) => Promise<T[]>,
  ): Promise<{ inMemory: Map<string, FileState>; onDisk: T[][] }> {
    const { workspace } = this.changeset;
    const overDisk = await this.changeset.overDisk();
    const coversRoots = scope.path === '' && workspace.roots.length > 1;
    const starts = coversRoots ? workspace.roots.map(({ name }) => name) : [scope.path];
    const matchesGlob = matcherOf(scope, starts);
    const isWanted = (path: string): boolean => matchesGlob(path) && !this.isHidden(path);
    const inMemory = new Map(
      [...overDisk].filter(
        ([path, state]) => state.kind === 'file' && isListed(starts, path) && isWanted(path),
      ),
    );

    const onDisk: T[][] = [];
    for (const path of starts) {
      if (!(await workspace.stat(path))) continue;
      const wants = (file: string): boolean => !overDisk.has(file) && isWanted(file);
      const timeLimit = AbortSignal.timeout(TIME_LIMIT_MS);
      const query: Query = {
        context: 0,
        onUnreadable() {},
        ...scope,
        path,
        wants,
        nameGlob: nameGlobOf(scope.glob),
        coversIgnored: await new GitIgnore((file) =>
          readOptionalText(workspace, file),
        ).ignoresAlong(path),
        signal: AbortSignal.any([scope.signal, timeLimit]),
      };
      const found = await this.withEngine(path, (engine) => ask(engine, query)).catch((error) => {
        throw timeLimit.aborted
          ? new Problem('That took over a minute. Narrow the pattern or the path.')
          : error;
      });
      onDisk.push(found);
    }
    if (onDisk.length === 0 && inMemory.size === 0) throw doesNotExist(scope.path);
    return { inMemory, onDisk };
  }

  private async withEngine<T>(
    path: string,
    work: (engine: SearchEngine) => Promise<T>,
  ): Promise<T> {
    const { workspace } = this.changeset;
    const program = locate(workspace.roots, path).root.dir && this.ripgrep();
    try {
      if (program) return await work(new Ripgrep(program, workspace.roots));
    } catch (error) {
      if (!(error instanceof RipgrepFailed) && !hasCode(error, 'ENOENT', 'EACCES', 'ENOEXEC'))
        throw error;
      trace('Searching without ripgrep', error);
    }
    return work(new WalkingSearch(workspace));
  }
}

function matcherOf(
  { glob, path: folder }: SearchScope,
  starts: string[],
): (path: string) => boolean {
  if (!glob || glob === '**/*') return () => true;
  const matches = globMatcher(glob.replace(/^!?(\.\/)?/, ''));
  return (path) => {
    if (glob.startsWith('/')) return matches(below(folder, path) ?? '');
    const spellings = [path, ...[folder, ...starts].map((start) => below(start, path) ?? path)];
    return spellings.some(matches) !== glob.startsWith('!');
  };
}

function nameGlobOf(glob: string | undefined): string | undefined {
  const name = glob?.slice(glob.lastIndexOf('/') + 1) ?? '';
  const isPlain = /^[\w.*-]+$/.test(name) && !/^\*+$/.test(name) && !glob?.startsWith('!');
  return isPlain ? name : undefined;
}

function isListed(starts: string[], path: string): boolean {
  return starts.some((start) => {
    const folders = start === path ? [] : below(start, path)?.split('/').slice(0, -1);
    return folders?.every((name) => !NEVER_SOURCE.includes(name));
  });
}

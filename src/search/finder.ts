import picomatch from 'picomatch';
import type { Changeset } from '../changes/changeset';
import { hasCode } from '../util/errors';
import { NEVER_SOURCE } from '../workspace/gitignore';
import { below, locate } from '../workspace/paths';
import { doesNotExist, type FileState } from '../workspace/workspace';
import type { Match, Query, SearchEngine } from './engine';
import { lineMatcher } from './match-lines';
import { findRipgrep, Ripgrep } from './ripgrep';
import { newestFirst, Walk } from './walk';

export interface Scope {
  /** A resolved path. Empty means every root. */
  path: string;
  glob: string | undefined;
  limit: number;
  signal: AbortSignal;
}

/** Lists and searches the workspace as the agent sees it: with unsaved buffers and its own draft. */
export class Finder {
  constructor(
    private readonly changeset: Changeset,
    private readonly isHidden: (path: string) => boolean,
    private readonly ripgrep: () => string | undefined = findRipgrep,
  ) {}

  async list(scope: Scope): Promise<string[]> {
    const { inMemory, onDisk } = await this.gather(scope, (engine, query) => engine.list(query));
    const sorted =
      onDisk.length > 1
        ? await newestFirst(this.changeset.workspace, onDisk.flat())
        : onDisk.flat();
    return [...inMemory.keys(), ...sorted].slice(0, scope.limit);
  }

  async search(pattern: string, scope: Scope): Promise<Match[]> {
    const { inMemory, onDisk } = await this.gather(scope, (engine, query) =>
      engine.search(pattern, query),
    );
    const matchLines = inMemory.size > 0 ? lineMatcher(pattern) : () => [];
    const { workspace } = this.changeset;
    const matches = [...inMemory].flatMap(([path, state]) =>
      matchLines(path, state, workspace.encoding(path)),
    );
    return [...matches, ...onDisk.flat()]
      .slice(0, scope.limit)
      .sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line);
  }

  private async gather<T>(
    given: Scope,
    ask: (engine: SearchEngine, query: Query) => Promise<T[]>,
  ): Promise<{ inMemory: Map<string, FileState>; onDisk: T[][] }> {
    const glob = process.platform === 'win32' ? given.glob?.replaceAll('\\', '/') : given.glob;
    const scope = { ...given, glob };
    const { workspace } = this.changeset;
    const overDisk = await this.changeset.overDisk();
    const coversRoots = scope.path === '' && workspace.roots.length > 1;
    const starts = coversRoots ? workspace.roots.map(({ name }) => name) : [scope.path];
    const matchesGlob = globMatcher(scope, starts);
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
      const query = { ...scope, path, wants, nameGlob: nameGlobOf(scope.glob) };
      onDisk.push(await this.withEngine(path, (engine) => ask(engine, query)));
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
      if (!hasCode(error, 'ENOENT', 'EACCES', 'ENOEXEC')) throw error;
    }
    return work(new Walk(workspace));
  }
}

/** A glob without a slash matches names at any depth, as in .gitignore. */
function globMatcher({ glob, path: folder }: Scope, starts: string[]): (path: string) => boolean {
  if (!glob || glob === '**/*') return () => true;
  const matches = picomatch(glob.replace(/^\.\//, ''), {
    dot: true,
    basename: !glob.includes('/'),
  });
  return (path) => {
    const spellings = [path, ...[folder, ...starts].map((start) => below(start, path) ?? path)];
    return glob.startsWith('!')
      ? spellings.every((name) => matches(name))
      : spellings.some((name) => matches(name));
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
    return folders?.every((name) => !name.startsWith('.') && !NEVER_SOURCE.includes(name));
  });
}

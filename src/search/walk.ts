import { messageOf } from '../util/errors';
import { GitIgnore } from '../workspace/gitignore';
import { joinPath } from '../workspace/paths';
import { readOptionalText } from '../workspace/read-text';
import { ABSENT, type Workspace } from '../workspace/workspace';
import type { Match, Query, SearchEngine } from './engine';
import { lineMatcher } from './match-lines';

/** Search through the workspace's own interface, for where there is no disk or no ripgrep. */
export class WalkingSearch implements SearchEngine {
  constructor(private readonly workspace: Workspace) {}

  async list(query: Query): Promise<string[]> {
    const paths: string[] = [];
    for await (const path of this.files(query)) paths.push(path);
    return (await newestFirst(this.workspace, paths)).slice(0, query.limit);
  }

  async search(pattern: string, query: Query): Promise<Match[]> {
    const matchLines = lineMatcher(pattern, query.context);
    let matches: Match[] = [];
    for await (const path of this.files(query)) {
      const state = await this.workspace.read(path).catch((error) => {
        query.onUnreadable(`${path}: ${messageOf(error)}`);
        return ABSENT;
      });
      matches = matches.concat(matchLines(path, state, this.workspace.encoding(path)));
      if (matches.filter(({ isContext }) => !isContext).length >= query.limit) break;
    }
    return matches;
  }

  private async *files(query: Query): AsyncGenerator<string> {
    const { workspace } = this;
    const start = await workspace.stat(query.path);
    if (start?.kind === 'file' && query.wants(query.path)) yield query.path;
    const gitIgnore = new GitIgnore((path) => readOptionalText(workspace, path));
    const folders = start?.kind === 'folder' ? [query.path] : [];
    for (const folder of folders) {
      query.signal.throwIfAborted();
      for (const [name, kind] of await workspace.list(folder).catch((error) => {
        query.onUnreadable(`${folder}: ${messageOf(error)}`);
        return [];
      })) {
        const path = joinPath(folder, name);
        if (
          query.coversIgnored ? name === '.git' : await gitIgnore.ignores(path, kind === 'folder')
        )
          continue;
        if (kind === 'folder') folders.push(path);
        if (kind === 'file' && query.wants(path)) yield path;
      }
    }
  }
}

export async function newestFirst(workspace: Workspace, paths: string[]): Promise<string[]> {
  const times = new Map<string, number>();
  for (const path of paths) times.set(path, (await workspace.stat(path))?.modified ?? 0);
  return paths.toSorted((a, b) => (times.get(b) ?? 0) - (times.get(a) ?? 0));
}

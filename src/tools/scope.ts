import type { SearchScope } from '../search/finder';
import { oneLine, plural } from '../util/text';
import type { ToolContext } from './tool';

// Splits a glob before the first folder that has a wildcard. Brackets and parentheses are tried as
// names.
const PLAIN_START = /^(?!!)((?:[^*?{|/]*\/)+)(.*)$/s;

export const SKIPPED =
  'Ignored files, linked folders and, in a search, binary files are skipped, unless path names them.';

export interface ToolScope extends Omit<SearchScope, 'limit'> {
  /** Returns a note on the paths that could not be read. Call this after the search. */
  note(): string | false;
}

/** The folders that a glob starts with are a path, so they may be absolute, linked or ignored. */
export async function scopeOf(
  path: string,
  written: string | undefined,
  { files, signal }: ToolContext,
): Promise<ToolScope> {
  const glob = process.platform === 'win32' ? written?.replaceAll('\\', '/') : written;
  const unreadable: string[] = [];
  const common = {
    signal,
    onUnreadable: (cause: string) => void unreadable.push(cause),
    note: () =>
      unreadable.length > 0 &&
      `[${plural(unreadable.length, 'path')} could not be read: ${oneLine(unreadable.join('; '), 300)}]`,
  };
  const [, start, rest] = PLAIN_START.exec(glob ?? '') ?? [];
  const isAbsolute = /^([a-z]:)?\//i.test(start ?? '');
  const folder = start && files.resolveScope(isAbsolute ? start : `${path || '.'}/${start}`);
  if (folder === undefined || (await files.changeset.workspace.stat(folder))?.kind !== 'folder') {
    return { ...common, path: files.resolveScope(path), glob };
  }
  // What is left stays tied to that folder, and must not match at any depth.
  return { ...common, path: folder, glob: rest ? `/${rest}` : undefined };
}

import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { findRipgrep, NOT_SOURCE_GLOBS, runRipgrep } from '../search/ripgrep';
import { ignoreRules } from '../workspace/gitignore';
import { listTree } from '../workspace/list-tree';
import { ancestorsOf } from '../workspace/paths';

const PARALLEL_STATS = 200;

async function sourceFiles(dir: string): Promise<string[]> {
  const ripgrep = findRipgrep();
  if (!ripgrep) return [...(await listTree(dir, ignoreRules(dir))).keys()];
  const args = ['--files', '--hidden', '--no-require-git', ...NOT_SOURCE_GLOBS];
  const files: string[] = [];
  await runRipgrep(ripgrep, args, { cwd: dir }, (line) => files.push(line) > 0);
  return files;
}

/** A file that has gone since it was listed changed just now. */
function changeTime(file: string): Promise<number> {
  return lstat(file).then(({ ctimeMs }) => ctimeMs, Date.now);
}

/**
 * When a source file was last saved, added or removed. It is read when evidence is shown, since
 * hashing the whole repository for every command would cost more than most commands.
 */
export async function lastChangeIn(dir: string): Promise<number> {
  const files = await sourceFiles(dir);
  const seenFolders = new Set<string>();
  let latest = await changeTime(dir);
  while (files.length > 0) {
    const batch = files.splice(-PARALLEL_STATS);
    const folders = new Set(batch.flatMap(ancestorsOf).filter((path) => !seenFolders.has(path)));
    for (const folder of folders) seenFolders.add(folder);
    const times = [...batch, ...folders].map((path) => changeTime(join(dir, path)));
    latest = Math.max(latest, ...(await Promise.all(times)));
  }
  return latest;
}

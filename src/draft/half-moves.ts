import { readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Review } from '../changes/review';
import { Boundary } from '../policy/boundary';
import { someOf } from '../util/text';
import { isCache } from '../workspace/file-kinds';
import { GitRules } from '../workspace/git-rules';
import { statAt } from '../workspace/list-tree';
import { ancestorsOf, diskPath, relativeInside } from '../workspace/paths';
import { repositoryOf } from '../workspace/repository';
import { MAX_FILE_BYTES, type Workspace } from '../workspace/workspace';

/**
 * Lists what would be left in a folder. Returns undefined if any of that could have been drafted.
 */
async function stuckIn(
  folder: string,
  workspace: Workspace,
  isGone: (path: string) => boolean,
): Promise<string[] | undefined> {
  const dir = diskPath(workspace.roots, folder);
  if (!dir) return undefined;
  const top = repositoryOf(dir)?.top ?? diskPath(workspace.roots, '') ?? dir;
  const [rules, boundary] = [new GitRules(top), await Boundary.load(workspace, true)];
  const queue = [''];
  const stuck: string[] = [];
  for (const inner of queue) {
    for (const name of await readdir(join(dir, inner)).catch(() => [])) {
      const [path, file] = [posix.join(folder, inner, name), join(dir, inner, name)];
      const stats = statAt(file);
      if (!stats || isGone(path) || isCache(path)) continue;
      const isIgnored = await rules.ignores(relativeInside(top, file) ?? name, stats.isDirectory());
      if (
        isIgnored ||
        stats.size > MAX_FILE_BYTES ||
        boundary.hidesOnDisk(file, stats.isDirectory())
      )
        stuck.push(path);
      else if (stats.isDirectory()) queue.push(posix.join(inner, name));
      else return undefined;
    }
  }
  return stuck;
}

/**
 * A draft holds no large, hidden or ignored file, so such a file stays behind when the draft moves
 * or deletes its folder.
 */
export async function halfMoves(review: Review, workspace: Workspace): Promise<string[]> {
  const files = review.files.filter(({ decisions }) => decisions.some((one) => one !== 'rejected'));
  const gone = new Set(
    files.flatMap(({ path, change }) => (change.next.kind === 'absent' ? path : [])),
  );
  const inUse = new Set(files.flatMap(({ path }) => (gone.has(path) ? [] : ancestorsOf(path))));
  const folders = [...new Set([...gone].flatMap(ancestorsOf))].filter((path) => !inUse.has(path));
  const warnings = new Map<string, string>();
  for (const folder of folders.sort()) {
    if (ancestorsOf(folder).some((above) => warnings.has(above))) continue;
    const stuck = await stuckIn(folder, workspace, (path) => gone.has(path));
    if (!stuck?.length) continue;
    warnings.set(
      folder,
      `${someOf(stuck)} will stay in ${folder}: a draft cannot move or delete what is large, hidden or ignored.`,
    );
  }
  return [...warnings.values()];
}

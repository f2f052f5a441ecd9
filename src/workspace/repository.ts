import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { traced } from '../util/trace';
import { realLocation } from './disk';

/** Where git keeps one checkout. */
export interface Repository {
  top: string;
  /** This folder holds the checkout's own HEAD and index. */
  gitDir: string;
  /** This folder holds what linked worktrees share: objects, refs, hooks and configuration. */
  commonDir: string;
}

/** Returns the path that one of git's one-line files, such as `commondir`, points to. */
export function pointedAt(file: string): string {
  const written = readFileSync(file, 'utf8').replace(/^gitdir: |\r?\n$/g, '');
  return realLocation(resolve(dirname(file), written));
}

export function repositoryAt(top: string): Repository | undefined {
  const dotGit = join(top, '.git');
  if (!existsSync(dotGit)) return undefined;
  try {
    const gitDir = statSync(dotGit).isFile() ? pointedAt(dotGit) : realLocation(dotGit);
    if (!existsSync(join(gitDir, 'HEAD'))) return undefined;
    const shared = join(gitDir, 'commondir');
    return { top, gitDir, commonDir: existsSync(shared) ? pointedAt(shared) : gitDir };
  } catch (error) {
    return traced(`Reading ${dotGit}`)(error);
  }
}

/** Finds the nearest repository at or above a folder. */
export function repositoryOf(dir: string): Repository | undefined {
  return repositoryAt(dir) ?? (dirname(dir) === dir ? undefined : repositoryOf(dirname(dir)));
}

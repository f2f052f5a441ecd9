import { isUnderWay, LEAVE_TO_USER } from '../../exec/git/operations';
import { git } from '../../workspace/git';
import { repositoryOf } from '../../workspace/repository';
import type { Shape } from './rule';
import type { WorkingDirs } from './working-dirs';

const MOVES_HISTORY = /^(rebase|merge|pull|cherry-pick|am)$/;
const ONLY_TELLS = /^(-h|--help|--show-current-patch)/;
const GOES_ON = /^--(continue|skip|abort|quit)$/;

/**
 * Resolves a git alias. One that runs a shell counts as a script, and what it did is found once it
 * has run.
 */
async function withoutAlias(name: string, dirs: string[]): Promise<string> {
  const [dir] = dirs;
  if (!dir || !/^[\w-]+$/.test(name)) return name;
  const alias = await git(dir, ['config', `alias.${name}`]).catch(() => '');
  return alias.trim().split(/\s/)[0] || name;
}

/** Why a command may not run on a draft, if it starts or continues a rebase, a merge or the like. */
export async function movesHistory(
  { line, flags }: Shape,
  dirs: WorkingDirs,
): Promise<string | undefined> {
  const [program, written] = line.split(' ');
  if (program !== 'git' || !written || flags.some((flag) => ONLY_TELLS.test(flag)))
    return undefined;
  const folders = [...dirs.existingFolders, ...dirs.disk.roots];
  const name = await withoutAlias(written, folders);
  const waits = folders.flatMap((dir) => repositoryOf(dir) ?? []).some(isUnderWay);
  const goesOn =
    (name === 'commit' && waits) || (name === 'revert' && flags.some((flag) => GOES_ON.test(flag)));
  if (goesOn) return `It would go on with the user's rebase, merge or the like. ${LEAVE_TO_USER}`;
  return MOVES_HISTORY.test(name)
    ? `git ${name} does not run on a draft. ${LEAVE_TO_USER}`
    : undefined;
}

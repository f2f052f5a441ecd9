import { isAbsolute } from 'node:path';
import { literal, programName, type Word } from '../../exec/shell/script';
import { git } from '../../workspace/git';
import { GitRules } from '../../workspace/git-rules';
import { statAt } from '../../workspace/list-tree';
import { isWithin, relativeInside } from '../../workspace/paths';
import { repositoryOf } from '../../workspace/repository';
import { type Shape, shapeOf } from './rule';
import type { WorkingDirs } from './working-dirs';

/** `git checkout x` switches to a branch or discards a file's changes, and only the repository knows which. */
async function isPathToGit(name: string, dirs: WorkingDirs): Promise<boolean> {
  const asks = (dir: string, args: string[]): Promise<string> => git(dir, args).catch(() => '');
  if (!dirs.folders) return /\.[a-z]{1,4}$/.test(name);
  for (const dir of dirs.existingFolders) {
    if (await asks(dir, ['rev-parse', '--verify', '--quiet', `${name}^{commit}`])) continue;
    if (dirs.filesOf(literal(name))?.some(statAt) || (await asks(dir, ['ls-files', '--', name])))
      return true;
  }
  return false;
}

/** Returns a command's shape for the rules, after checking on the disk what its words mean. */
export async function meaningOf([program, ...args]: Word[], dirs: WorkingDirs): Promise<Shape> {
  // A workspace may lie in a system's folder, such as /usr/src.
  const isOwn = (word: Word): boolean =>
    isAbsolute(word.text) &&
    (dirs.filesOf(word)?.every((file) => dirs.isOwn(file)) ?? false) &&
    !word.isGlob;
  const shape = shapeOf([
    program ?? literal(''),
    ...args.map((word) => (isOwn(word) ? literal(`.${word.text}`) : word)),
  ]);
  const name = /^git checkout (\S+)$/.exec(shape.line)?.[1];
  if (!name || shape.flags.some((flag) => /^(-[bt]|--(track|detach|orphan))$/.test(flag)))
    return shape;
  const movesGit = args[0]?.text === '-C' && args[1];
  const where = movesGit ? dirs.at(movesGit) : dirs;
  return (await isPathToGit(name, where)) ? { ...shape, line: `git checkout -- ${name}` } : shape;
}

function operandsOfRemoval([program, ...args]: Word[]): Word[] | undefined {
  return /^(rm|rimraf)$/.test(programName(program))
    ? args.filter(({ text }) => !text.startsWith('-'))
    : undefined;
}

export function removesOnlyScratch(words: Word[], dirs: WorkingDirs): boolean {
  const operands = operandsOfRemoval(words) ?? [];
  return operands.length > 0 && operands.every((word) => dirs.namesScratch(word));
}

/**
 * Whether the command spares all of the user's files that git does not ignore from being removed or
 * reverted.
 */
export async function sparesSources(
  words: Word[],
  { line, flags }: Shape,
  dirs: WorkingDirs,
): Promise<boolean> {
  if (/^git (branch|stash|reflog) /.test(line)) return true;
  if (/^git clean\b/.test(line)) return flags.some((flag) => /^-\w*X/.test(flag));
  const operands = operandsOfRemoval(words);
  for (const word of operands ?? []) {
    const files = dirs.filesOf(word);
    if (!files) return false;
    for (const file of files) {
      if (dirs.disk.roots.some((root) => isWithin(file, root))) return false;
      const [root, stats] = [dirs.disk.roots.find((dir) => isWithin(dir, file)), statAt(file)];
      if (!root || !stats) continue;
      const top = repositoryOf(root)?.top ?? root;
      if (!(await new GitRules(top).ignores(relativeInside(top, file) ?? '', stats.isDirectory())))
        return false;
    }
  }
  return operands !== undefined;
}

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { childEnvironment, type Environment } from '../util/environment';
import { hasCode, messageOf, Problem } from '../util/errors';
import { runProgram } from '../util/run-program';
import { oneLine } from '../util/text';
import { repositoryOf } from './repository';

const SETTINGS = ['core.fsmonitor=false', 'core.quotePath=false', 'diff.autoRefreshIndex=false'];

const USES_FILTERS = ['diff', 'diff-files', 'status', '--filters', 'checkout-index'];

export async function git(...call: Parameters<typeof gitBytes>): Promise<string> {
  return (await gitBytes(...call)).toString();
}

export async function gitBytes(
  cwd: string,
  args: string[],
  signal?: AbortSignal,
  variables: Environment = {},
  input?: string,
): Promise<Buffer> {
  // Without optional locks, even `git diff` leaves the user's index as it is.
  const env: Environment = { ...childEnvironment(), GIT_OPTIONAL_LOCKS: '0', ...variables };
  // Git LFS stores each file that it is shown, and installs its hooks. It gets a folder to do that in.
  const aside =
    USES_FILTERS.some((name) => args.includes(name)) && mkdtempSync(join(tmpdir(), 'redline-git-'));
  const apart = aside ? [`lfs.storage=${aside}`, `core.hooksPath=${aside}`] : [];
  const settings = [...SETTINGS, ...apart].flatMap((setting) => ['-c', setting]);
  // With this variable, Git LFS finds its objects beside those of the repository, and downloads
  // none that is there.
  const objects = aside && repositoryOf(cwd)?.commonDir;
  if (objects) env.GIT_ALTERNATE_OBJECT_DIRECTORIES ??= join(objects, 'objects');
  try {
    return await runProgram(['git', ...settings, ...args], { cwd, env, signal, input });
  } catch (error) {
    signal?.throwIfAborted();
    if (hasCode(error, 'ENOENT')) throw new Problem('git is not installed, or not on PATH.');

    throw new Problem(`git ${args[0]} failed: ${oneLine(messageOf(error), 300)}`);
  } finally {
    if (aside) rmSync(aside, { recursive: true, force: true });
  }
}

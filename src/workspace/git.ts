import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { childEnvironment, type Environment } from '../util/environment';
import { hasCode, Problem } from '../util/errors';
import { oneLine } from '../util/text';

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
const SETTINGS = ['core.fsmonitor=false', 'core.quotePath=false', 'diff.autoRefreshIndex=false'];

export async function git(
  cwd: string,
  args: string[],
  signal?: AbortSignal,
  variables: Environment = {},
): Promise<string> {
  // Without optional locks, even `git diff` leaves the user's index as it is.
  const env = { ...childEnvironment(), GIT_OPTIONAL_LOCKS: '0', ...variables };
  const settings = SETTINGS.flatMap((setting) => ['-c', setting]);
  const options = { cwd, env, signal, maxBuffer: MAX_OUTPUT_BYTES };
  try {
    const { stdout } = await promisify(execFile)('git', [...settings, ...args], options);
    return stdout;
  } catch (error) {
    signal?.throwIfAborted();
    if (hasCode(error, 'ENOENT')) throw new Problem('git is not installed, or not on PATH.');
    const { stderr, message } = error as Error & { stderr?: string };
    throw new Problem(`git ${args[0]} failed: ${oneLine(stderr || message, 300)}`);
  }
}

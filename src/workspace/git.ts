import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { childEnvironment, type Environment } from '../util/environment';
import { hasCode, Problem } from '../util/errors';
import { oneLine } from '../util/text';

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
const SETTINGS = ['core.fsmonitor=false', 'core.quotePath=false', 'diff.autoRefreshIndex=false'];

export async function git(...call: Parameters<typeof gitBytes>): Promise<string> {
  return (await gitBytes(...call)).toString();
}

export async function gitBytes(
  cwd: string,
  args: string[],
  signal?: AbortSignal,
  variables: Environment = {},
): Promise<Buffer> {
  // Without optional locks, even `git diff` leaves the user's index as it is.
  const env = { ...childEnvironment(), GIT_OPTIONAL_LOCKS: '0', ...variables };
  const settings = SETTINGS.flatMap((setting) => ['-c', setting]);
  const options = { cwd, env, signal, maxBuffer: MAX_OUTPUT_BYTES, encoding: 'buffer' as const };
  try {
    const { stdout } = await promisify(execFile)('git', [...settings, ...args], options);
    return stdout;
  } catch (error) {
    signal?.throwIfAborted();
    if (hasCode(error, 'ENOENT')) throw new Problem('git is not installed, or not on PATH.');
    const { stderr, message } = error as Error & { stderr?: Buffer };
    throw new Problem(`git ${args[0]} failed: ${oneLine(stderr?.toString() || message, 300)}`);
  }
}

import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { assetPath } from '../../util/assets';
import { scrubbedEnvironment } from '../../util/environment';
import { traced } from '../../util/trace';
import type { Script } from './script';

/** In a process of its own, since V8 would spend minutes on optimising this grammar. */
export async function parsePowerShell(text: string): Promise<Script> {
  const env = { ...scrubbedEnvironment(false), ELECTRON_RUN_AS_NODE: '1' };
  const options = { env, windowsHide: true, maxBuffer: 64 * 1024 * 1024 };
  const reading = promisify(execFile)(
    process.execPath,
    [assetPath('lazy', 'powershell.cjs')],
    options,
  );
  reading.child.stdin?.on('error', traced('Reading a command')).end(text);
  return JSON.parse((await reading).stdout);
}

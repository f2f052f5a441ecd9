import { assetPath } from '../../util/assets';
import { scrubbedEnvironment } from '../../util/environment';
import { runProgram } from '../../util/run-program';
import type { Script } from './script';

/** Parses in a separate process, since V8 would spend minutes on optimising this grammar. */
export async function parsePowerShell(text: string): Promise<Script> {
  const env = { ...scrubbedEnvironment(false), ELECTRON_RUN_AS_NODE: '1' };
  const reader = [process.execPath, assetPath('lazy', 'powershell.cjs')];
  return JSON.parse(String(await runProgram(reader, { env, input: text })));
}

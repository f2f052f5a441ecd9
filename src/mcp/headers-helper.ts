import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { detectShell } from '../exec/shell/shell';
import { OwnHeaders } from '../model/headers';
import { childEnvironment } from '../util/environment';
import { messageOf, Problem } from '../util/errors';
import { newId } from '../util/hash';
import { runProgram } from '../util/run-program';
import { parseJson } from '../util/text';
import type { ServerEntry } from './config';

const HELPER_MS = 10_000;

/** Runs an entry's `headersHelper` as Claude Code does, and returns the headers that it prints. */
export async function headersFrom(
  command: string,
  { name, folder }: ServerEntry,
  url: string,
): Promise<OwnHeaders> {
  const script = join(tmpdir(), `redline-${newId()}`);
  const env = {
    ...childEnvironment(),
    CLAUDE_CODE_MCP_SERVER_NAME: name,
    CLAUDE_CODE_MCP_SERVER_URL: url,
  };
  const printed = await runProgram(await detectShell().argv(command, script), {
    env,
    cwd: folder,
    timeout: HELPER_MS,
  })
    .catch((error) => Promise.reject(new Problem(`Its headersHelper failed: ${messageOf(error)}`)))
    .finally(() => rm(script, { force: true }));
  const headers = OwnHeaders.safeParse(parseJson(printed.toString())).data;
  if (headers) return headers;
  throw new Problem('Its headersHelper must print one JSON object, with a text for each header.');
}

import { basename } from 'node:path';
import type { Environment } from './environment';
import { findProgram } from './find-program';
import { load } from './lazy/load';

const MAX_BUFFER_BYTES = 64 * 1024 * 1024;

interface ProgramOptions {
  /** The program gets only these variables, so that no key reaches it by default. */
  env: Environment;
  cwd?: string;
  input?: string | Buffer;
  timeout?: number;
  signal?: AbortSignal;
}

/** Runs a short program of Redline's own choosing, and returns what it printed. It throws what the program complained of. */
export async function runProgram(
  [program = '', ...args]: string[],
  { env, cwd, input = '', timeout, signal }: ProgramOptions,
): Promise<Buffer> {
  // On Windows, a bare name would be looked for in the project first.
  const file = basename(program) === program ? findProgram(program, env.PATH) : program;
  if (!file) throw Object.assign(new Error(`${program} is not on PATH.`), { code: 'ENOENT' });
  const result = await load('processes').execa(file, args, {
    env,
    cwd,
    input,
    timeout,
    cancelSignal: signal,
    extendEnv: false,
    encoding: 'buffer',
    stripFinalNewline: false,
    maxBuffer: MAX_BUFFER_BYTES,
    reject: false,
    // Cleaning up would add signal handlers to the host's process.
    cleanup: false,
  });
  signal?.throwIfAborted();
  if (!result.failed) return Buffer.from(result.stdout);
  const complaint = Buffer.from(result.stderr ?? '').toString();
  throw Object.assign(new Error(complaint || result.shortMessage), { code: result.code });
}

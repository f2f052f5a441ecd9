import assert from 'node:assert/strict';
import { findSandbox } from '../../src/exec/sandbox/probe';
import { Scratch } from './scratch';

/** Call inside `describe`. Its tests are required in CI on Linux, and unavailable without a sandbox. */
export function needsSandbox({ overlay = false } = {}) {
  before(async function () {
    const { sandbox, problem = 'bubblewrap is older than 0.11' } = await findSandbox(
      new Scratch().dir,
    );
    if (sandbox && (sandbox.hasOverlay || !overlay)) return;
    assert.ok(
      !(process.env.CI && process.platform === 'linux'),
      `CI needs the sandbox: ${problem}`,
    );
    console.log(`    Unavailable on this machine: ${problem}`);
    this.skip();
  });
}

/** Call inside `describe`: sets variables for each of its tests. */
export function useEnvironment(values) {
  let saved;
  beforeEach(() => {
    saved = { ...process.env };
    Object.assign(process.env, values());
  });
  afterEach(() => {
    for (const name of Object.keys(process.env)) if (!(name in saved)) delete process.env[name];
    Object.assign(process.env, saved);
  });
}

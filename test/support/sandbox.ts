import assert from 'node:assert/strict';
import { findSandbox } from '../../src/exec/sandbox/probe';
import { useRigs } from './rig';
import { isWindows, Scratch } from './scratch';

/** Call inside `describe`. Its tests are required in CI on Linux, and unavailable without a sandbox. */
export function needsSandbox({ overlay = false, mounts = false } = {}) {
  before(async function () {
    const { sandbox, problem = 'bubblewrap is older than 0.11' } = await findSandbox(
      new Scratch().dir,
    );
    if (sandbox && (sandbox.hasOverlay || !overlay) && (sandbox.canMount || !mounts)) return;
    assert.ok(
      !(process.env.CI && process.platform === 'linux'),
      `CI needs the sandbox: ${problem}`,
    );
    console.log(`    Unavailable on this machine: ${problem}`);
    this.skip();
  });
}

const ROUTES = {
  'an overlay': {},
  'a mounted copy': { isolation: 'copy' },
  'a plain copy': { host: { sandbox: async () => ({ problem: 'There is none.' }) } },
};

/** Declares the same tests for each way that commands can run on a draft. */
export function onEveryRoute(title, declare) {
  for (const [route, options] of Object.entries(ROUTES)) {
    const isPlain = route === 'a plain copy';
    (isWindows ? describe.skip : describe)(`${title} on ${route}`, () => {
      if (!isPlain) needsSandbox({ overlay: route === 'an overlay', mounts: true });
      const rigs = useRigs();
      const startRig = (files, more = {}) =>
        rigs(files, { reviewMode: 'draft', ...options, ...more });
      declare({ startRig, isPlain, isOverlay: route === 'an overlay' });
    });
  }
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

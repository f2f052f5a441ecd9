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

function onRoute(route, title, declare) {
  const isPlain = route === 'a plain copy';
  (isWindows ? describe.skip : describe)(title, () => {
    if (!isPlain) needsSandbox({ overlay: route === 'an overlay', mounts: true });
    const rigs = useRigs();
    const startRig = (files, more = {}) =>
      rigs(files, { reviewMode: 'draft', ...ROUTES[route], ...more });
    declare({ startRig, isPlain, isOverlay: route === 'an overlay' });
  });
}

/** Declares a part of the contract that every place for a draft must keep, once for each route. */
export function placeContract(title, declare) {
  for (const route of Object.keys(ROUTES))
    onRoute(route, `the contract of a place: ${title}, on ${route}`, declare);
}

/** Declares tests of what lies above the place, for which one route is enough. */
export function onOneRoute(title, declare) {
  onRoute('an overlay', title, declare);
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

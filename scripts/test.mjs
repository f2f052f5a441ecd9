import { openSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { runHostTests } from './lib/host-tests.mjs';
import { conclude, runMocha } from './lib/mocha.mjs';
import { program } from './lib/programs.mjs';
import { isWindows, main, repository, runNode, step } from './lib/system.mjs';

/** Root may read and write anything, so there the tests of drafts run once more without that right. */
async function runAsOrdinaryUser() {
  const asUser = ['--unshare-user', '--uid', '1000', '--gid', '1000', '--cap-drop', 'ALL'];
  const within = [await program('bwrap'), '--dev-bind', '/', '/', ...asUser];
  return runMocha('unit', [], { files: '{draft,draft-*,copies,sandbox}', within });
}

const SUITES = {
  unit: (stdio) => runMocha('unit', [], { stdio }),
  ordinary: runAsOrdinaryUser,
  host: runHostTests,
  browser: () => runMocha('browser', ['--timeout', '120000']),
};

await main(async () => {
  const isRoot = process.platform === 'linux' && process.getuid() === 0;
  const all = Object.keys(SUITES).filter((name) => name !== 'ordinary' || isRoot);
  const chosen = process.argv.length > 2 ? process.argv.slice(2) : all;
  const unknown = chosen.find((name) => !SUITES[name]);
  if (unknown) {
    throw new Error(
      `There is no suite "${unknown}". Choose from: ${Object.keys(SUITES).join(', ')}.`,
    );
  }

  if (process.platform === 'linux') {
    // The sandbox's own tests say so if there is none, and fail for it in CI.
    const bwrap = await program('bwrap').catch((error) => console.log(error.message));
    if (bwrap) process.env.PATH = `${dirname(bwrap)}${delimiter}${process.env.PATH}`;
  }
  if (!isWindows && chosen.includes('browser')) {
    await Promise.all([program('code-server'), program('chromium')]);
  }
  if (!isWindows && chosen.includes('unit')) await program('redis-server');
  await runNode(['scripts/package.mjs']);

  // The editor's tests spend much of their time waiting, so the unit tests run beside them.
  const isBeside = chosen.includes('unit') && chosen.length > 1;
  const log = join(repository, 'out', 'unit.log');
  const output = isBeside && openSync(log, 'w');
  const beside = isBeside && SUITES.unit(['ignore', output, output]);
  const results = [];
  for (const name of chosen.filter((suite) => !isBeside || suite !== 'unit')) {
    step(`Running the ${name} tests`);
    results.push(await SUITES[name]());
  }
  if (beside) {
    step('Running the unit tests');
    results.push(await beside.finally(() => console.log(readFileSync(log, 'utf8'))));
  }
  conclude(results);
});

import { closeSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { runHostTests } from './lib/host-tests.mjs';
import { conclude, runMocha } from './lib/mocha.mjs';
import { program } from './lib/programs.mjs';
import { isWindows, main, repository, runNode, step } from './lib/system.mjs';

/** Root may read and write anything, so there the tests of drafts run once more without that right. */
async function runAsOrdinaryUser(stdio) {
  const asUser = ['--unshare-user', '--uid', '1000', '--gid', '1000', '--cap-drop', 'ALL'];
  const within = [await program('bwrap'), '--dev-bind', '/', '/', ...asUser];
  const flags = [
    '--invert',
    '--grep',
    '^(a draft|the evidence on a draft|stashes and commits) |on a mounted copy',
  ];
  return runMocha('unit', flags, {
    files: ['draft', 'draft-*', 'copies', 'sandbox'],
    within,
    stdio,
  });
}

const LANES = 2;

/** Deals a suite's files out to this many jobs. The browser tests of one job share an editor. */
function jobsOf(suite, count, flags = []) {
  const names = readdirSync(join(repository, 'test', suite)).map((file) =>
    file.replace('.test.ts', ''),
  );
  return Array.from({ length: count }, (_, job) => {
    const files = names.filter((_, index) => index % count === job);
    return [`${suite}-${job + 1}`, (stdio) => runMocha(suite, flags, { files, stdio })];
  });
}

/** Each suite's jobs, by name. The longest starts first. */
const SUITES = {
  browser: () => jobsOf('browser', 2, ['--timeout', '180000']),
  unit: () => jobsOf('unit', 10),
  ordinary: () => [['ordinary', runAsOrdinaryUser]],
  host: () => [['host', runHostTests]],
};

/** Jobs run side by side, so each is printed once it has ended. */
async function runLogged([name, job]) {
  const [log, start] = [join(repository, 'out', `${name}.log`), Date.now()];
  const output = openSync(log, 'w');
  try {
    return await job(['ignore', output, output]);
  } finally {
    closeSync(output);
    step(`The ${name} tests took ${Math.round((Date.now() - start) / 1000)} s`);
    console.log(readFileSync(log, 'utf8'));
  }
}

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
  const forUnit = !isWindows && chosen.includes('unit') ? ['redis-server', 'jest', 'pytest'] : [];
  await Promise.all([...forUnit.map(program), runNode(['scripts/package.mjs'])]);
  // Node reads these certificates at each of its thousands of starts, and the tests reach only loopback.
  delete process.env.NODE_EXTRA_CA_CERTS;

  const jobs = chosen.flatMap((name) => SUITES[name]());
  const runJob = jobs.length > 1 ? runLogged : ([, job]) => job('inherit');
  const results = [];
  const lane = async () => {
    while (jobs.length > 0) results.push(await runJob(jobs.shift()));
  };
  step(`Running the tests: ${chosen.join(', ')}`);
  await Promise.all(Array.from({ length: LANES }, lane));
  conclude(results);
});

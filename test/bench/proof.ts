import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { NOT_REACHED } from '../../src/proof/proof';
import { packageRoot } from '../../src/util/assets';
import { Rig } from '../support/rig';
import { Scratch } from '../support/scratch';
import { ScriptedServer } from '../support/scripted-server';
import { median, medianOf, report, round, timed } from './measure';

const RIVALS = process.env.REDLINE_BENCH_RIVALS;
const CLI = join(packageRoot, 'dist', 'redline.cjs');
const many = (count, one) => Array.from({ length: count }, (_, index) => one(index)).join('');

const OLD = `exports.price = (order) => {
  const sum = order.price * order.count;
  return sum;
};
`;
/** Seven statements change. One goes unnoticed and one never runs, as in a usual commit. */
const NEW = `exports.price = (order) => {
  if (order.count < 0) throw new RangeError('The count is below zero.');
  let sum = order.count * order.price;
  if (order.count >= 10) sum -= order.price;
  order.visits += 1;
  return order.isGift ? sum + 2 : sum;
};
`;
const specOf = (module, tests, work) => `const assert = require('node:assert');
const { price } = require('../src/${module}');
${tests.map(([order, sum], n) => `it('prices ${n}', async () => { ${work} assert.equal(price(${order}), ${sum}); });\n`).join('')}`;
const NEW_TESTS = [
  ['{ price: 2, count: 9 }', 18],
  ['{ price: 2, count: 10 }', 18],
  ['{ price: 2, count: 1, isGift: true }', 4],
];
const CLOSES =
  "it('counts', () => { const order = { visits: 0 }; require('../src/m0').price(order); require('node:assert').equal(order.visits, 1); });\n";
/** A slow test waits, as for a database. Real sockets would linger, and slow down later runs. */
const WAITS = 'await new Promise((done) => setTimeout(done, 3));';

/** A quarter of the test files reach the changed module. */
function projectOf(files, tests, work) {
  const project = new Scratch({
    '.gitignore': 'node_modules\n',
    'package.json': '{"scripts":{"test":"mocha --reporter dot"}}',
  });
  symlinkSync(join(RIVALS ?? packageRoot, 'node_modules'), project.path('node_modules'));
  const cases = Array.from({ length: tests }, (_, n) => [`{ price: ${n}, count: 2 }`, n * 2]);
  for (let n = 0; n < files; n++) {
    project.write(`src/m${n}.js`, OLD);
    project.write(`test/t${n}.js`, specOf(`m${n % 4 === 0 ? 0 : n}`, cases, work));
  }
  project.commit().write('src/m0.js', NEW);
  project.write('test/price.js', specOf('m0', NEW_TESTS, work));
  return project;
}

const run = (project, ...argv) =>
  promisify(execFile)(argv[0], argv.slice(1), { cwd: project.dir, maxBuffer: 1e8 });
const server = await new ScriptedServer().start();

for (const [kind, project, allowance] of [
  ['quick', projectOf(20, 10, ''), 1000],
  ['slow', projectOf(60, 20, WAITS), 0],
]) {
  const plain = await medianOf(3, () => timed(() => run(project, 'npm', 'test')));
  const [marked, first, again] = [[], [], []];
  for (let round = 0; round < 3; round++) {
    const { session } = new Rig(server, project, { checks: ['npm test'] });
    const { prover } = session;
    const [start, prove] = [performance.now(), () => prover.prove(() => prover.ofWorkingTree())];
    const stop = prover.changed.add(() => {
      if (!prover.isUnderWay || prover.proof.lines.every(({ reason }) => reason === NOT_REACHED))
        return;
      marked.push(performance.now() - start);
      stop();
    });
    first.push(await timed(prove));
    const statuses = prover.proof.lines.map(({ status }) => status).join();
    if (statuses !== 'unnoticed,not-run,tested,tested,tested,unnoticed,tested')
      throw new Error(statuses);
    project.write('test/visits.js', CLOSES);
    // A chat has run the checks by the time that it proves again.
    await prover.withTrials(
      () => prover.ofWorkingTree(),
      {},
      async () => {},
    );
    again.push(await timed(prove));
    if (!prover.proof.lines.some(({ wasGap }) => wasGap)) throw new Error('No gap was closed.');
    await run(project, 'rm', 'test/visits.js');
    await session.close();
  }
  report(`Each line marked as run or not, on a ${kind} suite`, median(marked), 'ms', {
    atMost: 2.5 * plain + allowance,
    note: `one plain run ${round(plain)} ms`,
  });
  report('  the proof again, after one test is added', median(again), 'ms', {
    atMost: median(first) / 3,
    note: `the first ${round(median(first))} ms`,
  });

  const whole = await medianOf(3, () =>
    timed(() => run(project, process.execPath, CLI, 'prove', '--check', 'npm test')),
  );
  const stryker =
    RIVALS &&
    (await medianOf(3, () =>
      timed(() =>
        run(
          project,
          'node_modules/.bin/stryker',
          'run',
          '--testRunner=mocha',
          '--mutate=src/m0.js:2-6',
          '--concurrency=2',
          '--reporters=clear-text',
          '--tempDirName=stryker-tmp',
        ),
      ),
    ));
  report(
    '  redline prove',
    whole,
    'ms',
    stryker ? { atMost: stryker, note: `${round(whole / stryker)} × Stryker` } : {},
  );
}
await server.stop();

// No test reaches these statements, so all but two short runs is Redline's own work.
const large = new Scratch({ 'a.test.js': "require('node:test')('a', () => {});\n" }).commit();
for (let file = 0; file < 20; file++)
  large.write(
    `m${file}.js`,
    many(
      20,
      (n) =>
        `exports.f${n} = (a) => {\n  if (a > ${n}) return a - 1;\n  a.b += 2;\n  return a.b * 3;\n};\n`,
    ),
  );
const child = spawn(process.execPath, [CLI, 'prove', '--json', '--check', 'node --test'], {
  cwd: large.dir,
  stdio: ['ignore', 'pipe', 'ignore'],
});
let [json, peak] = ['', 0];
child.stdout.on('data', (chunk) => {
  json += chunk;
  peak ||=
    Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1]) / 1024;
});
const ms = await timed(() => once(child, 'close'));
const { length } = JSON.parse(json).lines;
report(`A proof of ${length} statements that no test runs`, ms, 'ms', { atMost: 5000 });
report('  its memory', peak, 'MiB', { atMost: 286 });

import { execFile } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { promisify } from 'node:util';

import { Rig } from '../support/rig';
import { Scratch } from '../support/scratch';
import { ScriptedServer } from '../support/scripted-server';
import { median, medianOf, report, round, timed } from './measure';

const NUMBERS = [...Array(10).keys()];
const lib = (value) => NUMBERS.map((n) => `exports.v${n} = ${value};\n\n`).join('');
const testOf = (numbers) =>
  numbers
    .map(
      (n) =>
        `require('node:test')('v${n}', () => require('node:assert').equal(require('./lib.js').v${n}, 2));\n`,
    )
    .join('');

const server = await new ScriptedServer().start();
const project = new Scratch({
  'package.json': '{"scripts":{"test":"node --test"}}',
  'lib.js': lib(1),
});
for (let n = 0; n < 500; n++) project.write(`src/${n % 20}/file${n}.js`, `// ${n}\n`.repeat(200));
project.commit().write('lib.js', lib(2));
project.write('a.test.js', testOf([0, 1, 2, 3]));
project.write('b.test.js', testOf([4, 5, 6, 7]));

const bare = (command) =>
  medianOf(5, () =>
    timed(() => promisify(execFile)('bash', ['-c', command], { cwd: project.dir })),
  );
const [suite, alone] = [await bare('npm test'), await bare('node --test a.test.js')];
// The check, its control, one run a hunk and one repeat of the group; and three runs a test file.
const NEEDED = { suite: 2 + NUMBERS.length + 1, alone: 6 };
const needed = NEEDED.suite * suite + NEEDED.alone * alone;

for (const [route, options, atMost] of [
  ['the overlay', {}, 1.3],
  ['a mounted copy', { isolation: 'copy' }, 2],
  ['a plain copy', { host: { sandbox: async () => ({ problem: 'There is none.' }) } }, 2],
]) {
  const times = [];
  for (let run = 0; run < 3; run++) {
    const { session } = new Rig(server, project, { checks: ['npm test'], ...options });
    times.push(await timed(() => session.prover.prove(() => session.prover.ofWorkingTree())));
    const { runs, hunks } = session.prover.proof;
    const tested = hunks.filter(({ status }) => status === 'tested').length;
    if (tested !== 8 || runs + 1 !== NEEDED.suite + NEEDED.alone)
      throw new Error(`${tested} hunks were tested, in ${runs} runs.`);
    await session.close();
  }
  report(`Proof of 10 hunks and 2 test files, on ${route}`, median(times) / needed, '× its runs', {
    atMost,
    note: `${round(median(times))} ms; in turn in bash ${round(needed)}; ${availableParallelism()} cores`,
  });
}
await server.stop();

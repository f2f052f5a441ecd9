import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Rig } from '../support/rig';
import { Scratch } from '../support/scratch';
import { read, ScriptedServer, shell, write } from '../support/scripted-server';
import { median, medianOf, report, round, timed } from './measure';

const server = await new ScriptedServer().start();
const bash = (command) => timed(() => promisify(execFile)('bash', ['-c', command]));

const project = new Scratch({ '.gitignore': 'node_modules\n' });
for (let n = 0; n < 500; n++) project.write(`src/${n % 20}/file${n}.js`, `// ${n}\n`.repeat(200));
project.commit();
for (let n = 0; n < 50_000; n++) {
  project.write(
    `node_modules/p${n % 1000}/${Math.floor(n / 1000) % 5}/file${n}.js`,
    `// ${n}\n`.repeat(200),
  );
}
await sleep(2500);

/** From the model's call to its result, for each command of one turn. */
async function commands(rig, count) {
  await rig.play(...Array.from({ length: count }, (_, n) => shell(`test -d node_modules # ${n}`)));
  assert.ok(rig.events('ran').every(({ run }) => run.exitCode === 0));
  const requests = server.requests.splice(0);
  return requests.slice(1).map(({ arrivedAt }, index) => arrivedAt - requests[index].answeredAt);
}

const find = await medianOf(7, () => bash(`find ${project.dir} > /dev/null`));
const findWithTimes = await medianOf(7, () =>
  bash(`find ${project.dir} -printf '%C@' > /dev/null`),
);
const ROUTES = {
  'plain copy': { host: { sandbox: async () => ({ problem: 'There is none.' }) } },
  'mounted copy': { isolation: 'copy' },
};
for (const [route, options] of Object.entries(ROUTES)) {
  const times = { cp: [], first: [], later: [], next: [] };
  for (let run = 0; run < 3; run++) {
    const [target, rig] = [
      new Scratch(),
      new Rig(server, project, { reviewMode: 'draft', ...options }),
    ];
    await bash('sync');
    times.cp.push(await bash(`cp -a ${project.dir} ${target.dir}`));
    await bash('sync');
    const [first, ...later] = await commands(rig, 6);
    await rig.session.close();
    rig.newChat();
    times.next.push(...(await commands(rig, 1)));
    await rig.session.close();
    times.first.push(first);
    times.later.push(...later);
    for (const { dir } of [target, rig.home]) rmSync(dir, { recursive: true });
  }
  const cp = median(times.cp);
  report(`The first command ever, on a ${route}`, median(times.first) / cp, '× cp -a', {
    atMost: 2,
    note: `${round(median(times.first))} ms; cp -a ${round(cp)}`,
  });
  for (const [what, ms, atMost] of [
    ['A later command', median(times.later), 5],
    ['The first command of the next chat', median(times.next), 10],
  ]) {
    report(`${what}, on a ${route}`, ms / find, '× find', {
      atMost,
      note: `${round(ms)} ms; find ${round(find)}, or ${round(findWithTimes)} with file times`,
    });
  }
}

// The server answers from memory, so an edit counts only once its watcher has been told.
project.write('page.txt', 'v0');
project.write(
  'serve.js',
  `const fs = require('fs'); let page; const load = () => { page = fs.readFileSync('page.txt'); }; load(); fs.watch('.', load); require('http').createServer((_, reply) => reply.setHeader('connection', 'close').end(page)).listen(4711, () => console.log('up'));`,
);
for (const [route, options] of Object.entries({
  overlay: {},
  'mounted copy': ROUTES['mounted copy'],
})) {
  const rig = new Rig(server, project, { reviewMode: 'draft', ...options });
  await rig.play(shell('node serve.js', { background: true }), read('page.txt'));
  const url = `http://127.0.0.1:${await rig.session.jobs.running[0].expose(4711)}`;
  const times = [];
  for (let n = 1; n <= 7; n++) {
    const turn = rig.play(write('page.txt', `v${n}`));
    const asked = server.requests.length;
    while ((await (await fetch(url)).text()).trim() !== `v${n}`) await sleep(2);
    times.push(performance.now() - server.requests[asked].answeredAt);
    await turn;
  }
  report(`An edit reaches a dev server, on the ${route}`, median(times), 'ms', { atMost: 200 });
  await rig.session.close();
}
await server.stop();

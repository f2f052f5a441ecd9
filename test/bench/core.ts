import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Changeset } from '../../src/changes/changeset';
import { Transcript } from '../../src/chat/transcript';
import { sourceFinder } from '../../src/checks/failures';
import { outcomeOf } from '../../src/checks/outcome';
import { collectReports } from '../../src/checks/reports/collect';
import { Boundary } from '../../src/policy/boundary';
import { Finder } from '../../src/search/finder';
import { findRipgrep } from '../../src/search/ripgrep';
import { Rig } from '../support/rig';
import { Scratch } from '../support/scratch';
import { call, edit, ScriptedServer, shell, write } from '../support/scripted-server';
import { fillChat, median, medianOf, report, round, timed } from './measure';

const server = await new ScriptedServer().start();
const gapsOf = (count) => {
  const requests = server.requests.splice(0).slice(0, count + 1);
  return requests.slice(1).map((request, index) => request.arrivedAt - requests[index].answeredAt);
};
const series = (count, step) => Array.from({ length: count }, (_, n) => step(n));

/** From the model's last word to the verdict, less the same command in a shell. */
async function extraTimeOfCheck(project) {
  const command = 'test -e src';
  const rig = new Rig(server, project, { reviewMode: 'draft', checks: [command] });
  const inShell = await medianOf(5, () =>
    timed(() => promisify(execFile)('bash', ['-c', command], { cwd: project.dir })),
  );
  const times = [];
  for (let n = 0; n < 8; n++) {
    await rig.play(write('checked.js', `// ${n}`));
    times.push(performance.now() - server.requests.splice(0).at(-1).answeredAt - inShell);
    assert.equal(rig.chat.ledger.turn.verdict.status, 'passed');
  }
  await rig.session.close();
  return times;
}

/** From the files that a run has left to its outcome. */
async function timesToRead(count) {
  const tests = series(count, (n) => ({
    name: `cart › case ${n}`,
    status: n % 2 ? 'failed' : 'passed',
    file: `/project/test/${n % 100}.test.js`,
    message: 'AssertionError: -1 == 5',
    trace: `    at run (/project/test/${n % 100}.test.js:7:3)\n`.repeat(10),
  }));
  const inXml = ({ name, status, message, trace }) =>
    `<testcase name="${name}">${status === 'failed' ? `<failure message="${message}">${trace}</failure>` : ''}</testcase>`;
  const inText = ({ name, status }, n) =>
    `=== RUN   Test${n}\n    a_test.go:7: ${name}\n--- ${status === 'failed' ? 'FAIL' : 'PASS'}: Test${n} (0.00s)`;
  const reports = {
    'a hook': ['jest.1.jsonl', [...tests, 'end'].map((test) => JSON.stringify(test)).join('\n')],
    'JUnit XML': ['ctest.1.xml', `<testsuite>${tests.map(inXml).join('\n')}</testsuite>`],
    "Go's text": ['go.1.txt', `${tests.map(inText).join('\n')}\nFAIL\tshop\n`],
  };
  const find = sourceFinder(new Set(series(100, (n) => `test/${n}.test.js`)), '');
  const times = {};
  for (const [form, [name, text]] of Object.entries(reports)) {
    const folder = new Scratch({ [`reports/${name}`]: text });
    times[form] = await timed(async () => {
      const [read] = (await collectReports(folder.dir)).values();
      const run = { cause: 'exited', exitCode: 1, reports: read, output: '', expected: [] };
      assert.equal(outcomeOf(run, { dir: '/project', find }).counts.failed, count / 2);
    });
  }
  return times;
}

async function measureRepository(files) {
  const project = new Scratch();
  for (let n = 0; n < files; n++)
    project.write(
      `src/${n % 100}/${Math.floor(n / 100) % 10}/file${n}.js`,
      `export const value${n} = ${n};\n`.repeat(10),
    );
  project.commit();
  // A file that is as new as its chat is read, and not only looked at.
  await sleep(2500);
  const rig = new Rig(server, project, { answers: 'yolo' });
  const finder = new Finder(
    new Changeset(rig.host.workspace),
    (await Boundary.load(rig.host.workspace, true)).isHidden,
  );
  const scope = { path: '', glob: undefined, limit: 201, signal: new AbortController().signal };
  const bare = (...args) =>
    medianOf(5, () =>
      timed(() =>
        promisify(execFile)(findRipgrep(), [...args, '.'], { cwd: project.dir, maxBuffer: 1e8 }),
      ),
    );
  const commands = async (review) => {
    Object.assign(rig.settings, { reviewMode: review });
    await rig.play(
      write(`${review}.txt`, `${rig.chat.events.length}`),
      ...series(15, (n) => shell(`test -e ${review}.txt # ${n}`)),
    );
    assert.ok(rig.events('ran').every(({ run }) => run.exitCode === 0));
    return gapsOf(16).slice(1);
  };
  const figures = {
    search: await medianOf(5, () =>
      timed(async () => assert.equal((await finder.search('value777 ', scope)).length, 10)),
    ),
    bareSearch: await bare('-n', 'value777 '),
    list: await medianOf(5, () => timed(() => finder.list(scope))),
    bareList: await bare('--files', '--sortr=modified'),
    edit: median(
      await rig.play(...series(15, (n) => write('note.txt', `${n}`))).then(() => gapsOf(15)),
    ),
    command: median(await commands('step')),
    gitStatus: await medianOf(5, () =>
      timed(() => promisify(execFile)('git', ['status', '--porcelain'], { cwd: project.dir })),
    ),
    recorded: await rig
      .play(...series(9, (n) => shell(`echo x >> src/${n}/0/file${n}.js`)))
      .then(() => gapsOf(9)),
    drafted: await commands('draft'),
    draftedAgain: await commands('draft'),
    checked: await extraTimeOfCheck(project),
  };
  assert.equal(rig.events('changed').length, 9);
  await rig.session.close();
  return figures;
}

async function editOf(lines) {
  const project = new Scratch({
    'big.txt': series(lines, (n) => `this is line number ${n} of the file\r\n`).join(''),
  });
  const rig = new Rig(server, project, { answers: 'yolo' });
  await rig.play(
    call('read_file', { path: 'big.txt', limit: 1 }),
    ...series(9, (n) => edit('big.txt', `number ${n * 99} of`, `NUMBER ${n} of`)),
  );
  assert.equal(rig.events('checkpoint').length, 9);
  return median(gapsOf(10).slice(1));
}

async function openChatOf(messages) {
  const rig = new Rig(server, new Scratch());
  fillChat(rig.chat, messages);
  const open = () => {
    const chat = rig.store.open(rig.chat.id);
    return [chat, new Transcript(chat.events)];
  };
  const time = await medianOf(5, () => timed(open));
  gc();
  const before = process.memoryUsage().heapUsed;
  const kept = open();
  gc();
  return { time, memory: (process.memoryUsage().heapUsed - before) / 2 ** 20, kept };
}

const growth = (what, small, large, unit = 'ms') =>
  report(what, large / small, '×', {
    atMost: 12,
    note: `${round(small)} to ${round(large)} ${unit}`,
  });

const [small, large] = [await measureRepository(10_000), await measureRepository(100_000)];
report('Search in 100,000 files', large.search, 'ms', {
  atMost: 1.3 * large.bareSearch,
  note: `ripgrep ${round(large.bareSearch)}`,
});
report('List of 100,000 files, newest first', large.list, 'ms', {
  atMost: 1.3 * large.bareList,
  note: `ripgrep ${round(large.bareList)}`,
});
report('An edit with its checkpoint, 100,000 files', large.edit, 'ms', {
  atMost: 1.5 * small.edit,
  note: `10,000 files ${round(small.edit)}`,
});
report(
  'Extra time of a command that rewind covers, 100,000 files',
  median(large.recorded) - large.command,
  'ms',
  {
    atMost: 3 * large.gitStatus,
    note: `git status ${round(large.gitStatus)}; a chat's first: ${round(large.recorded[0] - large.command)}`,
  },
);
for (const [name, { drafted, draftedAgain, command, checked, gitStatus }] of Object.entries({
  '10,000': small,
  '100,000': large,
})) {
  report(`Extra time of a command on the overlay, ${name} files`, median(drafted) - command, 'ms', {
    atMost: 50,
    note: `a turn's first: ${round(draftedAgain[0] - command)}; a workspace's first: ${round(drafted[0] - command)}`,
  });
  report(`Extra time of a check on the overlay, ${name} files`, median(checked), 'ms', {
    atMost: name === '10,000' ? 200 : 4 * gitStatus,
    note: `git status ${round(gitStatus)}; a chat's first: ${round(checked[0])}`,
  });
}
for (const [form, ms] of Object.entries(await timesToRead(10_000)))
  report(`Reading 10,000 results, half of them failures, from ${form}`, ms, 'ms', { atMost: 1000 });
growth('Search, with ten times the files', small.search, large.search);
growth('List, with ten times the files', small.list, large.list);
growth('An edit, at 50,000 lines against 5,000', await editOf(5000), await editOf(50_000));
const [short, long] = [await openChatOf(5000), await openChatOf(50_000)];
growth('Loading a chat of 50,000 messages against 5,000', short.time, long.time);
growth('Its memory', short.memory, long.memory, 'MiB');
await server.stop();

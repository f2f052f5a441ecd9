import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import stripAnsi from 'strip-ansi';
import { deferred } from '../../src/util/async';
import { CLI, cleanEnvironment, rigFlags } from '../support/cli';
import { useRigs } from '../support/rig';
import { until } from '../support/scratch';
import { call, say, shell, together, write } from '../support/scripted-server';

const [UP, PASTE, PASTED] = ['\x1b[A', '\x1b[200~', '\x1b[201~'];

(process.platform === 'linux' ? describe : describe.skip)('typing in the terminal chat', () => {
  const startRig = useRigs();
  const children = [];
  afterEach(() => {
    for (const child of children.splice(0)) child.kill('SIGKILL');
  });

  function open(rig, ...flags) {
    const line = [process.execPath, CLI, ...rigFlags(rig), ...flags]
      .map((word) => `'${word}'`)
      .join(' ');
    const env = cleanEnvironment({ REDLINE_HOME: rig.home.dir, TERM: 'xterm', NO_COLOR: '' });
    const child = spawn('script', ['-qec', line, '/dev/null'], { env });
    children.push(child);
    let from = 0;
    const terminal = {
      raw: '',
      /** Waits for new output, and then types. */
      async on(wanted, keys = '') {
        const match = await until(() => wanted.exec(stripAnsi(terminal.raw).slice(from))).catch(
          () => assert.fail(`No ${wanted} in: ${stripAnsi(terminal.raw).slice(from)}`),
        );
        from += match.index + match[0].length;
        child.stdin.write(keys);
      },
      leave: () => terminal.on(/> $/, '\x04').then(() => once(child, 'close')),
    };
    child.stdout.setEncoding('utf8').on('data', (text) => {
      terminal.raw += text;
    });
    return terminal;
  }
  const sent = (rig) =>
    rig.server.requests.map(
      ({ messages }) => messages.findLast(({ role }) => role === 'user').content,
    );

  it('takes pastes and broken lines whole, and recalls them in a later run', async () => {
    const rig = await startRig();
    const first = open(rig);
    await first.on(/> $/, `${PASTE}Fix:\r\tat é\r${PASTED}one\\\rtwo\x1b\rthree\r`);
    await first.on(/No files changed/);
    await first.leave();
    const second = open(rig);
    await second.on(/> $/, '/history\r');
    await second.on(/Fix:.*> $/s, `${UP}${UP}\r`);
    await second.on(/No files changed/);
    await second.leave();
    assert.deepEqual(sent(rig), Array(2).fill('Fix:\n\tat é\none\ntwo\nthree'));
  });

  it('completes and attaches files, but no hidden one, and keeps commands from the model', async () => {
    const rig = await startRig({ 'src/cart.js': 'the cart', '.env': 'private' });
    const terminal = open(rig);
    await terminal.on(/> $/, '/he\t');
    await terminal.on(/\/help/, '\r');
    await terminal.on(/\/rewind.*\/compact.*> $/s, '/nope\r');
    await terminal.on(/no command \/nope.*> $/s, 'See @.env and @s\t');
    await terminal.on(/@src\//, '\t');
    await terminal.on(/cart\.js/, ', @override\r');
    await terminal.on(/\.env is not attached.*Attached src\/cart\.js.*No files changed/s);
    await terminal.leave();
    assert.deepEqual(sent(rig), [
      'See @.env and @src/cart.js, @override\n\nsrc/cart.js:\n```\nthe cart\n```',
    ]);
  });

  it('steers by what is typed during a turn, which answers no question', async () => {
    const [rig, typed] = [await startRig(), deferred()];
    rig.server.script(() => typed.promise.then(() => shell('touch made')), say('Steered.'));
    const terminal = open(rig);
    await terminal.on(/> $/, 'Go\r');
    await until(() => rig.server.requests.length > 0);
    await terminal.on(/Go/, 'y');
    await terminal.on(/Esc drops it.*> y/s);
    typed.resolve();
    await until(async () =>
      (await rig.store.load((await rig.store.list())[0].id)).events.some(
        ({ type }) => type === 'call',
      ),
    );
    await terminal.on(/$/, '\r');
    await terminal.on(/No rule allows it.*start with: touch.*Run it\?/s, 'n\r');
    await terminal.on(/Reason/, '\r');
    await terminal.on(/Steered/);
    await terminal.leave();
    assert.deepEqual([sent(rig), rig.project.has('made')], [['Go', 'y'], false]);
  });

  it('plans with a question, and builds from the edited document', async () => {
    const rig = await startRig();
    const question = call('ask_user', { question: 'Which?', choices: ['This', 'That'] });
    rig.server.script(question, say('# Plan\n\n1. Wait'), write('a', 'A\n'));
    const terminal = open(rig);
    await terminal.on(/> $/, '/plan it\r');
    await terminal.on(/2\. That.*own answer/s, '2\r');
    await terminal.on(/\/build.*> $/s);
    writeFileSync(/\/\S+Plan\.md/.exec(stripAnsi(terminal.raw))[0], '1. Write a\n');
    await terminal.on(/$/, '/build\r');
    await terminal.on(/Accept 1\/1/, 'y\r');
    await terminal.leave();
    assert.match(rig.server.results[0], /answered: That/);
    assert.match(sent(rig).at(-1), /1\. Write a/);
    assert.equal(rig.project.text('a'), 'A\n');
  });

  it('says that more files follow, before it offers to accept all the rest', async () => {
    const rig = await startRig();
    rig.server.script(together(write('a', 'A\n'), write('b', 'B\n')), say('Written.'));
    const terminal = open(rig);
    await terminal.on(/> $/, 'Write\r');
    await terminal.on(/Accept 1\/1 in file 1 of 2\?/, 'y\r');
    await terminal.on(/Accept 1\/1 in file 2 of 2\?/, 'y\r');
    await terminal.leave();
    assert.deepEqual([rig.project.text('a'), rig.project.text('b')], ['A\n', 'B\n']);
  });

  it('shows a coloured diff and the verdict before it asks, rewinds, and starts anew', async () => {
    const rig = await startRig();
    rig.server.script(write('a', 'new\n'), say('Drafted.'));
    const terminal = open(rig, '--draft', '--check', 'test -e a');
    await terminal.on(/> $/, 'Write\r');
    await terminal.on(/\+new\s+Passed · test -e a[^\n]*\s+Accept 1\/1/, 'y\r');
    await terminal.on(/> $/, '/rewind 0\r');
    await terminal.on(/Give how many.*> $/s, '/rewind\r');
    assert.deepEqual([terminal.raw.includes('\x1b[32m+new'), rig.project.has('a')], [true, true]);
    await terminal.on(/-new.*Rewind the files/s, 'y\r');
    await terminal.on(/Rewound.*> $/s, '/new\r');
    await terminal.on(/Redline, with.*> $/s, 'Afresh\r');
    await terminal.on(/No files changed/);
    await terminal.leave();
    assert.deepEqual([rig.project.has('a'), (await rig.store.list()).length], [false, 2]);
  });
});

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { CLI, cleanEnvironment, rigFlags, startCli, startRun } from '../support/cli';
import { useRigs } from '../support/rig';
import { Scratch, until } from '../support/scratch';
import { call, chunk, raw, read, say, shell, write } from '../support/scripted-server';

/** The CLI on a real pseudo-terminal. */
function openTerminal(rig, args = [], env = {}) {
  const command = ['exec', process.execPath, CLI, ...rigFlags(rig), ...args].join(' ');
  const child = spawn('script', ['-qefc', command, '/dev/null'], {
    env: cleanEnvironment({
      REDLINE_HOME: rig.home.dir,
      TERM: 'xterm',
      NO_COLOR: '',
      SHELL: '/bin/sh',
      ...env,
    }),
  });
  const terminal = { screen: '', read: 0, exited: once(child, 'close') };
  child.stdout.on('data', (text) => {
    terminal.screen += text;
  });
  terminal.answer = async (prompt, keys) => {
    await until(() => terminal.screen.includes(prompt, terminal.read));
    terminal.read = terminal.screen.indexOf(prompt, terminal.read) + prompt.length;
    child.stdin.write(keys);
  };
  return terminal;
}

(process.platform === 'linux' ? describe : describe.skip)('the chat in a terminal', () => {
  const startRig = useRigs();

  it('reviews by hunk in colour, stops a turn on Ctrl+C, leaves on Ctrl+D, and resumes', async () => {
    const rig = await startRig({ a: '1\n2\n3\n' });
    rig.server.script(
      read('a'),
      write('a', 'one\n2\nthree\n'),
      shell('node -p 1'),
      say('Half done.'),
      raw(chunk({ content: 'Thinking' }), 'hang'),
    );
    const terminal = openTerminal(rig);
    await terminal.answer('> ', 'Spell them\r');
    await terminal.answer('Accept 1/2', 'y\r');
    await terminal.answer('Accept 2/2', 'n\r');
    await terminal.answer('Reason', 'keep it\r');
    await terminal.answer('Run it?', 'y\r');
    await terminal.answer('Not checked', '');
    await terminal.answer('> ', 'More\r');
    await terminal.answer('Thinking', '\u0003');
    await terminal.answer('Stopped', '');
    await terminal.answer('> ', '\u0004');
    assert.deepEqual([(await terminal.exited)[0], rig.project.text('a')], [0, 'one\n2\n3\n']);
    assert.ok(terminal.screen.includes('\u001b[32m+one'));

    rig.server.script(write('b', 'plain\n'));
    const resumed = openTerminal(rig, ['--resume', '--draft'], { NO_COLOR: '1' });
    await resumed.answer('> ', 'Again\r');
    await resumed.answer('Accept 1/1', 'y\r');
    await resumed.answer('> ', '\u0004');
    await resumed.exited;
    assert.match(JSON.stringify(rig.server.requests.at(-1)), /keep it.*Half done/);
    assert.deepEqual([rig.project.text('b'), /\[3\dm/.test(resumed.screen)], ['plain\n', false]);
  });

  it('runs a command, switches to a draft, takes a whole file, and offers a failed commit again', async () => {
    const rig = await startRig({ a: '1\n2\n3\n' });
    const { project } = rig;
    project.commit();
    project.git('config', 'user.name', 'A');
    project.git('config', 'user.email', 'a@example.com');
    rig.server.script(read('a'), write('a', 'one\n2\nthree\n'), shell('git commit -am Spell'));
    const terminal = openTerminal(rig, ['--allow', 'git']);
    await terminal.answer('> ', '!expr 4100 + 23\r');
    await terminal.answer('4123', '');
    await terminal.answer('> ', '/draft\r');
    await terminal.answer('> ', 'Spell them\r');
    await terminal.answer('Accept 1/2', 'f\r');
    await terminal.answer('Do it for real?', '');
    project.write('.git/hooks/pre-commit', '#!/bin/sh\nrm "$0"; echo Not yet; exit 1\n');
    chmodSync(project.path('.git/hooks/pre-commit'), 0o755);
    await terminal.answer('[n]o', 'y\r');
    await terminal.answer('Not yet', '');
    await terminal.answer('Do it for real?', 'y\r');
    await terminal.answer('> ', '\u0004');
    await terminal.exited;
    assert.equal(String(project.git('show', 'HEAD:a')), 'one\n2\nthree\n');
  });
});

describe('other commands of the CLI', () => {
  const startRig = useRigs();

  it('run takes the task on standard input', async () => {
    const rig = await startRig();
    await startRun(rig, [], { input: Buffer.from('\ufeffFix ünïcode\r\n', 'utf16le') }).done;
    assert.equal(rig.server.requests[0].messages[1].content, 'Fix ünïcode');
    assert.equal((await startRun(rig).done).status, 2);
  });

  it('tools prints signatures, help lists commands, and a chat needs a terminal', async () => {
    assert.match(
      (await startCli(['tools']).done).stdout,
      /edit_file\(\{path: string, old_string: string, new_string: string, replace_all\?: boolean\}\)\n {2}Change/,
    );
    assert.match(
      (await startCli(['--help']).done).stdout,
      /run[\s\S]*review[\s\S]*batch[\s\S]*worker[\s\S]*eval/,
    );
    for (const args of [[], ['rnu'], ['--yolo', 'tools']])
      assert.equal((await startCli(args).done).status, 2);
  });

  it('review fails a CI job for a finding that is severe enough', async () => {
    const rig = await startRig(new Scratch({ a: 'x\n' }).commit());
    const review = (...args) => {
      rig.server.script(
        call('report_finding', { path: 'a', line: 1, severity: 'medium', message: 'Wrong.' }),
      );
      return startCli(['review', ...rigFlags(rig), ...args], {
        env: { REDLINE_HOME: rig.home.dir },
      }).done;
    };
    assert.deepEqual([(await review()).status, rig.server.requests.length], [0, 0]);
    rig.project.write('a', 'y\n');
    assert.equal((await review()).status, 0);
    const { status, stdout } = await review('--fail-on', 'medium');
    assert.deepEqual([status, stdout], [1, 'Done.\na:1: medium: Wrong.\n']);
  });
});

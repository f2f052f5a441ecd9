import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import iconv from 'iconv-lite';
import { auditText } from '../../src/chat/audit';
import { decodeOutput, encodingOfCodePage } from '../../src/exec/process/output';
import { taskkillArgs } from '../../src/exec/process/process-tree';
import { powerShell } from '../../src/exec/shell/shell';
import { startRun } from '../support/cli';
import { useRigs } from '../support/rig';
import { useEnvironment } from '../support/sandbox';
import { isWindows, processesWith, Scratch, uniqueSeconds, until } from '../support/scratch';
import { call, read, shell } from '../support/scripted-server';

const KEY = 'sk-test-fedcba9876543210';

(isWindows ? describe.skip : describe)('commands always come back', () => {
  const startRig = useRigs();
  const sleepers = (seconds) => processesWith(seconds).filter((line) => line.startsWith('sleep'));
  const family = (seconds) => {
    const leaver = process.platform === 'linux' ? 'setsid ' : '';
    return `${leaver}sleep ${seconds} & (trap '' TERM; sleep ${seconds}) & sleep ${seconds}`;
  };
  useEnvironment(() => ({ REDLINE_API_KEY: KEY, COPY_OF_KEY: KEY }));

  it('has no input, terminal, pager or editor to wait for', async () => {
    const rig = await startRig(new Scratch({ a: '' }).commit());
    const results = await rig.play(
      shell('read x; cat; echo passed'),
      shell('cat /dev/tty'),
      shell('git --paginate log --format=%s'),
      shell('git -c user.name=T -c user.email=t@example.com commit --allow-empty'),
    );
    assert.deepEqual(
      results.map((text) => text.at(-1)),
      ['0', '1', '0', '1'],
    );
  });

  it('does not wait for a background child that holds the pipe, and ends it', async () => {
    const [rig, seconds] = [await startRig(), uniqueSeconds()];
    assert.deepEqual(await rig.play(shell(`${family(seconds)} & echo started`)), [
      'started\nExit code: 0',
    ]);
    assert.deepEqual(sleepers(seconds), []);
  });

  it('ends the whole tree at the timeout, and keeps the output so far', async () => {
    const [rig, seconds] = [await startRig(), uniqueSeconds()];
    assert.match(
      (await rig.play(shell(`echo early; ${family(seconds)}`, { timeout: 1 })))[0],
      /^early\n[\s\S]*Timed out/,
    );
    assert.deepEqual(sleepers(seconds), []);
  });

  it('ends commands and jobs on Stop', async () => {
    const [rig, seconds] = [await startRig(), uniqueSeconds()];
    rig.server.script(shell(family(seconds), { background: true }), shell(family(seconds)));
    void rig.send('Go');
    await until(() => sleepers(seconds).length === 6);
    await rig.session.stop();
    assert.deepEqual(sleepers(seconds), []);
  });

  it('ends a command however soon after its start Stop comes', async () => {
    const [{ session }, seconds] = [await startRig(), uniqueSeconds()];
    const launch = { argv: ['sleep', seconds], cwd: '/', env: process.env };
    for (let round = 0; round < 8; round++) {
      const stops = [0, 1, 2, 3, 4].map(async (delay) => {
        const job = await session.jobs.start('sleep', launch);
        await sleep(delay);
        await job.end('stopped');
      });
      await Promise.all(stops);
    }
    assert.deepEqual(sleepers(seconds), []);
  });

  it('leaves nothing behind when Redline itself is killed', async () => {
    const [rig, seconds] = [await startRig(), uniqueSeconds()];
    rig.server.script(shell(family(seconds)));
    const { child } = startRun(rig, ['Go', '--yolo']);
    await until(() => sleepers(seconds).length === 3);
    child.kill('SIGKILL');
    await until(() => processesWith(seconds).length === 0);
  });

  it('caps one enormous line, keeps head and tail, and pages through the rest', async () => {
    const rig = await startRig();
    const results = await rig.play(
      shell(
        "printf HEAD; head -c 10000000 /dev/zero | tr '\\0' a; printf MIDDLE; head -c 10000000 /dev/zero | tr '\\0' b; printf TAIL",
      ),
      call('job', { id: 1, offset: 10_000_000 }),
    );
    assert.match(
      results[0],
      /^HEADa+\n\[\d+ bytes left out.*\nb+TAIL\nExit code: 0\nThe whole output is in job 1/,
    );
    assert.ok(results[0].length < 13_000);
    assert.match(results[1], /^aaaaMIDDLEb/);
  });

  it('streams output live, and gives the model text without colours or redraws', async () => {
    const rig = await startRig();
    rig.chat.onLive.add(
      ({ tail }) => tail?.includes('\u001b[31mred') && rig.project.write('seen', ''),
    );
    const [result] = await rig.play(
      shell(
        "printf '1%%\\r99%%\\r\\033[31mred\\033[0m\\n'; until [ -e seen ]; do sleep 0.02; done; echo last > /dev/stderr",
      ),
    );
    assert.equal(result, 'red\nlast\nExit code: 0');
  });

  it('runs jobs side by side, which the model can read, wait for and stop', async () => {
    const [rig, seconds] = [await startRig(), uniqueSeconds()];
    const results = await rig.play(
      shell('until [ -e go ]; do sleep 0.02; done; echo finished', { background: true }),
      shell(`echo ready; touch go; sleep ${seconds}`, { background: true }),
      call('job', { id: 1, wait: 20, offset: 0 }),
      call('job', { id: '2', offset: 0 }),
      call('job', { id: 2, stop: true }),
    );
    assert.match(results[0], /Job 1.*still running/);
    assert.match(results[2], /^finished\n.*Exit code: 0/);
    assert.match(results[3], /^ready\n.*still running/);
    assert.match(results[4], /no longer runs/);
    assert.deepEqual(sleepers(seconds), []);
  });

  it('keeps the key out of commands and out of the log, which records every decision', async () => {
    const rig = await startRig({ 'notes.txt': `key: ${KEY}` }, { allow: ['env'] });
    const [environment, notes] = await rig.play(
      shell('env'),
      read('notes.txt'),
      shell('sudo -n true'),
    );
    assert.equal(rig.server.headers.authorization, `Bearer ${KEY}`);
    assert.doesNotMatch(environment, /REDLINE_API_KEY|COPY_OF_KEY/);
    assert.equal(notes, '1\tkey: [redacted]');
    assert.ok(!readFileSync(join(rig.chat.folder, 'log.jsonl'), 'utf8').includes(KEY));
    assert.match(
      auditText(rig.chat.events),
      /^\S+Z ALLOWED call_1 by policy, rule "allow: env"[\s\S]*REFUSED call_3 by policy, rule "privilege"/m,
    );
    assert.match(rig.server.requests[0].messages[0].content, /Shell: bash on/);
  });
});

describe('the Windows paths', () => {
  it('gives PowerShell a command of any length in a file, whatever its execution policy', async () => {
    const [folder, command] = [new Scratch(), `echo "é${'x'.repeat(40_000)}"`];
    const argv = await powerShell('pwsh.exe').argv(command, folder.path("it's"));
    assert.ok(folder.text("it's").startsWith(command));
    assert.match(argv.join(' '), /-ExecutionPolicy Bypass -Command [^"]*it''s[^"]*$/);
  });

  it('names PowerShell 5.1, and explains && there only', () => {
    assert.match(powerShell('powershell.exe').name, /5\.1/);
    assert.match(powerShell('powershell.exe').hint('cd a && dir'), /no &&/);
    assert.equal(powerShell('C:\\bin\\pwsh.exe').hint('cd a && dir'), undefined);
  });

  it('falls back to the console code page', () => {
    const codePage = () => encodingOfCodePage('Текущая кодовая страница: 866\r\n');
    assert.equal(decodeOutput(iconv.encode('Файл не найден', 'cp866'), codePage), 'Файл не найден');
    assert.match(decodeOutput(Buffer.from('я'.repeat(99)).subarray(1, -1), codePage), /я{97}/);
  });

  it('ends a process with its tree', () =>
    assert.deepEqual(taskkillArgs(7), ['/pid', '7', '/T', '/F']));
});

import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { connect } from 'node:net';
import { pathToFileURL } from 'node:url';
import { program } from '../../scripts/lib/programs.mjs';
import { freePort, serve } from '../../scripts/lib/system.mjs';
import { deferred } from '../../src/util/async';
import { startCli } from '../support/cli';
import { useRigs } from '../support/rig';
import { isWindows, Scratch, until } from '../support/scratch';
import { say, write } from '../support/scripted-server';

const taskOf = (body) => body.messages[1].content.split('\n')[0];
const writeTheTask = (body) =>
  body.messages.length === 2 ? write('done.txt', taskOf(body)) : say('Done.');

function remoteRepository() {
  const project = new Scratch({ a: 'first' }).commit();
  const commit = project.git('rev-parse', 'HEAD').trim();
  project.write('done.txt', 'a later commit');
  return { repo: pathToFileURL(project.commit().dir).href, commit };
}

async function startRedis(port) {
  const isReady = () =>
    new Promise((done) =>
      connect(port, '127.0.0.1')
        .on('error', () => done(false))
        .on('connect', function () {
          done(this.destroy());
        }),
    );
  return serve(
    await program('redis-server'),
    ['--port', String(port), '--bind', '127.0.0.1', '--save', ''],
    { isReady },
  );
}

describe('redline batch', () => {
  const startRig = useRigs();
  const cli = (rig, ...args) =>
    startCli([...args, '--base-url', rig.server.url, '--model', 'scripted'], {
      cwd: rig.project.dir,
      env: { REDLINE_HOME: rig.home.dir },
    });
  const reportOf = (rig, name) => JSON.parse(rig.project.text(`redline-out/${name}.json`));

  it('keeps a good result when a later run of the same task fails', async () => {
    const rig = await startRig({ 'local/a': '', 'tasks.json': '[{"repo":"local","task":"one"}]' });
    rig.server.fallback = writeTheTask;
    await cli(rig, 'batch', 'tasks.json').done;
    const good = rig.project.snapshot('redline-out');
    rig.server.fallback = () => write('other.txt', String(rig.server.requests.length));
    const { status, stderr } = await cli(rig, 'batch', 'tasks.json', '--max-steps', '1').done;
    assert.deepEqual([status, rig.project.snapshot('redline-out')], [3, good]);
    assert.match(stderr, /earlier run is kept/);
  });

  it('writes a patch and a report for each repository, and goes on after being killed', async () => {
    const tasks = [
      { repo: 'local', task: 'one' },
      { name: 'remote', ...remoteRepository(), task: 'two' },
      { name: 'lost', repo: 'missing', task: 'three' },
    ];
    const rig = await startRig({
      'local/a': '',
      'tasks.json': `\ufeff// nightly\r\n${JSON.stringify(tasks)}`,
    });
    rig.server.fallback = (body) =>
      taskOf(body) === 'two' && body.messages.length > 2 ? undefined : writeTheTask(body);
    const first = cli(rig, 'batch', 'tasks.json', '--concurrency', '1');
    await until(() => rig.server.requests.filter((body) => taskOf(body) === 'two').length === 2);
    first.child.kill('SIGKILL');
    await first.done;

    rig.server.requests.length = 0;
    rig.server.fallback = writeTheTask;
    const { status, stdout, stderr } = await cli(rig, 'batch', 'tasks.json').done;
    assert.deepEqual(
      [status, stdout.slice(0, 6), [...new Set(rig.server.requests.map(taskOf))]],
      [1, '2 of 3', ['two']],
    );
    assert.match(stderr, /\[3\/3\]/);
    assert.match(reportOf(rig, 'lost').message, /not a folder/);
    assert.deepEqual(
      [reportOf(rig, 'remote').changedFiles, rig.project.has('local/done.txt')],
      [['done.txt'], false],
    );
    assert.match(rig.project.text('redline-out/1-local.patch'), /new file mode[\s\S]*\+one/);
  });

  it('names what is wrong with the tasks file', async () => {
    const rig = await startRig({
      'typo.json': '[{"repo":".","taks":"x"}]',
      'broken.json': '[\n{oops',
    });
    for (const [file, pattern] of [
      ['typo.json', /taks/],
      ['broken.json', /line 2/],
      ['none.json', /does not exist/],
    ]) {
      const { status, stderr } = await cli(rig, 'batch', file).done;
      assert.equal(status, 2);
      assert.match(stderr, pattern);
    }
  });

  it('ends every task with one result when one of two Redis workers is killed in mid-task', async function () {
    // Redis has no Windows build.
    if (isWindows) this.skip();
    this.timeout(180_000);
    const port = await freePort();
    const redis = await startRedis(port);
    const url = `redis://127.0.0.1:${port}`;
    const names = ['a', 'b', 'c', 'd'];
    const repository = remoteRepository();
    const rig = await startRig({
      'tasks.json': JSON.stringify(names.map((name) => ({ name, task: name, ...repository }))),
    });
    rig.server.script(writeTheTask, () => {});
    rig.server.fallback = writeTheTask;

    const startWorker = () => cli(rig, 'worker', '--redis', url, '--lock-seconds', '3');
    const workers = [startWorker()];
    const batch = startCli(['batch', 'tasks.json', '--redis', url], { cwd: rig.project.dir });
    try {
      await until(() => rig.server.requests.length === 2);
      workers.push(startWorker());
      await until(() => workers[1].output.stderr.includes('started'));
      workers[0].child.kill('SIGKILL');
      assert.equal((await batch.done).status, 0);
      assert.deepEqual(
        readdirSync(rig.project.path('redline-out')).sort(),
        names.flatMap((name) => [`${name}.json`, `${name}.patch`]),
      );
      for (const name of names)
        assert.match(
          rig.project.text(`redline-out/${name}.patch`),
          new RegExp(`^\\+${name}$`, 'm'),
        );
      assert.deepEqual(
        workers.flatMap(({ output }) => output.stderr.match(/\w(?=: finished)/g) ?? []).sort(),
        names,
      );
    } finally {
      for (const { child } of [...workers, batch]) child.kill('SIGKILL');
      await redis.stop();
    }
    assert.match(
      (await cli(rig, 'worker', '--redis', url).done).stderr,
      /Cannot use Redis.*ECONNREFUSED/,
    );
  });

  it('lets one of two local runs have the batch, and frees a finished task at once', async () => {
    const tasks = ['one', 'two'].map((name) => ({ name, task: name, ...remoteRepository() }));
    const rig = await startRig({ 'tasks.json': JSON.stringify(tasks) });
    const gate = deferred();
    rig.server.fallback = (body) =>
      taskOf(body) === 'two' ? gate.promise.then(() => writeTheTask) : writeTheTask;
    const first = cli(rig, 'batch', 'tasks.json', '--concurrency', '1');
    await until(() => rig.server.requests.some((body) => taskOf(body) === 'two'));
    assert.match((await cli(rig, 'batch', 'tasks.json').done).stderr, /running in another process/);
    const checkouts = Object.keys(rig.home.snapshot('batches')).filter((path) =>
      path.endsWith('/checkout'),
    );
    gate.resolve();
    assert.deepEqual([checkouts.length, (await first.done).status], [1, 0]);
    assert.match(rig.project.text('redline-out/two.patch'), /\+two/);
  });

  it('gives two submitters one good result, through a Redis that comes back empty and a stopped worker', async function () {
    // Redis has no Windows build.
    if (isWindows) this.skip();
    this.timeout(180_000);
    const port = await freePort();
    let redis = await startRedis(port);
    const url = `redis://127.0.0.1:${port}`;
    const rig = await startRig({
      'tasks.json': JSON.stringify([{ name: 'a', task: 'a', ...remoteRepository() }]),
    });
    rig.server.script(
      () => {},
      () => {},
    );
    rig.server.fallback = writeTheTask;
    const started = [cli(rig, 'worker', '--redis', url)];
    const start = (...args) => started[started.push(cli(rig, ...args, '--redis', url)) - 1];
    try {
      const submitters = [start('batch', 'tasks.json'), start('batch', 'tasks.json')];
      await until(
        () =>
          rig.server.requests.length === 1 &&
          submitters.every(({ output }) => /running/.test(output.stderr)),
      );
      await redis.stop();
      started[0].child.kill('SIGTERM');
      assert.equal((await started[0].done).status, 0);

      redis = await startRedis(port);
      const second = start('worker');
      await until(() => rig.server.requests.length === 2);
      second.child.kill('SIGTERM');
      await second.done;
      start('worker');
      const runs = await Promise.all(submitters.map(({ done }) => done));
      assert.deepEqual(
        runs.map(({ status }) => status),
        [0, 0],
      );
      assert.match(rig.project.text('redline-out/a.patch'), /^\+a$/m);
    } finally {
      for (const { child } of started) child.kill('SIGKILL');
      await redis.stop();
    }
  });
});

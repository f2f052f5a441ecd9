import assert from 'node:assert/strict';
import { TaskQueue } from '../../src/tasks/queue';
import { runTask, taskSession } from '../../src/tasks/run-task';
import { useRigs } from '../support/rig';
import { until } from '../support/scratch';
import { read, refuse, say, write } from '../support/scripted-server';

const requestOf = (body) => body.messages[1].content.split('\n')[0];

describe('the task queue', () => {
  const startRig = useRigs();
  const queues = [];
  const queueOf = (rig, concurrency = 1) => {
    const run = (task, signal, onProgress) =>
      runTask(taskSession(rig.host, rig.store.open(task.id), task), task, signal, onProgress);
    queues.push(
      new TaskQueue({
        folder: rig.home.path('tasks'),
        run,
        concurrency: () => concurrency,
        firstBackoffMs: 20,
      }),
    );
    return queues.at(-1);
  };
  const add = (queue, id, more = {}) =>
    queue.add({ id, request: id, priority: 0, limits: {}, ...more });
  const drain = async (queue) => {
    queue.start();
    await until(() => queue.isIdle);
    return queue.all.map((task) => task.outcome ?? task.state);
  };
  afterEach(() => Promise.all(queues.splice(0).map((queue) => queue.close())));

  it('gives each task a draft of its own, and leaves the files alone', async () => {
    const rig = await startRig();
    rig.server.fallback = (body) =>
      body.messages.length === 2 ? write('same.txt', requestOf(body)) : say('Done.');
    const queue = queueOf(rig, 2);
    for (const id of ['one', 'two']) await add(queue, id);
    assert.deepEqual(await drain(queue), ['finished', 'finished']);
    for (const task of queue.all) {
      const { draft } = taskSession(rig.host, rig.store.open(task.id), task);
      await draft.refresh();
      assert.equal(String(draft.review.selection()[0].next.bytes), task.id);
    }
    assert.deepEqual(rig.project.snapshot(), {});
  });

  it('keeps to its concurrency and priorities, and cancels', async () => {
    const rig = await startRig();
    rig.server.script(
      () => {},
      () => {},
    );
    const queue = queueOf(rig, 2);
    for (const [id, priority] of Object.entries({ low: 0, high: 9, middle: 5, dropped: 1 }))
      await add(queue, id, { priority });
    queue.start();
    await until(() => rig.server.requests.length === 2);
    assert.deepEqual(
      queue.all.map(({ state }) => state),
      ['queued', 'running', 'running', 'queued'],
    );
    for (const id of ['dropped', 'high', 'middle']) await queue.cancel(id);
    assert.deepEqual(await drain(queue), ['finished', 'cancelled', 'cancelled', 'cancelled']);
  });

  it('retries passing faults only, and a failed task on request', async () => {
    const rig = await startRig();
    const busy = refuse(429, 'slow down', { 'retry-after': '999' });
    const queue = queueOf(rig);
    rig.server.script(refuse(401, 'bad key'), busy, busy, busy);
    for (const id of ['key', 'busy']) await add(queue, id);
    assert.deepEqual(await drain(queue), ['failed', 'failed']);
    assert.deepEqual(
      queue.all.map(({ attempts }) => attempts),
      [1, 3],
    );
    await queue.retry('key');
    assert.deepEqual(await drain(queue), ['finished', 'failed']);
  });

  for (const [limits, pattern] of [
    [{ maxSteps: 2 }, /2 steps/],
    [{ maxTokens: 10 }, /10 tokens/],
    [{ maxMinutes: 0.005 }, /minutes/],
  ]) {
    it(`ends a task at ${JSON.stringify(limits)}`, async () => {
      const rig = await startRig({ a: '', b: '' });
      rig.server.script(read('a'), read('b'), () => {});
      const queue = queueOf(rig);
      await add(queue, 'task', { limits });
      assert.deepEqual(await drain(queue), ['limit']);
      assert.match(queue.all[0].message, pattern);
    });
  }

  it('goes on after a restart, and two processes run a task only once', async () => {
    const rig = await startRig();
    rig.server.script(write('a', 'x'), () => {});
    const first = queueOf(rig);
    await add(first, 'task');
    first.start();
    await until(() => rig.server.requests.length === 2);
    await first.close();

    const [second, third] = [queueOf(rig), queueOf(rig)];
    await Promise.all([second.load(), third.load()]);
    const [outcomes] = await Promise.all([drain(second), drain(third)]);
    assert.deepEqual([outcomes, second.all[0].spent.steps > 1], [['finished'], true]);
    const { events } = rig.store.open('task');
    assert.deepEqual(
      events.flatMap((event) => (event.type === 'end' ? event.outcome : [])),
      ['stopped', 'finished'],
    );
  });
});

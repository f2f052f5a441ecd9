import assert from 'node:assert/strict';
import * as z from 'zod';
import { deferred } from '../../src/util/async';
import { useRigs } from '../support/rig';
import { until } from '../support/scratch';
import {
  call,
  chunk,
  edit,
  raw,
  read,
  say,
  shell,
  together,
  write,
} from '../support/scripted-server';

describe('the loop', () => {
  const startRig = useRigs();

  it('writes nothing while an edit is pending or after it is rejected', async () => {
    const rig = await startRig({ 'a.txt': 'one\n' });
    const before = rig.project.snapshot();
    let whilePending;
    rig.onReview = () => {
      whilePending = rig.project.snapshot();
      return 'wrong word';
    };
    const [, result] = await rig.play(read('a.txt'), edit('a.txt', 'one', 'two'));
    assert.deepEqual([whilePending, rig.project.snapshot()], [before, before]);
    assert.match(result, /rejected.*Nothing was written.\nTheir reason: wrong word/);
    assert.deepEqual(await rig.play(read('a.txt')), ['1\tone']);
  });

  it('runs two edits of one file in order, each on the current content', async () => {
    const rig = await startRig({ 'a.txt': 'a\nb\n' });
    const results = await rig.play(
      together(read('a.txt'), edit('a.txt', 'a', 'A'), edit('a.txt', 'b', 'B'), read('a.txt')),
    );
    assert.equal(results[3], '1\tA\n2\tB');
  });

  it('runs reads side by side, and returns their results in order', async () => {
    const second = deferred();
    const meet = {
      name: 'meet',
      description: 'Waits for the other call.',
      schema: z.object({ first: z.boolean() }),
      affects: 'read',
      icon: 'eye',
      title: () => 'Meet',
      async run({ first }) {
        await (first ? second.promise : second.resolve());
        return { text: first ? 'first' : 'second' };
      },
    };
    const rig = await startRig({}, { tools: [meet] });
    assert.deepEqual(
      await rig.play(together(call('meet', { first: true }), call('meet', { first: false }))),
      ['first', 'second'],
    );
  });

  it('returns an unknown tool or bad arguments as an error to act on', async () => {
    const rig = await startRig({ 'a.txt': 'x\ny\n' });
    const results = await rig.play(
      call('open sesame!'),
      call('read_file', { file: 'a.txt' }),
      call('read_file', '[1]'),
      call('read_file', { path: 'a.txt', offset: null, limit: '1' }),
    );
    assert.match(results[0], /no tool named "open sesame!".*read_file/);
    assert.match(results[1], /path is missing.*read_file\(\{path: string, offset\?: integer/);
    assert.match(results[2], /not valid JSON/);
    assert.match(results[3], /^1\tx\n\[Lines 1-1 of 2/);
  });

  for (const [finish, args] of [
    ['length', '{"path":"a.txt","content":"hal'],
    ['stop', '{"path":"a.txt","content":"hal'],
    ['length', '{"path":"a.txt","content":"hal"}'],
  ]) {
    it(`never runs cut-off arguments: ${args} with ${finish}`, async () => {
      const rig = await startRig();
      const [result] = await rig.play({ ...call('write_file', args), finish });
      assert.match(result, /cut off.*smaller edits/);
      assert.deepEqual(rig.project.snapshot(), {});
    });
  }

  it('pauses at the step limit, and continues', async () => {
    const rig = await startRig({ a: '1', b: '2' }, { maxSteps: 2 });
    rig.server.script(read('a'), read('b'), say('Both read.'));
    assert.equal((await rig.send('Read')).outcome, 'limit');
    assert.equal(rig.server.requests.length, 2);
    assert.equal((await rig.session.resume()).outcome, 'finished');
  });

  it('gives repeated call ids new ones', async () => {
    const rig = await startRig({ a: '1', b: '2' });
    const sameId = (path) => ({ calls: [{ id: 'call_0', name: 'read_file', args: { path } }] });
    await rig.play(together(sameId('a'), sameId('b')), sameId('a'));
    assert.deepEqual(rig.server.results, ['1\t1', '1\t2', '1\t1']);
  });

  describe('Stop leaves a history that a strict server accepts', () => {
    const halfACall = chunk({
      content: 'Writing',
      tool_calls: [
        { index: 0, id: 'x', function: { name: 'write_file', arguments: '{"path":"a' } },
      ],
    });
    const moments = {
      'before the first byte': [() => {}, (rig) => rig.server.requests.length > 0],
      'while arguments stream': [raw(halfACall, 'hang'), (_, live) => live.length > 0],
      'during the first of two calls': [
        together(shell('node -e "console.log(1); setInterval(() => {}, 1000)"'), write('a', 'x')),
        (_, live) => live.some(({ type }) => type === 'output'),
      ],
    };
    for (const [moment, [step, hasCome]] of Object.entries(moments)) {
      it(moment, async () => {
        const rig = await startRig();
        const live = [];
        rig.chat.onLive.add((event) => live.push(event));
        rig.server.script(step);
        const ending = rig.send('Go');
        await until(() => hasCome(rig, live));
        await rig.session.stop();
        assert.equal((await ending).outcome, 'stopped');
        await rig.play(say('Hello'));
        assert.deepEqual(rig.project.snapshot(), {});
      });
    }
  });
});

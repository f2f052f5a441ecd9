import assert from 'node:assert/strict';
import { CodingAgent } from '../../src/index';
import { jsonLines, startRun } from '../support/cli';
import { useRigs } from '../support/rig';
import { useEnvironment } from '../support/sandbox';
import { Scratch } from '../support/scratch';
import { edit, read, shell, together, write } from '../support/scripted-server';

const FIVE = '1\n2\n3\n4\n5\n';

describe('the edits of one reply, in step review', () => {
  const startRig = useRigs();
  useEnvironment(() => ({ REDLINE_HOME: new Scratch().dir }));
  const shown = (rig) => rig.reviews.map(({ files }) => files.map(({ path }) => path));
  const statuses = (rig) => rig.events('result').map(({ status }) => status);

  it('are one review, before which nothing is written', async () => {
    const rig = await startRig({ a: FIVE });
    let before = {};
    rig.onReview = (review) => {
      before = [rig.project.text('a'), rig.project.has('b')];
      review.decideRest('accepted');
    };
    await rig.play(
      read('a'),
      together(edit('a', '1', 'one'), write('b', 'B\n'), edit('b', 'B', 'BB'), edit('a', '5', 'v')),
    );
    assert.deepEqual([shown(rig), before], [[['a', 'b']], [FIVE, false]]);
    assert.deepEqual([rig.project.text('a'), rig.project.text('b')], ['one\n2\n3\n4\nv\n', 'BB\n']);
    assert.equal(rig.events('checkpoint').length, 1);
  });

  it('each tell the model their own fate, in one file too', async () => {
    const rig = await startRig({ a: FIVE });
    rig.onReview = (review) => {
      review.decide('rejected', { path: 'a', hunk: 1 });
      review.decide('rejected', { path: 'c' });
      review.conclude(true);
    };
    await rig.play(
      read('a'),
      together(edit('a', '1', 'one'), edit('a', '5', 'v'), write('b', 'B'), write('c', 'C')),
    );
    assert.deepEqual(statuses(rig).slice(1), ['ok', 'refused', 'ok', 'refused']);
    assert.deepEqual([rig.project.text('a'), rig.project.has('c')], ['one\n2\n3\n4\n5\n', false]);
  });

  it('are decided before a command, which then sees them', async () => {
    const rig = await startRig();
    const results = await rig.play(
      together(
        write('a', 'first'),
        write('b', 'B'),
        shell(`node -p "fs.readFileSync('a', 'utf8')"`),
        write('c', 'C'),
      ),
    );
    assert.deepEqual(shown(rig), [['a', 'b'], ['c']]);
    assert.match(results[2], /^first/);
  });

  it('go on without one that fails', async () => {
    const rig = await startRig({ a: FIVE });
    await rig.play(read('a'), together(write('b', 'B'), edit('a', 'absent', 'x'), write('c', 'C')));
    assert.deepEqual([shown(rig), statuses(rig)], [[['b', 'c']], ['ok', 'ok', 'failed', 'ok']]);
  });

  it('are not written after Stop, which is no answer', async () => {
    const rig = await startRig();
    rig.onReview = () => void rig.session.stop();
    rig.server.script(together(write('a', 'A'), write('b', 'B')));
    assert.equal((await rig.send('Go')).outcome, 'stopped');
    assert.deepEqual([rig.project.snapshot(), statuses(rig)], [{}, ['stopped', 'stopped']]);
    assert.ok(!rig.events('decision').some(({ by }) => by === 'user'));
  });

  it('wait as one through a restart', async () => {
    const rig = await startRig();
    const { onReview } = rig;
    rig.onReview = ({ id }) => {
      rig.chat.emit({ type: 'waiting', id });
      rig.session.keepWaiting();
      void rig.session.stop();
    };
    rig.server.script(together(write('a', 'A'), write('b', 'B')));
    await rig.send('Go');
    rig.reopen();
    rig.onReview = onReview;
    await rig.session.resume();
    assert.deepEqual(shown(rig).at(-1), ['a', 'b']);
    assert.deepEqual([rig.project.text('a'), rig.project.text('b')], ['A', 'B']);
  });

  it("stay one for each call in the library's callback", async () => {
    const rig = await startRig();
    rig.server.script(together(write('a', 'A'), write('b', 'B'), write('c', 'C')));
    const asked = [];
    const { changedFiles } = await new CodingAgent({
      model: 'scripted',
      baseUrl: rig.server.url,
      root: rig.project.dir,
      approve: ({ files }) => asked.push(files) !== 2,
    }).run('Go');
    assert.deepEqual(
      [asked, changedFiles],
      [
        [['a'], ['b'], ['c']],
        ['a', 'c'],
      ],
    );
  });

  it('stay one for each call in the JSON events', async () => {
    const rig = await startRig();
    rig.server.script(together(write('a', 'A'), write('b', 'B')));
    const events = jsonLines((await startRun(rig, ['Go', '--yolo', '--json']).done).stdout);
    for (const [id, path] of [
      ['call_1', 'a'],
      ['call_2', 'b'],
    ]) {
      const own = events.filter((event) => event.id === id);
      assert.deepEqual(
        own.map(({ type }) => type),
        ['tool_call', 'decision', 'diff', 'decision', 'applied', 'tool_result'],
      );
      assert.deepEqual(own[4].files, [path]);
    }
  });
});

import assert from 'node:assert/strict';
import { takenBackIn } from '../../src/chat/taken-back';
import { Transcript } from '../../src/chat/transcript';
import { outcomeOfWork } from '../../src/chat/work-outcome';

import { startRun } from '../support/cli';
import { useRigs } from '../support/rig';
import { call, edit, read, say, together, write } from '../support/scripted-server';

const TEN = Array.from({ length: 10 }, (_, n) => `line ${n}\n`).join('');

describe('what a review shows, from round to round', () => {
  const rigs = useRigs();
  const startRig = (files, options) => rigs(files, { reviewMode: 'draft', ...options });
  const finish = ({ session }, accept) => {
    session.draft.review.conclude(accept);
    return session.draftWork.settle();
  };
  const twoHunks = [read('a'), edit('a', 'line 2', 'two'), edit('a', 'line 8', 'eight')];
  const fates = ({ chat }) =>
    new Transcript(chat.events, takenBackIn(chat.events)).items.flatMap(({ fates: own }) =>
      own ? own.join() : [],
    );

  it("has a conflict in one hunk, and writes the other beside the user's line", async () => {
    const rig = await startRig({ a: TEN });
    await rig.play(...twoHunks);
    const mine = TEN.replace('line 8', 'mine');
    rig.project.write('a', mine);
    await rig.session.refresh();
    assert.deepEqual(rig.session.draft.review.decisions, [['pending', 'rejected']]);
    await finish(rig, true);
    assert.equal(rig.project.text('a'), mine.replace('line 2', 'two'));
  });

  it('leaves all of a file in conflict out where nobody judges the rest', async () => {
    const rig = await startRig({ a: TEN });
    const mine = TEN.replace('line 8', 'mine');
    rig.server.script(...twoHunks, write('b', 'B'), () => {
      rig.project.write('a', mine);
      return say('Done.');
    });
    const { stderr } = await startRun(rig, ['Go', '--draft', '--yolo']).done;
    assert.deepEqual([rig.project.text('a'), rig.project.text('b')], [mine, 'B']);
    assert.match(stderr, /Conflict: a changed meanwhile, and is left out/);
  });

  it('compares a moved file with what it was', async () => {
    const rig = await startRig({ a: TEN });
    await rig.play(
      read('a'),
      call('move_file', { from: 'a', to: 'b' }),
      edit('b', 'line 2', 'two'),
    );
    const { twin, added, removed, hunks } = rig.session.draft.review.file('b').view();
    assert.deepEqual([twin, added, removed, hunks[0].added], ['a', 1, 1, ['two']]);
    await finish(rig, true);
    assert.deepEqual(
      [rig.project.has('a'), rig.project.text('b')],
      [false, TEN.replace('line 2', 'two')],
    );
  });

  it('names what is new since the last message, and not what the user changed', async () => {
    const rig = await startRig({ a: TEN, same: TEN, undone: 'old\n' });
    await rig.play(
      together(read('a'), read('same'), read('undone')),
      together(edit('a', 'line 2', 'two'), edit('same', 'line 2', 'two'), write('undone', 'new\n')),
    );
    assert.equal(rig.session.draft.sinceLastLook, undefined);
    await rig.play(edit('a', 'line 8', 'eight'), write('undone', 'old\n'), write('fresh', 'F\n'));
    rig.project.write('same', `${TEN}mine\n`);
    rig.reopen();
    await rig.session.refresh();
    const { review, sinceLastLook } = rig.session.draft;
    const { changed, dropped } = sinceLastLook;
    assert.deepEqual([[...changed.keys()], dropped], [['a', 'fresh'], ['undone']]);
    assert.deepEqual(
      [0, 1].map((hunk) => changed.get('a').hunks.has(review.file('a').hashOf(hunk))),
      [true, false],
    );
  });

  it('tells the true state of an edit through a revert and its undoing', async () => {
    const rig = await rigs({ a: TEN });
    rig.onReview = (review) => {
      review.decide('rejected', { path: 'c' });
      review.conclude(true);
    };
    await rig.play(together(write('b', 'B'), write('c', 'C')));
    assert.deepEqual(fates(rig), ['accepted,rejected']);
    await rig.session.rewinds.revert(rig.events('checkpoint')[0].seq);
    assert.deepEqual(fates(rig), ['reverted,rejected']);
    await rig.session.rewinds.undo(rig.events('rewind')[0].seq);
    assert.deepEqual(fates(rig), ['accepted,rejected']);
  });

  it("tells what has become of a task's work", async () => {
    const rig = await startRig({}, { checks: ['node -e "process.exit(+fs.existsSync(\'bad\'))"'] });
    const seen = [];
    const note = () => seen.push(outcomeOfWork(rig.chat));
    for (const step of [
      () => rig.play(say('Nothing to do.')),
      () => rig.play(write('bad', '')),
      () => finish(rig, false),
      () => rig.session.rewinds.undo(rig.events('rewind')[0].seq),
      () => rig.play(call('delete_file', { path: 'bad' }), write('a', 'A'), write('b', 'B')),
      () => rig.session.draft.review.decide('rejected', { path: 'b' }) ?? finish(rig, true),
      () => rig.session.rewinds.revert(rig.events('checkpoint').at(-1).seq),
    ])
      await step().then(note);
    assert.deepEqual(seen, [
      'unchanged',
      'failing',
      'rejected',
      'failing',
      'ready',
      'partial',
      'reverted',
    ]);
  });
});

import assert from 'node:assert/strict';
import { appendFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { Review } from '../../src/changes/review';

import { Session } from '../../src/session/session';

import { SEEDED } from '../support/generators';
import { useRigs } from '../support/rig';
import { call, edit, read, write } from '../support/scripted-server';

const TEN = Array.from({ length: 10 }, (_, n) => `l${n}\n`).join('');

describe('decisions on a draft', () => {
  const rigs = useRigs();
  const startRig = (files) => rigs(files, { reviewMode: 'draft' });
  const untick = ({ session }, scope) => session.draft.review.decide('rejected', scope);
  const finish = (session, accept) => {
    session.draft.review.conclude(accept);
    return session.draftWork.settle();
  };
  const restart = (rig) => rig.reopen() ?? rig.session.refresh();
  const twoHunks = async () => {
    const rig = await startRig({ a: TEN });
    await rig.play(read('a'), edit('a', 'l2', 'two'), edit('a', 'l8', 'eight'));
    return rig;
  };

  it('are as they were once a file has been through a save that emptied it, or another branch', async () => {
    const rig = await twoHunks();
    untick(rig, { path: 'a', hunk: 0 });
    for (const passing of ['', 'another branch\n']) {
      rig.project.write('a', passing);
      await rig.session.refresh();
      assert.deepEqual(rig.session.draft.review.contested, ['a']);
      await rig.play(write('b', passing));
    }
    rig.project.write('a', TEN);
    await restart(rig);
    await finish(rig.session, true);
    assert.equal(rig.project.text('a'), TEN.replace('l8', 'eight'));
  });

  it("outlast a restart, a rewind of the chat, and the user's changes above them", async () => {
    const rig = await twoHunks();
    untick(rig, { path: 'a', hunk: 0 });
    await rig.session.rewinds.to(rig.events('user')[0].seq, 'chat', []);
    const above = 'mine\n'.repeat(6);
    rig.project.write('a', above + TEN);
    await restart(rig);
    assert.deepEqual(rig.session.draft.review.decisions, [['rejected', 'pending']]);
    await finish(rig.session, true);
    assert.equal(rig.project.text('a'), above + TEN.replace('l8', 'eight'));
  });

  it('stay with their place when the agent adds the same hunk above, or extends this one', async () => {
    const rig = await startRig({ a: TEN });
    await rig.play(read('a'), edit('a', 'l7\n', 'l7\nlog\n'));
    untick(rig, { path: 'a', hunk: 0 });
    await rig.play(edit('a', 'l1\n', 'l1\nlog\n'), edit('a', 'l8', 'eight'));
    await finish(rig.session, true);
    assert.equal(rig.project.text('a'), TEN.replace('l1\n', 'l1\nlog\n'));
  });

  it('never let a rejected line through, however the draft grows', async () => {
    const base = TEN.split(/(?<=\n)/);
    const state = (lines) => ({ kind: 'file', bytes: Buffer.from(lines.join('')) });
    await fc.assert(
      fc.asyncProperty(
        fc.array(fc.tuple(fc.nat(9), fc.boolean(), fc.option(fc.nat(3))), { maxLength: 8 }),
        async (steps) => {
          const [next, ticks, refused] = [[...base], [], []];
          for (const [n, [line, inserts, pick]] of steps.entries()) {
            next[line] = inserts ? `${next[line]}<${n}>\n` : `<${n}>\n`;
            const review = await Review.open(
              'r',
              [{ path: 'a', base: state(base), next: state(next) }],
              { encoding() {} },
            );
            review.recall([...ticks]);
            review.store = (made) => ticks.push(...made);
            const [file] = review.files;
            if (pick !== null && file.hunks[pick]) {
              review.decide('rejected', { path: 'a', hunk: pick });
              refused.push(...file.hunkView(file.hunks[pick]).added);
            }
            assert.deepEqual(
              refused.filter((text) => String(file.selected().bytes).includes(text)),
              [],
            );
          }
        },
      ),
      SEEDED,
    );
  });

  it('take what the user types into an unticked hunk', async () => {
    const rig = await twoHunks();
    untick(rig, { path: 'a' });
    rig.session.draft.review.rewrite('a', TEN.replace('l2', 'typed').replace('l8', 'eight'));
    await finish(rig.session, true);
    assert.equal(rig.project.text('a'), TEN.replace('l2', 'typed'));
  });

  it('come back to a hunk when typing in it is undone', async () => {
    const rig = await twoHunks();
    untick(rig, { path: 'a', hunk: 1 });
    const proposed = TEN.replace('l2', 'two').replace('l8', 'eight');
    rig.session.draft.review.rewrite('a', proposed.replace('eight', 'eight '));
    rig.session.draft.review.rewrite('a', proposed);
    await finish(rig.session, true);
    assert.equal(rig.project.text('a'), TEN.replace('l2', 'two'));
  });

  it('are one for a file that was moved and edited', async () => {
    const rig = await startRig({ old: TEN });
    await rig.play(
      read('old'),
      call('move_file', { from: 'old', to: 'new' }),
      edit('new', 'l2', 'two'),
      write('c', 'c'),
    );
    untick(rig, { path: 'new' });
    await restart(rig);
    await finish(rig.session, true);
    assert.deepEqual(Object.keys(rig.project.snapshot()), ['c', 'old']);
  });

  it('come back, with the rewrites, when rejecting the draft is undone', async () => {
    const rig = await twoHunks();
    untick(rig, { path: 'a', hunk: 0 });
    rig.session.draft.review.rewrite('a', TEN.replace('l2', 'two').replace('l8', 'typed'));
    await finish(rig.session, false);
    await restart(rig);
    assert.equal(rig.session.draft.review, undefined);
    await rig.session.rewinds.undo(rig.events('rewind')[0].seq);
    await finish(rig.session, true);
    assert.equal(rig.project.text('a'), TEN.replace('l8', 'typed'));
  });

  for (const [what, act, result] of [
    ['added to the draft', (rig) => rig.play(edit('a', 'l5', 'five')), ['two', 'five', 'eight']],
    ['unticked a hunk', (rig) => untick(rig, { path: 'a', hunk: 0 }), ['eight']],
  ]) {
    it(`are asked for again when another window has ${what}`, async () => {
      const rig = await twoHunks();
      const window = new Session(rig.host, rig.store.open(rig.chat.id));
      await window.refresh();
      await act(rig);
      await assert.rejects(finish(window, true), /changed in another window/);
      assert.equal(rig.project.text('a'), TEN);
      await finish(window, true);
      assert.deepEqual(rig.project.text('a').match(/^[a-z]{2,}/gm), result);
    });
  }

  it('stores as much for its fortieth write as for its second, and survives a torn one', async () => {
    const rig = await rigs({}, { reviewMode: 'draft', maxSteps: 50 });
    const file = join(rig.session.draft.folder, 'draft.jsonl');
    const sizes = [];
    const writing = (n) => () =>
      sizes.push(statSync(file, { throwIfNoEntry: false })?.size) && write(`f${n + 10}`, 'x');
    await rig.play(...Array.from({ length: 41 }, (_, n) => writing(n)));
    assert.equal(sizes[40] - sizes[39], sizes[2] - sizes[1]);
    appendFileSync(file, '\n{"put":[{"pa');
    await restart(rig);
    await rig.play(write('last', 'x'));
    await restart(rig);
    assert.equal(rig.session.draft.paths.length, 42);
  });
});

import assert from 'node:assert/strict';
import { chmodSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { Transcript } from '../../src/chat/transcript';

import { SEEDED, savedFile } from '../support/generators';
import { useRigs } from '../support/rig';
import { call, edit, read, say, write } from '../support/scripted-server';

async function rewindTo(rig, message, scope) {
  const { seq } = rig.events('user').at(message);
  await rig.session.rewinds.to(seq, scope, await rig.session.rewinds.preview(seq));
}

describe('checkpoints', () => {
  const startRig = useRigs();

  it('apply, then rewind, restores the bytes', async () => {
    const rig = await startRig();
    await fc.assert(
      fc.asyncProperty(savedFile, async ({ lines, toBytes }) => {
        rig.project.write('f', toBytes(lines));
        await rig.play(read('f'), edit('f', '<0>', 'new\n<0>'), edit('f', '<1>', ''));
        assert.notDeepEqual(rig.project.bytes('f'), toBytes(lines));
        await rewindTo(rig, -1, 'both');
        assert.deepEqual(rig.project.bytes('f'), toBytes(lines));
      }),
      { ...SEEDED, numRuns: 30 },
    );
  });

  it("restores only the agent's changes, leaves git alone, and can be undone", async () => {
    const rig = await startRig({ a: '1\n2\n3\n', 'run.sh': 'x' });
    chmodSync(rig.project.path('run.sh'), 0o755);
    const original = rig.project.snapshot();
    await rig.play(
      read('a'),
      edit('a', '1', 'one'),
      write('deep/new', 'n'),
      call('delete_file', { path: 'run.sh' }),
    );
    rig.project.write('a', 'one\n2\nmine\n');
    rig.project.write('notes.txt', 'by hand');
    const before = rig.project.commit().snapshot();

    await rewindTo(rig, 0, 'files');
    const { 'deep/new': _file, deep: _folder, ...others } = before;
    assert.deepEqual(rig.project.snapshot(), {
      ...others,
      a: original.a.replace('3\n', 'mine\n'),
      'run.sh': original['run.sh'],
    });
    await rig.session.rewinds.undo(rig.events('rewind')[0].seq);
    assert.deepEqual(rig.project.snapshot(), before);
  });

  it('rewinds the chat alone, lastingly, and brings it back', async () => {
    const rig = await startRig();
    await rig.play(say('First answer'));
    await rig.play(write('a', 'x'), say('Second answer'));
    await rewindTo(rig, 1, 'chat');
    rig.reopen();
    const remembered = async () => {
      await rig.play();
      return JSON.stringify(rig.server.requests.at(-1)).match(/\w+ answer/g);
    };
    assert.deepEqual([await remembered(), rig.project.text('a')], [['First answer'], 'x']);
    await rig.session.rewinds.undo(rig.events('rewind')[0].seq);
    assert.deepEqual(await remembered(), ['First answer', 'Second answer']);
  });

  it('reverts one edit and keeps later work, unless that is on the same lines', async () => {
    const rig = await startRig({ a: '1\n2\n3\n' });
    await rig.play(
      read('a'),
      edit('a', '1', 'one'),
      edit('a', '3', 'three'),
      edit('a', 'three', 'THREE'),
    );
    const [first, second] = rig.events('checkpoint');
    await rig.session.rewinds.revert(first.seq);
    await assert.rejects(
      rig.session.rewinds.revert(second.seq),
      /later work touched the same lines/,
    );
    assert.equal(rig.project.text('a'), '1\n2\nTHREE\n');
  });

  it('restores a file that a crash left half written', async () => {
    const rig = await startRig({ a: 'old line\n' });
    await rig.play(read('a'), edit('a', 'old', 'new'));
    const log = join(rig.chat.folder, 'log.jsonl');
    const [checkpoint] = rig.events('checkpoint');
    writeFileSync(
      log,
      readFileSync(log, 'utf8')
        .split('\n')
        .slice(0, checkpoint.seq + 1)
        .join('\n'),
    );
    rig.project.write('a', 'ne');
    rig.reopen();
    assert.equal(new Transcript(rig.chat.events).items.at(-1).settled.outcome, 'torn');
    await rig.session.rewinds.revert(checkpoint.seq);
    assert.equal(rig.project.text('a'), 'old line\n');
  });

  it('stores only touched files, within the quota, and says when one is gone', async () => {
    const rig = await startRig(
      { a: `x${'.'.repeat(2000)}`, untouched: 'u' },
      { checkpointQuotaMb: 3000 / 2 ** 20 },
    );
    await rig.play(read('a'), edit('a', 'x', 'y'));
    assert.equal(readdirSync(rig.home.path('checkpoints')).length, 1);
    rig.settings.checkpointQuotaMb = 1;
    await rig.play(write('b', 'new'));
    assert.match((await rig.session.rewinds.warnings(0)).join(), /checkpoint of a was removed/);
    await rewindTo(rig, 0, 'files');
    assert.deepEqual([rig.project.text('a')[0], rig.project.has('b')], ['y', false]);
  });
});

import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { chatMarkdown } from '../../src/chat/markdown';
import { Session } from '../../src/session/session';
import { deferred } from '../../src/util/async';
import { startRun } from '../support/cli';
import { SEEDED } from '../support/generators';
import { useRigs } from '../support/rig';
import { until } from '../support/scratch';
import { edit, read, say, shell, together, write } from '../support/scripted-server';

const logOf = (rig) => join(rig.chat.folder, 'log.jsonl');

describe('chats last', () => {
  const startRig = useRigs();

  it('a log cut at any byte loses only its last line, and the chat goes on', async () => {
    const rig = await startRig({ a: 'é\n', b: '' });
    await rig.play(
      together(read('a'), read('b'), edit('a', 'é', '中'), shell('node -v')),
      say('Done 😀'),
    );
    const log = readFileSync(logOf(rig));
    await fc.assert(
      fc.asyncProperty(fc.nat(log.length), async (length) => {
        const kept = log.subarray(0, length);
        writeFileSync(logOf(rig), kept);
        rig.reopen();
        const whole = String(kept).split('\n').length - 1 + (log[length] === 0x0a ? 1 : 0);
        assert.equal(rig.chat.events.length, whole);
        await rig.play(say('Back'));
        assert.deepEqual(
          rig.store.open(rig.chat.id).events,
          JSON.parse(JSON.stringify(rig.chat.events)),
        );
      }),
      { ...SEEDED, numRuns: 60 },
    );
  });

  for (const lines of fc.sample(fc.integer({ min: 2, max: 40 }), { ...SEEDED, numRuns: 6 })) {
    it(`resumes after kill -9 at event ${lines}, with all that had completed`, async () => {
      const rig = await startRig();
      let files = 0;
      rig.server.fallback = () => together(write(`f${++files}`, 'whole\n'), read(`f${files}`));
      const { child, output, done } = startRun(rig, [
        'Go',
        '--yolo',
        '--json',
        '--max-steps',
        '9999',
      ]);
      await until(() => output.stdout.split('\n').length > lines);
      child.kill('SIGKILL');
      await done;

      const printed = output.stdout
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line));
      rig.session = new Session(rig.host, rig.store.open(printed[0].chat));
      const stored = rig.events('result').map(({ id }) => id);
      for (const { type, id, files: written = [] } of printed) {
        if (type === 'tool_result') assert.ok(stored.includes(id));
        for (const path of written) assert.equal(rig.project.text(path), 'whole\n');
      }
      rig.server.fallback = say('Resumed');
      assert.equal((await rig.session.resume()).outcome, 'finished');
    });
  }

  it('two windows take turns, and never corrupt one chat', async () => {
    const rig = await startRig();
    await rig.play();
    const other = new Session(rig.host, rig.store.open(rig.chat.id));
    const release = deferred();
    rig.server.script(() => release.promise.then(() => say('From the first')));
    const first = rig.send('First');
    await assert.rejects(other.send({ text: 'Second', attachments: [] }), /another window/);
    release.resolve();
    await first;
    await other.send({ text: 'Second', attachments: [] });
    assert.match(JSON.stringify(rig.server.requests.at(-1)), /From the first/);
    const { events } = rig.store.open(rig.chat.id);
    assert.deepEqual(
      events.map(({ seq }) => seq),
      [...events.keys()],
    );
  });

  it('lists, renames, exports and deletes', async () => {
    const rig = await startRig();
    await rig.play(write('a', 'x\n'), shell('node -v'), say('A heron'));
    assert.deepEqual(
      (await rig.store.list()).map(({ title, text }) => [title, text.includes('heron')]),
      [['Do the task', true]],
    );
    rig.chat.emit({ type: 'title', title: 'Birds' });
    assert.equal((await rig.store.list())[0].title, 'Birds');
    assert.match(
      chatMarkdown(rig.chat.events),
      /^# Birds\n\n## You\n\nDo the task[\s\S]*```diff[\s\S]*\+x[\s\S]*A heron/,
    );
    await rig.store.remove(rig.chat.id);
    assert.deepEqual(await rig.store.list(), []);
  });

  it('refuses a log from a newer version, and leaves it alone', async () => {
    const rig = await startRig();
    await rig.play();
    appendFileSync(logOf(rig), '{"seq":99,"at":0,"type":"chat","version":5}\n');
    assert.throws(() => rig.reopen(), /newer Redline/);
  });
});

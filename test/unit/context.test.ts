import assert from 'node:assert/strict';
import { verificationOf } from '../../src/chat/turn-summary';
import { deferred } from '../../src/util/async';
import { startRun } from '../support/cli';
import { useRigs } from '../support/rig';
import { call, edit, read, refuse, say, shell, together, write } from '../support/scripted-server';

const REQUEST = 'Read every note, and remember the word PELICAN.';
const notes = (count, lines) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, n) => [`n${n}.txt`, `a line of note ${n}\n`.repeat(lines)]),
  );
const toolNames = (body) => body.tools.map((tool) => tool.function.name);

/** Reads the notes one by one, on a server that refuses requests over `maxChars`. */
function readAll(rig, count, maxChars, overflow = refuse(413, 'Too large')) {
  let next = 0;
  rig.server.fallback = (body) => {
    if (body.size > maxChars) return overflow;
    if (!body.tools) return say('SUMMARY of the reading.');
    return next < count ? read(`n${next++}.txt`) : say('Done.');
  };
}

describe('context', () => {
  const startRig = useRigs();

  it('takes 500 steps in a 16k window, with the request intact and the history append-only', async () => {
    const rig = await startRig(notes(500, 40), { contextWindow: 16_000, maxSteps: 600 });
    readAll(rig, 500, 16_000 * 4, () => assert.fail('overflow'));
    rig.server.script(write('made.txt', 'x'));
    assert.equal((await rig.send(REQUEST)).outcome, 'finished');

    const main = rig.server.requests.filter(({ tools }) => tools);
    assert.ok(
      main.length > 500 && main.every(({ messages }) => messages[1].content.includes(REQUEST)),
    );
    assert.match(main.at(-1).messages[1].content, /Files changed: made.txt[\s\S]*SUMMARY/);
    assert.deepEqual(toolNames(main[0]), [
      'read_file',
      'list_files',
      'search_files',
      'edit_file',
      'write_file',
      'execute_command',
    ]);
    const rewrites = main
      .slice(1)
      .filter(
        (body, n) =>
          !JSON.stringify(body.messages).startsWith(JSON.stringify(main[n].messages).slice(0, -1)),
      );
    assert.equal(rewrites.length, rig.events('compaction').length);
    assert.ok(rewrites.length < 40, `${rewrites.length} compactions`);
    assert.equal(rig.events('compaction')[0].summary, undefined);
  });

  for (const [name, overflow] of Object.entries({
    'a bare 413': refuse(413, 'Too large'),
    'an error that names the window': refuse(
      400,
      "This model's maximum context length is 6000 tokens",
    ),
  })) {
    it(`recovers from ${name} without the model's help`, async () => {
      const rig = await startRig(notes(12, 300), { maxSteps: 50 });
      readAll(rig, 12, 24_000, overflow);
      assert.equal((await rig.send(REQUEST)).outcome, 'finished');
      const refused = rig.server.requests.findIndex(({ size }) => size > 24_000);
      assert.ok(refused > 0 && rig.server.requests[refused + 1].tools);
      assert.ok(JSON.stringify(rig.server.requests.at(-1)).includes(REQUEST));
    });
  }

  it('says so when the request alone cannot fit', async () => {
    const rig = await startRig();
    readAll(rig, 0, 100);
    assert.match((await rig.send(REQUEST)).message, /does not fit/);
  });

  it('notices a server that silently cuts the prompt', async () => {
    const rig = await startRig(notes(1, 1900));
    await rig.play(read('n0.txt'), { text: 'Hm.', inputTokens: 4096 });
    assert.match(
      rig.events('notice')[0].text,
      /read only 4096 of about \d+ tokens.*OLLAMA_CONTEXT_LENGTH/,
    );
  });

  it('keeps the plan and the notes through a compaction on request, even if the summary fails', async () => {
    const rig = await startRig(notes(2, 5));
    await rig.play(
      call('plan', {
        steps: [{ text: 'Find the bird', status: 'doing' }],
        notes: 'It has a pouch',
      }),
      read('n0.txt'),
      read('n1.txt'),
    );
    rig.server.script(refuse(500, 'boom'));
    await rig.session.compact();
    rig.reopen();
    await rig.play();
    const { messages } = rig.server.requests.at(-1);
    assert.match(
      messages[1].content,
      /Do the task[\s\S]*\[>\] Find the bird[\s\S]*It has a pouch[\s\S]*Called read_file/,
    );
    assert.equal(messages.length, 4);
  });

  it('gives a large file as an outline with a first page', async () => {
    const source = Array.from(
      { length: 60 },
      (_, n) => `def f${n}():\n${'    pass\n'.repeat(9)}`,
    ).join('');
    const rig = await startRig({ 'big.py': source }, { contextWindow: 16_000 });
    const [whole, part] = await rig.play(
      read('big.py'),
      call('read_file', { path: 'big.py', offset: 590, limit: 2 }),
    );
    assert.match(whole, /600 lines[\s\S]*591-600 function f59\n\n1\tdef f0[\s\S]*offset 80/);
    assert.match(part, /^591\tdef f59/);
  });
});

describe('staying on course', () => {
  const startRig = useRigs();
  const notesTo = (rig) => rig.events('note').map(({ text }) => text);

  it('nudges at a repeated call, then pauses, with exit status 3', async () => {
    const rig = await startRig();
    rig.server.script(call('search_files', { path: '.', pattern: 'x' }));
    rig.server.fallback = call('search_files', { pattern: 'x', path: '.' });
    assert.equal((await startRun(rig, ['Go']).done).status, 3);
    assert.deepEqual(
      rig.server.requests.map(({ messages }) => /same result/.test(messages.at(-1).content)),
      [false, false, false, true, false],
    );
  });

  it('does not count the same check after each new edit as a repeat', async () => {
    const rig = await startRig();
    await rig.play(...[1, 2, 3, 4, 5, 6].flatMap((n) => [write('a', `${n}`), shell('node -v')]));
    assert.deepEqual(notesTo(rig), []);
  });

  it('reminds the model of the request', async () => {
    const rig = await startRig(notes(21, 1));
    readAll(rig, 21, 1e9);
    await rig.send(REQUEST);
    assert.deepEqual(
      notesTo(rig).map((text) => text.includes(REQUEST)),
      [true],
    );
  });

  it('asks once to verify, and reports from the log and not from claims', async () => {
    const rig = await startRig({ 'package.json': '{"scripts":{"test":"node a.js"}}' });
    await rig.play(
      write('a.js', 'x'),
      shell('node -v'),
      say('All tests pass!'),
      say('They really do.'),
    );
    assert.equal(notesTo(rig).length, 1);
    assert.equal(verificationOf(rig.chat.ledger.turn), 'unchecked');
    await rig.play(edit('a.js', 'x', 'y'), shell('npm test'), say('They pass now.'));
    assert.equal(verificationOf(rig.chat.ledger.turn), 'failed');
  });

  const UNFINISHED = {
    'a call in a code block': [
      'Like so:\n```json\n{"name": "read_file", "arguments": {"path": "a"}}\n```',
      /Nothing ran/,
    ],
    'a call written as code': ['So: read_file({"path": "a"}) shows it.', /Nothing ran/],
    'an edit that was never made': ["I've changed the port to 8080.", /No file has changed/],
    'a step that is only announced': ['Found it. Now let me fix a.js:', /announced a step/],
  };
  for (const [name, [text, note]] of Object.entries(UNFINISHED)) {
    it(`objects once to ${name}, and runs nothing`, async () => {
      const rig = await startRig({ a: '' });
      assert.deepEqual(await rig.play(say(text), say(text)), []);
      assert.equal(rig.server.requests.length, 2);
      assert.match(notesTo(rig).join(), note);
    });
  }

  it('tells the user of an objection, and warns only if the model insists', async () => {
    for (const [claim, warning] of [
      ['So: read_file({"path": "a"}) shows it.', /only text, and did not run/],
      ['I fixed the port.', /has changed no file/],
    ]) {
      const rig = await startRig();
      const notices = () => rig.events('notice').map(({ text }) => text);
      await rig.play(say(claim), say('That was wrong.'));
      assert.equal(notices().length, 1);
      assert.match(notices()[0], /is asked to make it/);
      await rig.play(say(claim), say(claim));
      assert.equal(notices().length, 3);
      assert.match(notices()[2], warning);
    }
  });

  it('lets ordinary answers stand', async () => {
    const rig = await startRig();
    for (const answer of [
      'It parses JSON. Let me know if you need more.',
      'I will fix it if you want. Shall I?',
      'The package has {"name": "job", "version": "1"}, and calls render({ a: 1 }).',
      'I have read it: the last commit changed the port.',
    ]) {
      await rig.play(say(answer));
    }
    await rig.play(shell('echo x > a'), say('I created a.'));
    rig.settings.mode = 'read-only';
    await rig.play(say('Plan\nFirst, I will read a.'));
    assert.deepEqual(notesTo(rig), []);
  });

  it('takes a message typed during a run at the next step', async () => {
    const rig = await startRig({ a: '', b: '' });
    const [asked, typed] = [deferred(), deferred()];
    rig.server.script(() => {
      asked.resolve();
      return typed.promise.then(() => together(read('a'), read('b')));
    });
    const ending = rig.send('Go');
    await asked.promise;
    void rig.send('Use tabs');
    typed.resolve();
    await ending;
    assert.deepEqual(
      rig.server.requests[1].messages.slice(3).map(({ role }) => role),
      ['tool', 'tool', 'user'],
    );
    assert.equal(rig.server.requests[1].messages.at(-1).content, 'Use tabs');
  });
});

import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { stateOf } from '../../src/chat/state-of';
import { Unsent } from '../../src/chat/unsent';
import { attachmentOf, mentionSources } from '../../src/host/mentions';
import { normaliseBaseUrl } from '../../src/model/config';
import { lineMap } from '../../src/proof/follow';
import { planFile } from '../../src/session/plan-file';
import { submit } from '../../src/session/slash';
import { useRigs } from '../support/rig';
import { Scratch, until } from '../support/scratch';
import { edit, read, say, shell, write } from '../support/scripted-server';

describe('what a chat holds and shows', () => {
  const startRig = useRigs();
  const heard = ({ server }) => JSON.stringify(server.requests.at(-1).messages);

  it('has a queued message in its log at once, and hands it over in order after a crash', async () => {
    const rig = await startRig();
    rig.server.script(() => {});
    const { session } = rig;
    rig.send('first');
    rig.send('second');
    await until(() => rig.server.requests.length === 1);
    rig.send('third');
    rig.chat.seal();
    await session.stop();
    rig.reopen();
    assert.equal(stateOf(rig.chat, false), 'interrupted');
    await rig.send('fourth');
    assert.match(heard(rig), /first.*second.*third.*fourth/);
    assert.deepEqual([rig.events('user').length, rig.chat.ledger.queued], [4, []]);
  });

  it('puts a message that never reached the log back in the box, with its chips', async () => {
    const { dir } = new Scratch();
    const unsent = await new Unsent(dir).load();
    unsent.attach([{ label: 'a', text: 'A' }]);
    unsent.takeOut('on its way');
    unsent.type('message', 'next');
    await unsent.flush();
    const { fields, attachments } = await new Unsent(dir).load();
    assert.deepEqual([fields, attachments.length], [{ message: 'on its way\n\nnext' }, 1]);
  });

  it('keeps what two windows type at the same moment', async () => {
    const { dir } = new Scratch();
    const windows = [await new Unsent(dir).load(), await new Unsent(dir).load()];
    for (const [index, unsent] of windows.entries()) unsent.type(`reason ${index}`, 'why');
    await Promise.all(windows.map((unsent) => unsent.flush()));
    assert.deepEqual((await new Unsent(dir).load()).fields, {
      'reason 0': 'why',
      'reason 1': 'why',
    });
  });

  it('ends only the jobs of the turn that is stopped, and says so', async () => {
    const rig = await startRig();
    const job = (name) =>
      shell(`node -e "setInterval(() => '${name}', 1000)"`, { background: true });
    await rig.play(job('old'));
    rig.server.script(job('new'), () => {});
    rig.send('Again');
    await until(() => rig.server.steps.length === 0);
    await rig.session.stop();
    assert.match(rig.session.jobs.running.map(({ command }) => command).join(), /^[^,]*old/);
    assert.equal(rig.session.jobs.running.length, 1);
    assert.match(rig.events('notice').at(-1).text, /ended with the turn: .*new/);
    await rig.session.close();
    assert.deepEqual(rig.session.jobs.running, []);
  });

  it('gives the model the new text of a rule, and withdraws one that has gone', async () => {
    const rig = await startRig({ 'sub/AGENTS.md': 'Use tabs.', 'sub/a': 'a' });
    await rig.play(read('sub/a'));
    rig.project.write('sub/AGENTS.md', 'Use spaces.');
    await rig.play(say('Yes.'));
    assert.match(heard(rig), /Use tabs.*no longer hold.*Use spaces/);
    await rig.play(say('Yes.'));
    assert.equal(rig.events('rule-withdrawn').length, 1);
    rmSync(rig.project.path('sub/AGENTS.md'));
    await rig.play(say('Yes.'));
    assert.deepEqual([rig.chat.ledger.rules.size, rig.chat.ledger.ruleStatuses], [0, []]);
  });

  it('counts attached lines as read, and no others', async () => {
    const rig = await startRig({ a: 'one\ntwo\nthree\n' });
    const lines = await attachmentOf(await mentionSources(rig.host), {
      kind: 'file',
      path: 'a',
      lines: [2, 900],
    });
    assert.equal(lines.label, 'a:2-3');
    rig.server.script(write('a', 'all\n'), edit('a', 'two', '2'));
    await rig.session.send({ text: 'Edit', attachments: [lines] });
    assert.equal(rig.project.text('a'), 'one\n2\nthree\n');
  });

  it('reviews an edit again when it could not be written, with the conflict left out', async () => {
    const rig = await startRig({ a: '1\n2\n3\n4\n5\n' });
    rig.host.approver.reviewsAgain = true;
    const seen = [];
    rig.onReview = (review) => {
      seen.push(review.decisions.flat().join());
      rig.project.write('a', 'mine\n2\n3\n4\n5\n');
      review.conclude(true);
    };
    await rig.play(read('a'), write('a', 'one\n2\n3\n4\nfive\n'));
    assert.deepEqual(seen, ['pending,pending', 'rejected,pending']);
    assert.equal(rig.project.text('a'), 'mine\n2\n3\n4\nfive\n');
  });

  it('writes nothing on Stop, though every hunk is decided', async () => {
    const rig = await startRig();
    rig.host.approver.reviewsAgain = true;
    rig.onReview = (review) => {
      review.decide('accepted');
      rig.session.stop();
    };
    rig.server.script(write('a', 'a'));
    assert.deepEqual([(await rig.send('Write')).outcome, rig.project.has('a')], ['stopped', false]);
  });

  it("keeps the user's plan from a numbered answer, and from a revision that collides", async () => {
    const rig = await startRig({}, { mode: 'read-only' });
    const planAfter = async (step) => {
      rig.server.script(step);
      await submit(rig.session, 'Plan');
      return readFileSync(await planFile(rig.chat), 'utf8');
    };
    await planAfter(say('## The plan\n1. Sweep\n2. Dust'));
    const file = await planFile(rig.chat);
    const typing = (text, step) => () => writeFileSync(file, text) ?? step;
    const mine = '## The plan\n1. Sweep well\n2. Dust\n';
    assert.equal(
      await planAfter(typing(mine, say('Plan step 1 has two reasons:\n1. A\n2. B'))),
      mine,
    );
    const revised = '## The plan\n1. Air\n2. Sweep well\n3. Dust\n';
    assert.equal(
      await planAfter(typing(mine.replace('Dust', 'Dust twice'), say(revised))),
      revised,
    );
    assert.match(
      readFileSync(rig.events('notice').at(-1).text.split('kept in ')[1], 'utf8'),
      /Dust twice/,
    );
  });

  it('restarts a server as it is now configured', async () => {
    const config = (command) => JSON.stringify({ mcpServers: { s: { command } } });
    const rig = await startRig({ '.mcp.json': config('old') });
    const { servers } = rig.host;
    await servers.configured();
    rig.project.write('.mcp.json', config('new'));
    await servers.restart('s');
    assert.deepEqual(
      servers.all.map(({ entry, state }) => [entry.config.command, state]),
      [['new', 'unapproved']],
    );
  });

  it('takes an address without its scheme, and says when a server has no https', async () => {
    assert.deepEqual(['127.0.0.1:80/v1', 'localhost:1', 'example.com/v1'].map(normaliseBaseUrl), [
      'http://127.0.0.1:80/v1',
      'http://localhost:1',
      'https://example.com/v1',
    ]);
    const plain = await startRig();
    const rig = await startRig({}, { baseUrl: plain.server.url.replace('http', 'https') });
    assert.match((await rig.send('Hello')).message, /does not answer to https\. Try http:/);
  });

  it('keeps every mark in order and within the text, and an untouched line on its own text', () => {
    const edits = fc.array(fc.constantFrom('keep', 'keep', 'drop', 'change', 'add'), {
      minLength: 1,
    });
    const property = fc.property(edits, (kinds) => {
      const before = kinds.map((_, n) => `line ${n}`);
      const after = before.flatMap(
        (line, n) =>
          ({ keep: [line], drop: [], change: [`${line}!`], add: [`new ${n}`, line] })[kinds[n]],
      );
      const map = lineMap(before.join('\n'), after.join('\n'));
      const lines = before.map((_, n) => map(n + 1));
      assert.deepEqual(
        lines,
        lines.toSorted((a, b) => a - b),
      );
      for (const [n, line] of lines.entries()) {
        assert.ok(line >= 1 && line <= Math.max(1, after.length));
        if (/keep|add/.test(kinds[n])) assert.equal(after[line - 1], before[n]);
      }
    });
    fc.assert(property, { seed: 28 });
  });
});

import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { earlierRootSets, recordRoots } from '../../src/chat/root-sets';
import { ChatStore, workspaceFolder } from '../../src/chat/store';
import { Unsent } from '../../src/chat/unsent';
import { Session } from '../../src/session/session';

import { submit } from '../../src/session/slash';
import { runTask } from '../../src/tasks/run-task';
import { NOTHING_SPENT } from '../../src/tasks/task';
import { packageRoot } from '../../src/util/assets';
import { Questions } from '../../src/vscode/host/questions';
import { useRigs } from '../support/rig';
import { Scratch, until } from '../support/scratch';
import { edit, read, refuse, say, shell, together, write } from '../support/scripted-server';

describe('a chat that goes on after a restart', () => {
  const startRig = useRigs();

  /** Leaves the chat as a window does that closes while a command waits. */
  async function leftWaiting(rig, ...steps) {
    const { onApprove } = rig;
    rig.onApprove = ({ id }) => {
      rig.chat.emit({ type: 'waiting', id });
      rig.session.keepWaiting();
      void rig.session.stop();
      return { approved: false };
    };
    rig.server.script(together(...steps));
    await rig.send('Go');
    rig.reopen();
    rig.onApprove = onApprove;
    return rig.session.resume();
  }

  it('asks again what waited, and repeats nothing that had been done', async () => {
    const rig = await startRig();
    await leftWaiting(rig, write('a', 'A'), shell('node -e "console.log(42)"'), write('b', 'B'));
    assert.deepEqual(
      [rig.reviews.length, rig.approvals.length, rig.server.requests.length],
      [2, 2, 2],
    );
    assert.deepEqual(
      rig.events('result').map(({ status }) => status),
      ['ok', 'ok', 'ok'],
    );
  });

  it("has a waiting edit's ticks and rewrite, though the file has changed meanwhile", async () => {
    const rig = await startRig({ a: '1\n2\n3\n4\n5\n' });
    const asked = async (start) => {
      const unsent = await new Unsent(rig.chat.folder).load();
      const approver = new Questions({ chat: rig.chat, unsent, onChange() {} });
      rig.session = new Session({ ...rig.host, approver }, rig.chat);
      const turn = start();
      const edit = await until(() => approver.edit);
      return { turn, unsent, review: edit.review, finish: (accept) => edit.finish(accept) };
    };
    rig.server.script(read('a'), edit('a', '3\n4\n5', 'three\n4\nfive'));
    const first = await asked(() => rig.send('Go'));
    first.review.decide('rejected', { path: 'a', hunk: 0 });
    first.review.rewrite('a', '1\n2\nthree\n4\nmy five\n');
    rig.session.keepWaiting();
    await Promise.all([rig.session.stop(), first.unsent.flush()]);

    rig.project.write('a', 'typed\n1\n2\n3\n4\n5\n');
    rig.reopen();
    const second = await asked(() => rig.session.resume());
    second.finish(true);
    await second.turn;
    assert.equal(rig.project.text('a'), 'typed\n1\n2\n3\n4\nmy five\n');
  });

  it('keeps in a file, and names, a rewrite whose edit is stopped', async () => {
    const rig = await startRig();
    const approver = new Questions({
      chat: rig.chat,
      unsent: new Unsent(rig.chat.folder),
      onChange() {},
    });
    rig.session = new Session({ ...rig.host, approver }, rig.chat);
    rig.server.script(write('my notes.md', 'theirs\n'));
    void rig.send('Go');
    (await until(() => approver.edit)).review.rewrite('my notes.md', 'mine\n');
    await rig.session.stop();
    const { text } = await until(() =>
      rig.events('notice').find(({ text }) => /rewrite/.test(text)),
    );
    assert.equal(
      readFileSync(/my notes\.md was not written. It is kept in (.*)/.exec(text)[1], 'utf8'),
      'mine\n',
    );
  });

  it('does not propose again a draft that was written just before a crash', async () => {
    const rig = await startRig({ a: '1\n' }, { reviewMode: 'draft' });
    await rig.play(read('a'), edit('a', '1', 'one'), write('unticked', ''));
    rig.session.draft.review.decide('rejected', { path: 'unticked' });
    rig.session.draft.review.decideRest('accepted');
    rig.session.draftWork.drop = () => Promise.reject(new Error('crash'));
    await assert.rejects(rig.session.draftWork.settle(), /crash/);
    for (const text of ['one\n', 'mine\n']) {
      rig.project.write('a', text);
      rig.reopen();
      await rig.session.refresh();
      assert.equal(rig.session.draft.review, undefined);
    }
  });

  it('is found when folders are added or reordered, also by version 1 of their record', async () => {
    const home = new Scratch();
    const [a, b, c] = ['a', 'b', 'c'].map((name) => ({ name, dir: `/projects/${name}` }));
    for (const roots of [[b], [a, b], [b, { name: 'gone' }]]) {
      await new ChatStore(home.dir, roots).open().emit({ type: 'title', title: '' });
    }
    await recordRoots(home.dir, [b, { name: 'gone' }]);
    const record = join(workspaceFolder(home.dir, [c, a]), 'roots.json');
    cpSync(join(packageRoot, 'test', 'fixtures', 'v1', 'roots.json'), record);
    assert.deepEqual(await earlierRootSets(home.dir, [a, b, c]), [[b], [a, b], [c, a]]);
  });

  it('does not take a call from the log where a key was redacted', async () => {
    const apiKey = 'a-key-in-a-waiting-call';
    const rig = await startRig({}, { apiKey });
    await leftWaiting(rig, shell('node -e 0'), write('a', apiKey));
    assert.deepEqual([rig.project.has('a'), rig.approvals.length], [false, 1]);
  });

  it('stays a review', async () => {
    const project = new Scratch({ a: '1\n' }).commit();
    project.write('a', '2\n');
    const rig = await startRig(project);
    rig.server.script(refuse(401, 'No'));
    await submit(rig.session, '/review');
    rig.reopen();
    await rig.session.resume();
    const tools = rig.server.requests.at(-1).tools.map((tool) => tool.function.name);
    assert.deepEqual(
      [tools.includes('report_finding'), tools.includes('write_file')],
      [true, false],
    );
  });

  it('has what was typed and attached, also from version 1 of that format', async () => {
    const { dir } = new Scratch();
    cpSync(join(packageRoot, 'test', 'fixtures', 'v1', 'unsent.json'), join(dir, 'unsent.json'));
    const unsent = await new Unsent(dir).load();
    for (const text of ['T', 'Ty', 'Typed']) unsent.type('comment a 1', text);
    await unsent.flush();
    const { fields, attachments } = await new Unsent(dir).load();
    assert.deepEqual(
      [fields, attachments],
      [{ message: 'Half a thought', 'comment a 1': 'Typed' }, [{ label: 'a.txt', text: 'A' }]],
    );
  });

  it('does not count the time that a task waits for the user', async () => {
    const rig = await startRig();
    let waited = 0;
    rig.onApprove = async ({ id }) => {
      rig.chat.emit({ type: 'waiting', id });
      const since = Date.now();
      await until(() => Date.now() - since > 500);
      waited = Date.now() - since;
      return { approved: false };
    };
    rig.server.script(shell('node -e 0'), say('Done.'));
    const startedAt = Date.now();
    const { spent } = await runTask(
      rig.session,
      { request: 'Go', limits: {}, spent: NOTHING_SPENT },
      new AbortController().signal,
      () => {},
    );
    assert.ok(spent.ms <= Date.now() - startedAt - waited + 1);
  });
});

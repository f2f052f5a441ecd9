import assert from 'node:assert/strict';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { workspaceFolder } from '../../src/chat/store';
import { readChosen } from '../../src/checks/chosen';
import { readUnconfirmed } from '../../src/checks/unconfirmed';
import { folderOf } from '../../src/cli/batch/local';
import { idOf, readTasksFile } from '../../src/cli/batch/tasks-file';
import { Allowances } from '../../src/host/allowances';
import { loadTexts } from '../../src/proof/proved-texts';
import { Session } from '../../src/session/session';
import { WaitingEdits } from '../../src/session/waiting-edits';

import { TaskQueue } from '../../src/tasks/queue';
import { packageRoot } from '../../src/util/assets';
import { PROJECT } from '../support/checked-project';
import { jsonLines, startCli } from '../support/cli';
import { useRigs } from '../support/rig';
import { Scratch } from '../support/scratch';
import { write } from '../support/scripted-server';

// These fixtures were written by version 1 of each format. They must never be regenerated.
const V1 = join(packageRoot, 'test', 'fixtures', 'v1');

describe('what version 4 of a chat stored', () => {
  const startRig = useRigs();
  const V4 = join(packageRoot, 'test', 'fixtures', 'v4');

  it('opens whole, and its rewind keeps an empty folder and names a job', async () => {
    const rig = await startRig({ 'a.txt': 'a\n', 'empty/b.txt': 'new\n' });
    cpSync(join(V4, 'chat'), rig.chat.folder, { recursive: true });
    cpSync(join(V4, 'checkpoints'), rig.home.path('checkpoints'), { recursive: true });
    rig.reopen();
    assert.deepEqual(
      rig.chat.events,
      jsonLines(readFileSync(join(V4, 'chat', 'log.jsonl'), 'utf8')),
    );
    assert.match(
      (await rig.session.rewinds.warnings(1)).join(),
      /sleep 60 changes in the background/,
    );
    await rig.session.rewinds.to(1, 'files', await rig.session.rewinds.preview(1));
    assert.deepEqual(readdirSync(rig.project.path('empty')), []);
  });
});

describe('what version 2 of a chat, and version 1 of the checks, stored', () => {
  const startRig = useRigs();
  const FIXTURES = join(packageRoot, 'test', 'fixtures');

  it('a chat opens whole, and its results still speak for its draft', async () => {
    const rig = await startRig(PROJECT, { checks: ['node --test'] });
    cpSync(join(FIXTURES, 'v2', 'chat'), rig.chat.folder, { recursive: true });
    rig.reopen();
    const stored = readFileSync(join(FIXTURES, 'v2', 'chat', 'log.jsonl'), 'utf8');
    assert.deepEqual(rig.chat.events, jsonLines(stored));
    await rig.session.refresh();
    const [{ status, before, result }] = rig.session.evidence.verdict.checks;
    assert.deepEqual([status, before.failed, result.failures[0].line], ['failed', false, 3]);
  });

  it("a workspace's checks are as they were chosen", async () => {
    assert.deepEqual(await readChosen(join(V1, 'checks.json')), [
      { command: 'npm test', folder: 'web', seconds: 90 },
    ]);
  });
});

describe('what version 3 of a chat, version 2 of a draft and version 1 of the journal stored', () => {
  const startRig = useRigs();
  const V3 = join(packageRoot, 'test', 'fixtures', 'v3');

  it('a draft has its decisions, and one that was rejected comes back', async () => {
    const rig = await startRig({ 'a.txt': 'a\nb\nc\nd\ne\n' });
    cpSync(join(V3, 'chat'), rig.chat.folder, { recursive: true });
    rig.reopen();
    assert.deepEqual(
      rig.chat.events,
      jsonLines(readFileSync(join(V3, 'chat', 'log.jsonl'), 'utf8')),
    );
    await rig.session.refresh();
    await rig.session.draftWork.settle();
    await rig.session.rewinds.undo(rig.events('rewind')[0].seq);
    await rig.session.draftWork.settle();
    assert.deepEqual(
      [rig.project.text('a.txt'), rig.project.text('b.txt')],
      ['a\nb\nc\nd\nE\n', 'rejected\n'],
    );
  });

  it('a journal completes its write', async () => {
    const rig = await startRig({ 'a.txt': 'ON' });
    cpSync(join(V1, 'checkpoints'), rig.home.path('checkpoints'), { recursive: true });
    cpSync(
      join(V1, 'journal.json'),
      join(workspaceFolder(rig.home.dir, rig.host.workspace.roots), 'journal.json'),
    );
    await rig.session.refresh();
    assert.equal(rig.project.text('a.txt'), 'ONE\r\ntwo\r\n');
  });
});

describe('what version 1 stored', () => {
  const startRig = useRigs();
  const openFixture = async () => {
    const rig = await startRig({ 'a.txt': 'ONE\r\ntwo\r\n' });
    cpSync(join(V1, 'chat'), rig.chat.folder, { recursive: true });
    cpSync(join(V1, 'checkpoints'), rig.home.path('checkpoints'), { recursive: true });
    rig.session = new Session(rig.host, rig.store.open(rig.chat.id));
    return rig;
  };

  it('a chat opens whole, and goes on', async () => {
    const rig = await openFixture();
    const stored = readFileSync(join(V1, 'chat', 'log.jsonl'), 'utf8')
      .trim()
      .split('\n');
    assert.deepEqual(
      rig.chat.events,
      stored
        .map((line) => JSON.parse(line))
        .map((event) =>
          event.type === 'user' && event.text.startsWith('/review')
            ? { ...event, assignment: 'review' }
            : event,
        )
        .map((event) => {
          if (!event.run?.content) return event;
          const { content: _, ...run } = event.run;
          return { ...event, run: { ...run, drafted: true, install: undefined } };
        }),
    );
    await rig.play();
    assert.match(JSON.stringify(rig.server.requests[0]), /Shout the first line/);
  });

  it('its draft can be accepted, and its checkpoints rewound', async () => {
    const rig = await openFixture();
    await rig.session.draft.refresh();
    await rig.session.draftWork.settle();
    assert.equal(rig.project.text('a.txt'), 'ONE\r\nTWO\r\n');
    await rig.session.rewinds.to(1, 'files', await rig.session.rewinds.preview(1));
    assert.equal(rig.project.text('a.txt'), 'one\r\ntwo\r\n');
  });

  it('its draft can grow, and still opens whole', async () => {
    const rig = await openFixture();
    await rig.play(write('b.txt', 'B'));
    rig.reopen();
    await rig.session.refresh();
    assert.deepEqual(rig.session.draft.paths, ['a.txt', 'b.txt']);
  });

  it('a batch that was killed goes on, with its draft', async () => {
    const entries = ['one', 'two'].map((name) => ({ name, repo: 'repo', task: name }));
    const rig = await startRig({ 'repo/a': '', 'tasks.json': JSON.stringify(entries) });
    const tasks = readTasksFile(rig.project.path('tasks.json'));
    const folder = folderOf({ tasks, out: rig.project.path('redline-out') }, rig.home.dir);
    // A task's id comes from its repository's path, which is another on every machine.
    for (const name of readdirSync(join(V1, 'batch', 'queue')).filter((file) =>
      file.endsWith('.json'),
    )) {
      const stored = JSON.parse(readFileSync(join(V1, 'batch', 'queue', name), 'utf8'));
      const id = idOf(tasks.find(({ task }) => task === stored.request));
      new Scratch({ [`queue/${id}.json`]: JSON.stringify({ ...stored, id }) }, folder);
      if (stored.state === 'running')
        cpSync(join(V1, 'batch', stored.id), join(folder, id), { recursive: true });
    }
    const flags = ['--base-url', rig.server.url, '--model', 'scripted'];
    const { status } = await startCli(['batch', 'tasks.json', ...flags], {
      cwd: rig.project.dir,
      env: { REDLINE_HOME: rig.home.dir },
    }).done;
    assert.equal(status, 0);
    assert.match(rig.project.text('redline-out/one.patch'), /drafted before the kill/);
  });

  it('a command that it called a pass is no longer one', async () => {
    const { chat } = await openFixture();
    const { files, drafted, verdict } = chat.ledger.turn;
    assert.deepEqual([files, drafted, verdict.status], [['a.txt'], true, undefined]);
  });

  it('a queued task is still queued', async () => {
    const queue = new TaskQueue({ folder: join(V1, 'tasks') });
    assert.deepEqual(await queue.load(), []);
    assert.deepEqual(queue.all, [
      JSON.parse(readFileSync(join(V1, 'tasks', 'nightly.json'), 'utf8')),
    ]);
  });
});

describe('what version 1 of the unconfirmed checks stored', () => {
  it('is read whole', async () => {
    const file = join(packageRoot, 'test', 'fixtures', 'v4', 'unconfirmed.json');
    assert.deepEqual(await readUnconfirmed(file), [
      { path: 'package.json', hash: '5d41402abc4b2a76' },
    ]);
  });
});

describe('what version 1 of the proved texts stored', () => {
  it('is read whole', async () => {
    const { files } = await loadTexts(join(packageRoot, 'test', 'fixtures', 'v4', 'proved.json'));
    assert.deepEqual(files, [{ path: 'a.js', before: 'a();\n', after: 'b();\n' }]);
  });
});

describe('what version 1 of the waiting edits stored', () => {
  it('is read whole', async () => {
    const folder = join(packageRoot, 'test', 'fixtures', 'v4');
    const edits = new WaitingEdits({ folder, events: [{ type: 'reply', seq: 2 }] });
    assert.deepEqual(await edits.of('call_1'), { seen: { a: 'b' }, changes: [] });
  });
});

describe('what version 1 of the grants stored', () => {
  const startRig = useRigs();

  it('is read whole', async () => {
    const { host } = await startRig();
    const file = join(packageRoot, 'test', 'fixtures', 'v4', 'grants.json');
    cpSync(file, join(workspaceFolder(host.home, host.workspace.roots), 'grants.json'));
    assert.deepEqual(await new Allowances(host).answers(), JSON.parse(readFileSync(file, 'utf8')));
  });
});

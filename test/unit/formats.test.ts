import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readChosen } from '../../src/checks/chosen';
import { previewRewind, rewind } from '../../src/session/rewind';
import { Session } from '../../src/session/session';
import { settleDraft } from '../../src/session/settle-draft';
import { TaskQueue } from '../../src/tasks/queue';
import { packageRoot } from '../../src/util/assets';
import { PROJECT } from '../support/checked-project';
import { jsonLines } from '../support/cli';
import { useRigs } from '../support/rig';

// These fixtures were written by version 1 of each format. They must never be regenerated.
const V1 = join(packageRoot, 'test', 'fixtures', 'v1');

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
      stored.map((line) => JSON.parse(line)),
    );
    await rig.play();
    assert.match(JSON.stringify(rig.server.requests[0]), /Shout the first line/);
  });

  it('its draft can be accepted, and its checkpoints rewound', async () => {
    const rig = await openFixture();
    await rig.session.draft.refresh();
    await settleDraft(rig.session);
    assert.equal(rig.project.text('a.txt'), 'ONE\r\nTWO\r\n');
    await rewind(rig.session, 1, 'files', await previewRewind(rig.session, 1));
    assert.equal(rig.project.text('a.txt'), 'one\r\ntwo\r\n');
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

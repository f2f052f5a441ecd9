import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, statSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Overtaken } from '../../src/changes/conflict';
import { Journal } from '../../src/changes/journal';
import { whileOnlyWriter } from '../../src/changes/write-lock';
import { workspaceFolder } from '../../src/chat/store';
import { Transcript } from '../../src/chat/transcript';
import { CodingAgent } from '../../src/index';
import { packageRoot } from '../../src/util/assets';
import { deferred } from '../../src/util/async';
import { isLocked, tryLock } from '../../src/util/lock';
import { BlobStore } from '../../src/workspace/blobs';
import { startRun } from '../support/cli';
import { useRigs } from '../support/rig';
import { useEnvironment } from '../support/sandbox';
import { Scratch, until } from '../support/scratch';
import { edit, read, say, write } from '../support/scripted-server';

const file = (text) =>
  text === undefined ? { kind: 'absent' } : { kind: 'file', bytes: Buffer.from(text) };
const noticesOf = (rig) =>
  rig
    .events('notice')
    .map(({ text }) => text)
    .join('\n');

describe('a lock', () => {
  it('is held by one process, and is free the moment that is killed', async () => {
    const lock = new Scratch().path('lock');
    const script = `import { tryLock } from './src/util/lock.ts'; console.log(Boolean(tryLock(process.argv[1]))); setInterval(() => {}, 1000);`;
    const child = spawn(
      process.execPath,
      ['--import=tsx', '--input-type=module', '-e', script, lock],
      { cwd: packageRoot },
    );
    try {
      assert.match(String(await once(child.stdout, 'data')), /true/);
      assert.deepEqual([isLocked(lock), tryLock(lock)], [true, undefined]);
    } finally {
      child.kill('SIGKILL');
    }
    await once(child, 'exit');
    assert.equal(isLocked(lock), false);
  });

  it('is not held by a live process that has the id of a dead one', () => {
    assert.equal(isLocked(new Scratch({ lock: String(process.pid) }).path('lock')), false);
  });
});

describe('the one writer', () => {
  const startRig = useRigs();
  useEnvironment(() => ({ REDLINE_HOME: new Scratch().dir }));

  it('waits for a writer in another process, with another state folder, and keeps its edit', async () => {
    const rig = await startRig({ a: 'first\n2\n3\nlast\n' });
    rig.server.script(read('a'), edit('a', 'last', 'LAST'));
    const run = await whileOnlyWriter(new Scratch().dir, async () => {
      const started = startRun(rig, ['Go', '--yolo', '--json'], {
        env: { TMPDIR: new Scratch().dir },
      });
      await until(() => started.output.stdout.includes('"by":"yolo"'));
      // Another whole run starts and ends meanwhile, which is ample time for an unlocked write.
      await startRun(await startRig(), ['Go']).done;
      assert.equal(rig.project.text('a'), 'first\n2\n3\nlast\n');
      rig.project.write('a', 'FIRST\n2\n3\nlast\n');
      return started;
    });
    assert.deepEqual([(await run.done).status, rig.project.text('a')], [0, 'FIRST\n2\n3\nLAST\n']);
  });

  it('repairs at the next start what a kill left of a file', async () => {
    const old = `old\n${'a line of data\n'.repeat(400_000)}`;
    const rig = await startRig({ big: old });
    rig.server.script(read('big'), edit('big', 'old', 'new'));
    const { child, done } = startRun(rig, ['Go', '--yolo']);
    const watcher = watch(rig.project.dir, () => child.kill('SIGKILL'));
    await done.finally(() => watcher.close());
    const wasTorn = statSync(rig.project.path('big')).size < old.length;
    const { stderr } = await startRun(rig, ['Go on']).done;
    assert.ok(rig.project.text('big') === old.replace('old', 'new'));
    if (wasTorn) assert.match(stderr, /interrupted.*completed big/);
  });

  /** As a crash leaves things: `now` is on the disk, in the midst of these changes. */
  async function interrupted(changes, now) {
    const rig = await startRig(now);
    const stored = await new BlobStore(rig.home.path('checkpoints')).store(
      Object.entries(changes).map(([path, [base, next]]) => ({
        path,
        base: file(base),
        next: file(next),
      })),
    );
    const journal = new Journal(
      join(workspaceFolder(rig.home.dir, rig.host.workspace.roots), 'journal.json'),
    );
    await journal.begin(stored);
    await rig.session.refresh();
    assert.equal(journal.exists, false);
    return rig;
  }

  it('completes an interrupted change, less a file that the user has changed since', async () => {
    const rig = await interrupted(
      {
        from: ['moved', undefined],
        torn: ['old', 'new text'],
        to: [undefined, 'moved'],
        mine: ['old', 'new'],
      },
      { torn: 'new', mine: 'typed' },
    );
    assert.deepEqual(
      ['from', 'torn', 'to', 'mine'].map((path) => rig.project.text(path)),
      [undefined, 'new text', 'moved', 'typed'],
    );
    assert.match(noticesOf(rig), /completed torn, to.*Check mine/);
  });

  it('writes nothing of one that had not begun, or that the user has taken back', async () => {
    const rig = await interrupted({ a: ['old', 'new'] }, { a: 'old' });
    assert.equal(rig.project.text('a'), 'old');
    assert.match(noticesOf(rig), /had not reached a/);
  });

  it('merges with typing elsewhere in the file, up to the last moment', async () => {
    const rig = await startRig({ a: '1\n2\n3\n' });
    const { workspace } = rig.host;
    const writeFile = workspace.write.bind(workspace);
    let keys = 3;
    workspace.write = async (change) => {
      if (keys-- === 0) return writeFile(change);
      rig.project.write('a', rig.project.text('a').replace(/\n$/, 'x\n'));
      throw new Overtaken();
    };
    await rig.play(read('a'), edit('a', '1', 'one'));
    assert.equal(rig.project.text('a'), 'one\n2\n3xxx\n');
  });

  it('names the true cause of a conflict', async () => {
    const rig = await startRig({ a: '1\n' });
    const meanwhile = [
      () => rmSync(rig.project.path('a')),
      () => writeFileSync(rig.project.path('b'), 'mine'),
    ];
    rig.onReview = (review) => meanwhile.shift()() ?? review.decideRest('accepted');
    const [, ...results] = await rig.play(read('a'), edit('a', '1', '2'), write('b', 'x'));
    assert.match(results.join(), /a was deleted meanwhile.*b was created meanwhile/);
  });

  it('tells of a conflict under --draft --yolo', async () => {
    const rig = await startRig({ a: '1\n' });
    rig.server.script(
      read('a'),
      edit('a', '1', '2'),
      write('b', 'x'),
      () => rig.project.write('a', 'mine\n') ?? say('Done.'),
    );
    const { stderr } = await startRun(rig, ['Go', '--draft', '--yolo']).done;
    assert.match(stderr, /Conflict: a changed meanwhile/);
    assert.deepEqual([rig.project.text('a'), rig.project.text('b')], ['mine\n', 'x']);
  });

  it('never writes the mark of a redacted key in its place', async () => {
    const apiKey = 'a-key-that-is-also-in-a-file';
    const rig = await startRig({ a: `${apiKey}\n1\n` }, { apiKey });
    const [, result] = await rig.play(read('a'), write('a', '[redacted]\n2\n'));
    assert.deepEqual(
      [/stands for a secret/.test(result), rig.project.text('a')],
      [true, `${apiKey}\n1\n`],
    );
  });

  it('reverts the right edit when a server uses a call id again', async () => {
    const rig = await startRig();
    const writing = (path) => ({ calls: [{ ...write(path, 'x').calls[0], id: 'call_0' }] });
    await rig.play(writing('a'));
    await rig.session.rewinds.to(rig.events('user')[0].seq, 'chat', []);
    await rig.play(writing('b'));
    await rig.session.rewinds.revert(
      new Transcript(rig.chat.events).items.findLast((item) => item.checkpoint).checkpoint,
    );
    assert.deepEqual(Object.keys(rig.project.snapshot()), ['a']);
  });

  it("tells the truth of an edit when a program's listener throws", async () => {
    const rig = await startRig();
    rig.server.script(write('a', 'x'));
    const warned = once(process, 'warning');
    const agent = new CodingAgent({
      model: 'scripted',
      baseUrl: rig.server.url,
      root: rig.project.dir,
      approve: true,
    });
    const onEvent = ({ type }) => assert.notEqual(type, 'applied');
    assert.deepEqual((await agent.run('Go', { onEvent })).changedFiles, ['a']);
    assert.match(rig.server.results[0], /^Applied/);
    assert.match((await warned)[0].message, /onEvent threw/);
  });

  it('logs no decision for an edit that waited when the turn was stopped', async () => {
    const rig = await startRig();
    rig.onReview = () => void rig.session.stop();
    rig.server.script(write('a', 'x'));
    await rig.send('Go');
    const rulings = rig.events('decision').filter(({ by }) => by === 'user');
    assert.deepEqual([rulings, rig.events('settled'), rig.lastResult.status], [[], [], 'stopped']);
  });

  it('answers a message that is sent as the turn ends', async () => {
    const rig = await startRig();
    const conclude = rig.session.evidence.conclude.bind(rig.session.evidence);
    const late = deferred();
    rig.session.evidence.conclude = (drafting) => {
      if (rig.server.requests.length === 1) late.resolve(rig.send('And this'));
      return conclude(drafting);
    };
    await rig.play(say('First'), say('Second'));
    await late.promise;
    assert.deepEqual(
      rig.chat.events.flatMap(({ text }) => text ?? []),
      ['Do the task', 'First', 'And this', 'Second'],
    );
  });
});

import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { existsSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { reasonText } from '../../src/policy/ruling';
import { startRun } from '../support/cli';
import { DRAFT_PROJECTS, fixInTwoTries } from '../support/draft-projects';
import { useRigs } from '../support/rig';
import { onOneRoute, placeContract } from '../support/sandbox';
import { isWindows, Scratch, until } from '../support/scratch';
import { call, edit, read, shell, write } from '../support/scripted-server';

const TEN = 'l1\nl2\nl3\nl4\nl5\nl6\nl7\nl8\nl9\nl10\n';
const statusOf = (rig) => rig.session.evidence.verdict.status;
const drafted = (rig) =>
  rig.session.draft.changeset.all().map(({ path, next }) => `${path} ${next.kind}`);
const accept = (rig) => {
  rig.session.draft.review.decideRest('accepted');
  return rig.session.draftWork.settle();
};

placeContract('content and changes', ({ startRig, isPlain }) => {
  it('shows the draft to read, list, search and commands, over the workspace as it is now', async () => {
    const rig = await startRig({ a: TEN, 'old/gone': 'needle' });
    await rig.play(
      read('a'),
      edit('a', 'l1\n', 'one\n'),
      write('new/b', 'needle\n'),
      call('delete_file', { path: 'old/gone' }),
      shell('true'),
    );
    rig.project.write('a', TEN.replace('l9', 'mine'));
    rig.project.write('later', '');
    const results = await rig.play(
      call('list_files'),
      call('search_files', { pattern: 'needle' }),
      shell('grep -v l a; ls'),
    );
    assert.deepEqual(
      [results[0].split('\n').sort(), results[1]],
      [['a', 'later', 'new/b'], 'new/b:1:needle'],
    );
    assert.equal(results[2], 'one\nmine\na\nlater\nnew\nExit code: 0');
  });

  it('takes up what a command changes, and never its ignored output', async () => {
    const files = {
      '.gitignore': 'build/\n',
      a: 'x\n',
      'run.sh': '',
      gone: '',
      'dir/one': '',
      'dir/deep/two': '',
      'again/old': '',
      'again/kept': 'k',
      same: 's',
      swap: 'f',
    };
    const rig = await startRig(files);
    const before = rig.project.snapshot();
    const [, seen] = await rig.play(
      shell(
        'echo y > a; chmod +x run.sh; rm gone; rm -r dir again; mkdir again build; printf k > again/kept; touch same; ln -s a link; printf "\\0" > bin; echo built > build/out; rm swap; mkdir swap; touch swap/in',
      ),
      shell('cat build/out a; ls again swap; test -x run.sh -a ! -e dir'),
    );
    assert.equal(seen, 'built\ny\nagain:\nkept\n\nswap:\nin\nExit code: 0');
    assert.deepEqual(drafted(rig), [
      'a file',
      'again/old absent',
      'bin file',
      'dir/deep/two absent',
      'dir/one absent',
      'gone absent',
      'link link',
      'run.sh file',
      'swap absent',
      'swap/in file',
    ]);
    assert.deepEqual(rig.project.snapshot(), before);

    assert.equal(await accept(rig), true);
    assert.deepEqual(Object.keys(rig.project.snapshot()), [
      '.gitignore',
      'a',
      'again',
      'again/kept',
      'bin',
      'link',
      'run.sh',
      'same',
      'swap',
      'swap/in',
    ]);
    assert.deepEqual(
      [rig.project.mode('run.sh') & 0o100, readlinkSync(rig.project.path('link'))],
      [0o100, 'a'],
    );
    assert.equal((await rig.session.rewinds.preview(0)).length, 10);
  });

  it('makes a file that was saved while a command changed it a conflict', async () => {
    const rig = await startRig({ a: TEN });
    rig.chat.onLive.add(
      ({ tail }) => tail?.includes('changed') && rig.project.write('a', `${TEN}mine\n`),
    );
    await rig.play(shell('echo theirs >> a; echo changed; sleep 1'));
    const { review } = rig.session.draft;
    assert.deepEqual([review.files[0].change.contested, review.selection()], [true, []]);
  });

  it('does the same for a file that was deleted meanwhile, and not for a new one', async () => {
    const rig = await startRig(new Scratch({ a: TEN }).commit());
    rig.chat.onLive.add(
      ({ tail }) => tail?.includes('changed') && rmSync(rig.project.path('a'), { force: true }),
    );
    await rig.play(shell('echo theirs >> a; echo new > b; echo changed; sleep 1'));
    assert.deepEqual(
      rig.session.draft.review.selection().map(({ path }) => path),
      ['b'],
    );
  });

  it('runs a job on the draft, and leaves no trace when discarded', async () => {
    const rig = await startRig();
    const results = await rig.play(
      write('a', 'drafted\n'),
      shell('cat a; echo x > b', { background: true }),
      call('job', { id: 1, wait: 20, offset: 0 }),
      shell('ls'),
    );
    assert.deepEqual([results[2].split('\n')[0], results[3]], ['drafted', 'a\nExit code: 0']);
    rig.session.draft.review.decide('rejected');
    await rig.session.draftWork.settle();
    assert.deepEqual([rig.project.snapshot(), existsSync(rig.session.draft.folder)], [{}, false]);
  });

  it(
    isPlain
      ? 'marks evidence that may rest on the real files'
      : 'resolves absolute paths to the draft, and asks for the network',
    async () => {
      const rig = await startRig();
      rig.onApprove = () => ({ approved: isPlain });
      rig.project.write('Makefile', 'test:\n\ttest -e $(FILE)\n');
      await rig.play(
        write('a', ''),
        shell('true', { network: true }),
        shell(`make test FILE=${rig.project.path('a')}`),
      );
      const [{ status, reason }] = rig.session.evidence.verdict.checks;
      assert.deepEqual(
        [status, reason],
        isPlain
          ? [
              'unverified',
              'It may have used the real files, through the absolute path in the command.',
            ]
          : ['passed', undefined],
      );
      assert.match(
        reasonText(rig.approvals[0]),
        isPlain ? /does not stop it/ : /access to the network/,
      );
    },
  );

  it('never writes through a link that a command made', async () => {
    const [rig, outside] = [await startRig({ 'dir/a': 'x' }), new Scratch({ a: 'theirs' })];
    const results = await rig.play(
      shell(`rm -r dir; ln -s ${outside.dir} dir`),
      write('dir/b', 'x'),
      shell('true'),
    );
    assert.match(results[1], /is a file or a link/);
    await accept(rig);
    assert.deepEqual(Object.keys(outside.snapshot()), ['a']);
  });
});

describe('a draft', () => {
  const rigs = useRigs();
  const startRig = (files) => rigs(files, { reviewMode: 'draft' });

  it("survives a restart with the user's rewrite, and merges with their changes", async () => {
    const rig = await startRig({ a: TEN });
    await rig.play(read('a'), edit('a', 'l2', 'two'));
    const stored = () =>
      rig.home.text(`${rig.session.draft.folder.slice(rig.home.dir.length)}/draft.jsonl`);
    const first = stored();
    rig.session.draft.review.rewrite('a', TEN.replace('l2', 'TWO'));
    await until(() => stored() !== first);
    rig.reopen();
    await rig.session.draft.refresh();
    rig.project.write('a', TEN.replace('l8', 'mine'));
    await accept(rig);
    assert.equal(rig.project.text('a'), TEN.replace('l2', 'TWO').replace('l8', 'mine'));
  });

  it('shows a conflict at Accept, writes nothing, and then lets the rest through', async () => {
    const rig = await startRig({ a: TEN });
    await rig.play(read('a'), edit('a', 'l2', 'two'), write('b', 'new'));
    rig.project.write('a', TEN.replace('l2', 'mine'));
    assert.deepEqual([await accept(rig), rig.project.has('b')], [false, false]);
    assert.equal(rig.session.draft.review.file('a').change.contested, true);
    assert.deepEqual(rig.session.draft.review.decisions, [['rejected'], ['pending']]);
    await accept(rig);
    assert.deepEqual(
      [rig.project.text('a'), rig.project.text('b')],
      [TEN.replace('l2', 'mine'), 'new'],
    );
  });

  it('keeps a hunk unticked while the agent adds to it', async () => {
    const rig = await startRig({ a: TEN });
    await rig.play(read('a'), edit('a', 'l2', 'two'));
    rig.session.draft.review.decide('rejected', { path: 'a', hunk: 0 });
    await rig.play(edit('a', 'l9', 'nine'));
    await accept(rig);
    assert.equal(rig.project.text('a'), TEN.replace('l9', 'nine'));
  });

  it('writes nothing over a file that is saved between the checkpoint and the write', async () => {
    const rig = await startRig({ a: TEN, b: TEN });
    await rig.play(read('a'), read('b'), edit('a', 'l2', 'two'), edit('b', 'l2', 'two'));
    rig.chat.onEvent.add(({ type }) => type === 'checkpoint' && rig.project.write('b', 'mine\n'));
    assert.equal(await accept(rig), false);
    assert.deepEqual([rig.project.text('a'), rig.project.text('b')], [TEN, 'mine\n']);
  });

  it('warns of weakened tests and new suppressions', async () => {
    const tests =
      "test('a', () => {\n  assert.ok(a);\n});\ntest('b', () => {\n  assert.ok(b);\n});\n";
    const rig = await startRig({ 'a.test.js': tests, 'test_b.py': 'x' });
    await rig.play(
      read('a.test.js'),
      write('a.test.js', "// @ts-ignore\ntest.skip('a', () => {\n  // assert.ok(a);\n});\n"),
      call('delete_file', { path: 'test_b.py' }),
    );
    assert.deepEqual(rig.session.draft.review.warnings, [
      'a.test.js deletes 1 test.',
      'a.test.js skips tests.',
      'a.test.js removes 2 assertions.',
      'a.test.js adds 1 suppression.',
      'test_b.py is a test file, and is deleted.',
    ]);
  });

  it('becomes a patch that git applies, binaries, links, modes and deletions included', async function () {
    // Windows has no executable bit, and links need a privilege.
    if (isWindows) this.skip();
    const files = {
      'crlf.txt': 'a\r\nb',
      legacy: Buffer.from('d6d00a', 'hex'),
      'old.bin': 'x\0y',
      'run.sh': '',
      'gone.txt': 'bye\n',
      'gone.bin': '\0',
      'to-link': 'f',
    };
    const script =
      'printf c >> crlf.txt; echo x >> legacy; seq 400 | tr 1 "\\0" >> old.bin; chmod +x run.sh; rm gone.* to-link link; ln -s run.sh to-link; touch empty; echo hi > "ü \\"q.txt"';
    const [repository, expected] = [new Scratch(), new Scratch(files)];
    const rig = await startRig(new Scratch(files, repository.path('sub')));
    for (const project of [rig.project, expected]) symlinkSync('run.sh', project.path('link'));
    execSync(script, { cwd: expected.dir });
    repository.commit();
    const before = rig.project.snapshot();

    rig.server.script(shell(script));
    const patch = rig.home.path('out.patch');
    assert.equal(
      (await startRun(rig, ['Go', '--yolo', '--draft', '--patch', patch]).done).status,
      0,
    );
    assert.deepEqual(rig.project.snapshot(), before);
    rig.project.git('apply', patch);
    assert.deepEqual(rig.project.snapshot(), expected.snapshot());
  });
});

onOneRoute('the evidence on a draft', ({ startRig }) => {
  for (const [name, task] of Object.entries(DRAFT_PROJECTS)) {
    it(`tests ${name} before review, and the evidence follows the selection`, async () => {
      const rig = await startRig(task.files);
      task.prepare?.(rig.project);
      const before = rig.project.snapshot();
      await rig.play(...fixInTwoTries(task));
      assert.deepEqual(
        rig.events('ran').map(({ run }) => run.exitCode),
        // The last run is Redline's own.
        [1, 0, 0],
      );
      assert.equal(rig.approvals.length, 0);
      assert.equal(statusOf(rig), 'passed');

      const { review } = rig.session.draft;
      review.decide('rejected', { path: task.path, hunk: 0 });
      await until(() => statusOf(rig) === 'stale');
      await rig.session.checkNow();
      assert.equal(statusOf(rig), 'failed');
      review.decide('pending');
      await until(() => statusOf(rig) === 'passed');
      assert.deepEqual(rig.project.snapshot(), before);

      await accept(rig);
      execSync(task.check, { cwd: rig.project.dir, stdio: 'pipe' });
      assert.equal(rig.events('checkpoint').length, 1);
    });
  }

  it('keeps unsaved buffers below the draft, and out of it', async () => {
    const rig = await startRig({ a: 'saved\n' });
    const { workspace } = rig.host;
    const readDisk = workspace.read.bind(workspace);
    workspace.unsaved = () => ['a'];
    workspace.read = async (path) =>
      path === 'a' ? { kind: 'file', bytes: Buffer.from('typed\n') } : readDisk(path);
    assert.deepEqual(await rig.play(shell('cat a')), ['typed\nExit code: 0']);
    assert.deepEqual(drafted(rig), []);
  });

  it('turns evidence stale when the files under the draft change', async () => {
    const rig = await startRig({ 'src/other': '' }, { checks: ['test -e a'] });
    await rig.play(write('a', ''));
    assert.equal(statusOf(rig), 'passed');
    rig.project.write('src/other', 'changed');
    await rig.session.refresh();
    assert.equal(statusOf(rig), 'stale');
  });

  it('says that the draft installed dependencies', async () => {
    const rig = await startRig({
      'package.json': '{}',
      'dep/package.json': '{"name":"dep","version":"1.0.0"}',
    });
    const [, used] = await rig.play(
      shell('npm install --offline --no-audit ./dep && echo done'),
      shell('ls node_modules'),
    );
    assert.match(used, /^dep/);
    await accept(rig);
    assert.deepEqual(rig.session.chat.ledger.lastSteps, [
      { kind: 'install', command: 'npm install --offline --no-audit ./dep' },
    ]);
    assert.deepEqual(
      [rig.project.has('package-lock.json'), rig.project.has('node_modules')],
      [true, false],
    );
  });
});

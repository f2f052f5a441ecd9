import assert from 'node:assert/strict';
import { utimesSync } from 'node:fs';
import { Changeset } from '../../src/changes/changeset';
import { Finder } from '../../src/search/finder';
import { findRipgrep } from '../../src/search/ripgrep';
import { DiskWorkspace } from '../../src/workspace/disk-workspace';
import { useRigs } from '../support/rig';
import { Scratch } from '../support/scratch';
import { call, edit, read, refuse, shell, write } from '../support/scripted-server';

const lines = (count) =>
  Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join('');

describe('tools', () => {
  const startRig = useRigs();

  it('offer an argument only while it means something, also after a switch in mid-chat', async () => {
    const rig = await startRig();
    const offersNetwork = async (reviewMode) => {
      rig.settings.reviewMode = reviewMode;
      await rig.play();
      const tools = rig.server.requests.at(-1).tools.map((tool) => tool.function);
      return (
        'network' in tools.find(({ name }) => name === 'execute_command').parameters.properties
      );
    };
    assert.equal(await offersNetwork('step'), false);
    assert.equal(await offersNetwork('draft'), true);
    assert.equal(await offersNetwork('step'), false);
  });

  it('follow the mode and the window when those change within a turn', async () => {
    const rig = await startRig({ 'a.txt': 'a\n' });
    const planning = () => {
      rig.settings.mode = 'read-only';
      return read('a.txt');
    };
    const overflow = refuse(400, "This model's maximum context length is 8192 tokens.");
    await rig.play(planning, overflow);
    const offered = (name) =>
      rig.server.requests.map(({ tools }) => tools.some((tool) => tool.function.name === name));
    assert.deepEqual(offered('write_file'), [true, false, false]);
    assert.deepEqual(offered('explore'), [true, true, false]);
  });

  it('read_file numbers lines, pages, and says how to get the rest', async () => {
    const rig = await startRig({ 'a.txt': lines(5), empty: '', 'dir/x': '' });
    const results = await rig.play(
      call('read_file', { path: 'a.txt', offset: 1, limit: 2 }),
      call('read_file', { path: 'a.txt', offset: 9 }),
      read('empty'),
      read('src/empty.js'),
      read('dir'),
    );
    assert.equal(
      results[0],
      '2\tline 2\n3\tline 3\n[Lines 2-3 of 5. For more, call read_file with offset 3.]',
    );
    [/only 5 lines/, /empty/, /does not exist. Did you mean empty\?/, /is a folder/].forEach(
      (pattern, index) => {
        assert.match(results[index + 1], pattern);
      },
    );
  });

  it('list_files and search_files say when they are capped', async () => {
    const rig = await startRig(
      Object.fromEntries(Array.from({ length: 210 }, (_, n) => [`f${n}.txt`, 'x\n'])),
    );
    const [listed, found] = await rig.play(
      call('list_files'),
      call('search_files', { pattern: 'x', max_results: 3 }),
    );
    assert.equal(listed.split('\n').length, 201);
    assert.match(listed, /newest 200/);
    assert.match(found, /^(f\d+\.txt:1:x\n){3}\[Stopped at 3/);
  });

  it('edit_file needs one match, or replace_all, and returns the diff', async () => {
    const rig = await startRig({ 'a.txt': 'x\ny\nx\n' });
    const results = await rig.play(
      read('a.txt'),
      edit('a.txt', 'x', 'z'),
      edit('a.txt', 'x', '$&', { replace_all: true }),
    );
    assert.match(results[1], /2 places, at lines 1, 3/);
    assert.match(results[2], /-x\n\+\$&/);
    assert.equal(rig.project.text('a.txt'), '$&\ny\n$&\n');
  });

  it('an empty old_string creates a file, and never wipes one', async () => {
    const rig = await startRig();
    const results = await rig.play(
      edit('deep/new.txt', '', 'kept\n'),
      edit('deep/new.txt', '', 'wiped'),
    );
    assert.match(results[1], /only creates/);
    assert.equal(rig.project.text('deep/new.txt'), 'kept\n');
  });

  it('an existing file must have been read in this chat, before or after a restart', async () => {
    const rig = await startRig({ 'a.txt': 'old\n' });
    const refusals = await rig.play(
      write('a.txt', 'new\n'),
      edit('a.txt', 'old', 'new'),
      read('a.txt'),
    );
    for (const text of refusals.slice(0, 2)) assert.match(text, /have not read it/);
    rig.reopen();
    await rig.play(write('a.txt', 'new\n'));
    assert.equal(rig.project.text('a.txt'), 'new\n');
  });

  it('write_file does not replace what the user changed since it was read', async () => {
    const rig = await startRig({ 'a.txt': 'old\n' });
    await rig.play(read('a.txt'));
    rig.project.write('a.txt', 'old\nmine\n');
    assert.match((await rig.play(write('a.txt', 'new\n')))[0], /changed since you read it/);
  });

  it('execute_command asks, runs in the root, and merges output with the exit code', async () => {
    const rig = await startRig({
      'x.js': 'console.log("out"); console.error("err"); process.exit(3)',
    });
    assert.deepEqual(await rig.play(shell('node x.js')), ['out\nerr\nExit code: 3']);
    assert.equal(rig.approvals[0].subject, 'node x.js');
  });

  it('a rejected command does not run', async () => {
    const rig = await startRig();
    rig.onApprove = () => ({ approved: false, reason: 'later' });
    assert.match((await rig.play(shell('echo x > made')))[0], /rejected.*later/);
    assert.deepEqual(rig.project.snapshot(), {});
  });
});

for (const [engine, ripgrep] of Object.entries({
  ripgrep: findRipgrep,
  'a walk': () => undefined,
  'a missing binary': () => '/no/rg',
})) {
  describe(`listing and searching with ${engine}`, () => {
    const skipped = [
      '.hidden/a.js',
      'node_modules/m/a.js',
      'src/__pycache__/a.js',
      'build/a.js',
      'src/gen.js',
      'x.log',
    ];
    const project = new Scratch({
      ...Object.fromEntries(
        [...skipped, 'src/a.js', 'src/deep/b.js', 'keep.log', 'ü ber.js'].map((path) => [
          path,
          'x\r\nneedle\r\n',
        ]),
      ),
      '.gitignore': 'build/\r\n*.log\r\n!keep.log\r\n',
      'src/.gitignore': 'gen.js\n',
      'data.bin': 'needle\0',
    });
    utimesSync(project.path('src/deep/b.js'), 3e9, 3e9);
    const finder = new Finder(new Changeset(new DiskWorkspace(project.dir)), () => false, ripgrep);
    const scope = (glob, path = '') => ({
      path,
      glob,
      limit: 100,
      signal: new AbortController().signal,
    });

    it('skips dependencies and ignored files, newest first', async () => {
      assert.ok(findRipgrep());
      const listed = await finder.list(scope('**/*'));
      assert.equal(listed[0], 'src/deep/b.js');
      assert.deepEqual(listed.sort(), [
        '.gitignore',
        '.hidden/a.js',
        'data.bin',
        'keep.log',
        'src/.gitignore',
        'src/a.js',
        'src/deep/b.js',
        'ü ber.js',
      ]);
    });

    it('applies globs and folders, which do not bring ignored files back', async () => {
      assert.deepEqual((await finder.list(scope('*.js'))).sort(), [
        '.hidden/a.js',
        'src/a.js',
        'src/deep/b.js',
        'ü ber.js',
      ]);
      assert.deepEqual(await finder.list(scope('src/*.js')), ['src/a.js']);
      assert.deepEqual(await finder.list(scope('deep/*.{js,ts}', 'src')), ['src/deep/b.js']);
      assert.deepEqual(await finder.list(scope(undefined, '.hidden')), ['.hidden/a.js']);
    });

    it('searches text files with the same exclusions', async () => {
      const matches = await finder.search('(?i)^NEED.e$', scope(undefined));
      assert.deepEqual(
        matches.map(({ path, line, text }) => `${path}:${line}:${text}`),
        ['.hidden/a.js', 'keep.log', 'src/a.js', 'src/deep/b.js', 'ü ber.js'].map(
          (path) => `${path}:2:needle`,
        ),
      );
      assert.equal((await finder.search('needle', scope(undefined, 'src/a.js'))).length, 1);
    });

    it('names a bad regex or a missing folder', async () => {
      await assert.rejects(finder.search('(', scope(undefined)), /not a valid regex/);
      await assert.rejects(finder.list(scope(undefined, 'nowhere')), /does not exist/);
    });
  });
}

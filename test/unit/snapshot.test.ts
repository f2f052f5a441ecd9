import assert from 'node:assert/strict';
import { mkdirSync, rmSync, utimesSync } from 'node:fs';
import { DiskWorkspace } from '../../src/workspace/disk-workspace';
import { Snapshots } from '../../src/workspace/snapshot/snapshots';
import { Scratch } from '../support/scratch';

const FILES = { '.gitignore': 'out\n', a: 'a\n', 'sub/b': 'b\n', 'sub/c': 'c\n', out: 'built\n' };

function snapshotsOf(dir) {
  return new Snapshots(new DiskWorkspace(dir).roots, new Scratch().dir, {
    since: () => 0,
    also: () => [],
  });
}

async function textsIn(snapshot, paths) {
  const states = await snapshot.read(paths);
  return paths.map((path) => states.get(path)?.bytes.toString());
}

describe('a snapshot', () => {
  for (const hasGit of [true, false]) {
    it(`hashes, compares and reads what was there, ${hasGit ? 'with' : 'without'} git`, async () => {
      const project = hasGit ? new Scratch(FILES).commit() : new Scratch(FILES);
      project.write('sub/c', 'mine\n');
      const snapshots = snapshotsOf(project.dir);
      const before = await snapshots.take();
      await before.keep();
      project.write('a', 'A\n');
      project.write('sub/c', 'C\n');
      project.write('new', '');
      project.write('out', 'again\n');
      rmSync(project.path('sub/b'));
      utimesSync(project.path('.gitignore'), 1, 1);
      if (hasGit) project.commit();
      const after = await snapshots.take();
      assert.deepEqual(before.diff(after).sort(), ['a', 'new', 'sub/b', 'sub/c']);
      assert.ok(before.touchedIn(after).includes('.gitignore'));
      const paths = ['a', 'sub/b', 'sub/c', 'new'];
      const texts = ['a\n', 'b\n', 'mine\n', undefined];
      assert.deepEqual(await textsIn(before, paths), texts);

      const undone = new Map([...(await before.read(paths)), ['new', { kind: 'absent' }]]);
      assert.notEqual(after.hash(), before.hash());
      assert.equal(after.hash(undone), before.hash());
    });
  }

  it('takes a submodule that was never checked out for a plain folder', async () => {
    const project = new Scratch({ a: '' }).commit();
    project.git('update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},module`);
    mkdirSync(project.path('module'));
    const snapshots = snapshotsOf(project.dir);
    const before = await snapshots.take();
    project.write('module/b', '');
    assert.deepEqual(
      [[...before.files.keys()], before.diff(await snapshots.take())],
      [['a'], ['module/b']],
    );
  });

  it('reads through the attributes of its time, in a folder of a repository', async () => {
    const project = new Scratch({ 'app/.gitattributes': 'v ident\n', 'app/v': '$Id$\n' }).commit();
    rmSync(project.path('app/v'));
    project.git('checkout', 'app/v');
    const expanded = project.text('app/v');
    const before = await snapshotsOf(project.path('app')).take();
    project.git('rm', '-q', 'app/v', 'app/.gitattributes');
    project.write('app/other', '');
    assert.match(expanded, /Id: /);
    assert.deepEqual(await textsIn(before, ['v']), [expanded]);
  });
});

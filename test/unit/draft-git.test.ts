import assert from 'node:assert/strict';
import { onOneRoute, placeContract, useEnvironment } from '../support/sandbox';
import { Scratch } from '../support/scratch';
import { edit, read, shell, write } from '../support/scripted-server';

const drafted = (rig) =>
  rig.session.draft.changeset.all().map(({ path, next }) => `${path} ${next.bytes}`);
const told = (rig) =>
  rig
    .events('notice')
    .map(({ text }) => text)
    .join('\n');
const CHANGE_A = [read('a'), edit('a', 'old', 'new')];

function useGitSettings() {
  const home = new Scratch({
    '.gitconfig': '[user]\nname=T\nemail=t@example.com\n[core]\nexcludesFile=~/ignored\n',
    ignored: '*.mine\n',
  });
  useEnvironment(() => ({
    GIT_CONFIG_GLOBAL: home.path('.gitconfig'),
    HOME: home.dir,
    ...Object.fromEntries(
      ['AUTHOR', 'COMMITTER'].flatMap((who) => [
        [`GIT_${who}_NAME`, 'T'],
        [`GIT_${who}_EMAIL`, 't@example.com'],
      ]),
    ),
  }));
}

placeContract('git', ({ startRig }) => {
  useGitSettings();

  const LAYOUTS = {
    'a packed repository': (main) => {
      main.git('gc', '--quiet');
      return main;
    },
    'a folder of one': (main) => new Scratch({}, main.path('sub')),
    'a linked worktree': (main) => {
      const tree = new Scratch();
      main.git('worktree', 'add', tree.dir);
      return tree;
    },
    'a submodule': (main) => {
      const inner = new Scratch({ a: 'old\n' }).commit();
      main.git('-c', 'protocol.file.allow=always', 'submodule', 'add', inner.dir, 'module');
      return new Scratch({}, main.commit().path('module'));
    },
  };
  for (const [name, open] of Object.entries(LAYOUTS)) {
    it(`diffs, stashes and commits in ${name}, and alters nothing real`, async () => {
      const main = new Scratch({ a: 'old\n', 'sub/a': 'old\n' }).commit();
      const rig = await startRig(open(main));
      const before = [main.snapshot(), rig.project.snapshot()];
      const results = await rig.play(
        ...CHANGE_A,
        shell('git diff | tail -2; git stash -q; cat a; git stash pop -q; cat a'),
        shell('git commit -qam mine'),
        shell('git log -1 --format=%s; git status --short .'),
      );
      assert.equal(results[2], '-old\n+new\nold\nnew\nExit code: 0');
      assert.match(results[4], /^mine\nExit code: 0\nCommits.* stay there/);
      assert.match(told(rig), /Commits.* stay there/);
      assert.deepEqual(
        [drafted(rig), main.snapshot(), rig.project.snapshot()],
        [['a new\n'], ...before],
      );
    });
  }

  it('follows the real repository when the user commits', async () => {
    const rig = await startRig(new Scratch({ a: 'old\n' }).commit());
    await rig.play(...CHANGE_A, shell('git commit -qam mine'));
    rig.project.git('gc', '--quiet');
    assert.match((await rig.play(shell('git log -1 --format=%s')))[0], /^mine/);
    rig.project.write('b', '');
    rig.project.commit();
    const [seen] = await rig.play(shell('git log --format=%s; git status --short'));
    assert.match(seen, /^Commit\nCommit\n M a\nExit code: 0\n.*own commits and stash were dropped/);
  });

  it('ignores what git does, and no file that it tracks', async () => {
    const top = new Scratch({
      '.gitignore': 'dist\n*.gen\nbuild/\n',
      'pkg/.gitignore': '!build/\n',
      'pkg/a.gen': '',
      'pkg/dist/kept': '',
    }).commit();
    top.git('add', '-f', '.');
    top.write('.git/info/exclude', 'out\n');
    const rig = await startRig(new Scratch({}, top.path('pkg')));
    await rig.play(
      shell(
        'mkdir out build; for f in a.gen b.gen c.mine dist/kept dist/x out/x build/x; do printf 1 > $f; done',
      ),
    );
    assert.deepEqual(drafted(rig), ['a.gen 1', 'build/x 1', 'dist/kept 1']);
  });

  it('neither shows a tracked secret nor takes it for deleted', async () => {
    const project = new Scratch({
      a: 'old\n',
      'test/server.key': 'private',
      'test/t': '',
    }).commit();
    project.write('.env', 'private');
    const rig = await startRig(project, { checks: ['test -e a'] });
    const results = await rig.play(
      ...CHANGE_A,
      shell(
        'touch test/t; git status --short; git diff | grep -c private; grep -r private .; true',
      ),
    );
    assert.equal(results[2], ' M a\n0\nExit code: 0');
    assert.deepEqual([drafted(rig), rig.session.evidence.verdict.status], [['a new\n'], 'passed']);
  });
});

onOneRoute('stashes and commits on a draft', ({ startRig }) => {
  useGitSettings();

  it('keeps what is stashed in the draft, and out of the sight of commands until it is popped', async () => {
    const rig = await startRig(new Scratch({ a: 'old\n', mine: 'committed\n' }).commit());
    rig.project.write('mine', 'uncommitted\n');
    rig.project.write('untracked', 'mine\n');
    const [, , , , stashed] = await rig.play(
      ...CHANGE_A,
      write('b', 'B\n'),
      shell('git stash -qu'),
      shell('cat a mine; ls'),
    );
    assert.match(stashed, /^old\ncommitted\na\nmine\nExit code: 0\nUntil git stash pop/);
    assert.deepEqual(drafted(rig), ['a new\n', 'b B\n']);
    const [, popped] = await rig.play(
      shell('git stash pop -q; echo more >> a'),
      shell('cat a mine untracked b'),
    );
    assert.equal(popped, 'new\nmore\nuncommitted\nmine\nB\nExit code: 0');
    await rig.play(shell('git stash -q'), shell('git stash apply -q'), shell('echo last >> a'));
    await rig.play(shell('git stash -q'), shell('git update-ref -d refs/stash'));
    assert.deepEqual(drafted(rig), ['a new\nmore\nlast\n', 'b B\n']);
  });

  it("keeps the user's work that was committed to a branch and left there", async () => {
    const rig = await startRig(new Scratch({ a: 'old\n' }).commit());
    rig.project.write('a', 'mine\n');
    rig.project.write('untracked', 'mine\n');
    const results = await rig.play(
      shell('git checkout -qb wip; git add -A; git commit -qm wip'),
      shell('git checkout -q main'),
      shell('cat a; ls'),
    );
    assert.match(results[2], /^old\na\nExit/);
    assert.deepEqual(drafted(rig), []);
  });

  it('checks the draft, and not what a stash has left of it', async () => {
    const checks = ['grep -q old a'];
    const rig = await startRig(new Scratch({ a: 'old\n' }).commit(), { checks });
    await rig.play(...CHANGE_A, shell('git stash -q'));
    assert.equal(rig.session.evidence.verdict.status, 'failed');
  });
});

import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, symlinkSync, truncateSync, utimesSync } from 'node:fs';

import { placeContract, useEnvironment } from '../support/sandbox';
import { Scratch, until } from '../support/scratch';
import { call, edit, read, shell, write } from '../support/scripted-server';

const drafted = (rig) => rig.session.draft.changeset.all().map(({ path }) => path);
const standing = (rig) => {
  const [{ status, reason }] = rig.session.evidence.verdict.checks;
  return `${status}: ${reason}`;
};
const told = (rig) =>
  rig
    .events('notice')
    .map(({ text }) => text)
    .join('\n');

/** With an editable install of `project`, by a path or by a finder, and a script that imports it. */
function makeVenv(venv, project) {
  execSync(`python3 -m venv --without-pip ${venv.dir}`);
  const packages = `lib/${readdirSync(venv.path('lib'))[0]}/site-packages`;
  venv.write(
    `${packages}/__editable__.m.pth`,
    `${project.path('src')}\nimport __editable___n_finder\n`,
  );
  venv.write(
    `${packages}/__editable___n_finder.py`,
    `import sys, importlib.util as u\nclass F:\n  def find_spec(n, p, t=None): return u.spec_from_file_location(n, '${project.path('n.py')}') if n == 'n' else None\nsys.meta_path.append(F)\n`,
  );
  venv.write('bin/check', `#!${venv.path('bin/python')}\nimport m, n\nassert m.X + n.X == 4\n`);
  chmodSync(venv.path('bin/check'), 0o755);
}

placeContract('the checkout as a draft sees it', ({ startRig, isPlain, isOverlay }) => {
  useEnvironment(() => ({
    XDG_CACHE_HOME: new Scratch().dir,
    APP_MODE: 'test',
    APP_TOKEN: 'private',
    APP_DB: 'db://me:private@host',
  }));

  for (const hasGit of [true, false]) {
    it(`has a package's hoisted modules and linked siblings, ${hasGit ? 'with' : 'without'} git`, async () => {
      const top = new Scratch({
        'package.json': '{"workspaces":["packages/*"]}',
        '.gitignore': 'node_modules\n',
        '.env': 'private',
        'node_modules/seven/index.js': 'module.exports = 7;',
        'packages/lib/index.js': 'module.exports = require("app") * require("seven");',
        'packages/app/index.js': 'module.exports = 1;',
      });
      symlinkSync('../packages/lib', top.path('node_modules/lib'));
      symlinkSync(top.path('packages/app'), top.path('node_modules/app'));
      const rig = await startRig(
        new Scratch({}, (hasGit ? top.commit() : top).path('packages/app')),
      );
      const before = top.snapshot();
      const results = await rig.play(
        read('index.js'),
        edit('index.js', '1', '6'),
        shell(`node -p "require('lib')"; grep -rs private ../..; echo x > ../../lock`),
      );
      assert.equal(
        results[2],
        '42\nExit code: 0\nLeft out of the draft: ../../lock is outside the workspace.',
      );
      assert.deepEqual(top.snapshot(), before);
    });
  }

  it('has the draft of every root', async () => {
    const both = new Scratch({ 'one/a': '', 'two/b': 'old\n' });
    const rig = await startRig(both);
    const roots = ['one', 'two'].map((name) => ({ name, dir: both.path(name) }));
    rig.host.workspace.roots.splice(0, 1, ...roots);
    rig.newChat();
    const results = await rig.play(
      read('two/b'),
      edit('two/b', 'old', 'new'),
      shell('cat ../two/b | tee ../two/c'),
    );
    assert.match(results[2], /^new\nExit code: 0\n/);
    assert.deepEqual([drafted(rig), both.has('two/c')], [['two/b', 'two/c'], false]);
  });

  for (const where of ['tools/py311', '.env', 'outside']) {
    it(`imports the draft through a venv in ${where}`, async () => {
      const project = new Scratch({
        '.gitignore': 'py311\n.env\n',
        'src/m.py': 'X = 1\n',
        'n.py': 'X = 1\n',
      });
      const venv = where === 'outside' ? new Scratch() : new Scratch({}, project.path(where));
      makeVenv(venv, project);
      const check = where === 'outside' ? venv.path('bin/check') : `${where}/bin/check`;
      const rig = await startRig(project, {
        checks: [check],
        home: new Scratch().path('Application Support'),
      });
      await rig.play(
        read('src/m.py'),
        read('n.py'),
        edit('src/m.py', '1', '2'),
        edit('n.py', '1', '2'),
      );
      assert.equal(standing(rig), 'passed: undefined');
    });
  }

  it('never passes through a way back to the real files', async () => {
    const outer = new Scratch({
      'p/.gitignore': 'build\nlocal.json\nnode_modules\n',
      'p/src/m.py': 'X = 1\n',
      'p/n.py': '',
      'p/a': 'old\n',
      'plug/node_modules/x': '',
    });
    const [project, venv] = [new Scratch({}, outer.path('p')), new Scratch()];
    makeVenv(venv, project);
    symlinkSync('p', outer.path('link'));
    symlinkSync(project.dir, outer.path('plug/node_modules/core'));
    project.write('build/Makefile', `all:\n\tgrep old ${outer.path('link/a')}\n`);
    project.write('node_modules/x', '');
    symlinkSync('../../plug', project.path('node_modules/plug'));
    project.write(
      't.py',
      'import subprocess, sys\nsubprocess.run([sys.executable, "-c", "import m; assert m.X == 1"], env={}, check=True)',
    );
    const checks = [
      'make -C build',
      'grep old node_modules/plug/node_modules/core/a',
      `${venv.path('bin/python')} t.py`,
    ];
    const rig = await startRig(project, { checks });
    await rig.play(
      read('a'),
      read('src/m.py'),
      edit('a', 'old', 'new'),
      edit('src/m.py', '1', '2'),
    );
    const passed = () =>
      rig.session.evidence.verdict.checks.filter(({ status }) => status === 'passed');
    assert.deepEqual(passed(), []);

    project.write('local.json', project.path('a'));
    const other = await startRig(project, { checks: ['grep old $(cat local.json)'] });
    await other.play(read('a'), edit('a', 'old', 'new'));
    assert.match(standing(other), isPlain ? /^unverified.*local\.json/ : /^failed/);
  });

  it('builds what is out of date and no more, in a build folder that names the real one', async () => {
    const project = new Scratch({ '.gitignore': 'build\n', a: 'old\n', b: 'b\n' });
    project.write(
      'build/Makefile',
      `all: a b\na b: %: ${project.dir}/%\n\t@cp $< ${project.path('build')}/$@; echo made $@\n`,
    );
    for (const name of ['a', 'b']) utimesSync(project.path(name), 1, 1);
    execSync('make -C build', { cwd: project.dir });
    const [rig, before] = [await startRig(project), project.snapshot()];
    const make = shell('make -sC build; cat build/a');
    const results = await rig.play(
      read('a'),
      edit('a', 'old', 'new'),
      make,
      read('build/a'),
      edit('a', 'new', 'old'),
      make,
    );
    assert.deepEqual(
      [results[2], results[3], results[5]],
      ['made a\nnew\nExit code: 0', '1\tnew', 'made a\nold\nExit code: 0'],
    );

    assert.deepEqual(project.snapshot(), before);
  });

  it('has empty folders, and goes on past what cannot be read, written or named', async () => {
    const project = new Scratch({
      '.gitignore': 'data\n',
      'data/lock': 'x',
      'data/db/a': '',
      'dir/kept': '',
    });
    mkdirSync(project.path('empty'));
    for (const path of ['data/lock', 'data/db']) chmodSync(project.path(path), 0);
    const rig = await startRig(project);
    const results = await rig
      .play(
        shell("ls -d empty data/*; mkdir L; touch L/x $'caf\\xe9'; chmod 555 L; chmod 0 dir"),
        shell('ls L; ls | wc -l'),
      )
      .finally(() => chmodSync(project.path('data/db'), 0o700));
    assert.match(
      results[0],
      /^data\/db\ndata\/lock\nempty\nExit code: 0\nLeft out of the draft: the name of caf/,
    );
    assert.deepEqual([results[1], drafted(rig)], ['x\n4\nExit code: 0', ['L/x']]);
  });

  it('replaces a link by a copy of its folder', async () => {
    const rig = await startRig({ 'd/a': 'a' });
    symlinkSync('d', rig.project.path('ln'));
    await rig.play(shell('rm ln && cp -r d ln'));
    assert.deepEqual(await rig.play(shell('test ! -L ln && cat ln/a')), ['a\nExit code: 0']);
    rig.session.draft.review.decideRest('accepted');
    await rig.session.draftWork.settle();
    assert.deepEqual(Object.keys(rig.project.snapshot()), ['d', 'd/a', 'ln', 'ln/a']);
  });

  it('has no link that leads to a real file', async () => {
    const outer = new Scratch({ 'project/dir/a': 'real' });
    const rig = await startRig(new Scratch({}, outer.path('project')));
    const links = {
      abs: rig.project.path('dir'),
      round: '../project/dir',
      far: outer.path('via'),
      up: outer.dir,
    };
    symlinkSync(rig.project.path('dir'), outer.path('via'));
    for (const [name, target] of Object.entries(links)) symlinkSync(target, rig.project.path(name));
    await rig.play(shell('for f in abs/a round/a far/a up/project/dir/a; do echo x >> $f; done'));
    assert.deepEqual([drafted(rig), rig.project.text('dir/a')], [['dir/a'], 'real']);
  });

  it("has the user's environment less its secrets, and says when one is missed", async () => {
    const checks = ['node t.js'];
    const rig = await startRig(
      { 't.js': 'if (!process.env.APP_TOKEN) throw "Set APP_TOKEN"' },
      { checks },
    );
    const [seen] = await rig.play(shell('env | grep ^APP_'), write('a', ''));
    assert.equal(seen, 'APP_MODE=test\nExit code: 0');
    assert.match(standing(rig), /^unverified: It may need APP_TOKEN/);
  });

  it('does not fail a check for want of a hidden file, or excuse another failure by it', async () => {
    const rig = await startRig({ '.env': 'A=1' }, { checks: ['test ! -e b && . ./.env'] });
    await rig.play(write('a', ''));
    assert.match(standing(rig), /^unverified: It (may need|needs) \.env, /);
    await rig.play(write('b', ''));
    assert.match(standing(rig), /^failed/);
  });

  it(isOverlay ? 'says that it cannot rename a folder' : 'renames a folder', async () => {
    const rig = await startRig(
      { 'dir/a': '' },
      { checks: [`node -e "fs.renameSync('dir', 'x'); fs.renameSync('x', 'dir')"`] },
    );
    await rig.play(write('a', ''));
    assert.match(standing(rig), isOverlay ? /^unverified: The overlay cannot rename/ : /^passed/);
  });

  it('reaches its own dev server, and says who else can', async () => {
    const serve = `node -e "http.createServer((_, r) => r.end('served')).listen(0, '127.0.0.1', function () { console.log(this.address().port) })"`;
    const rig = await startRig();
    await rig.play(shell(serve, { background: true }));
    const port = Number(await until(() => rig.session.jobs.get('1').output.read(0, 9)));
    const [seen] = await rig.play(
      shell(`node -e "http.get('http://127.0.0.1:${port}', (r) => r.pipe(process.stdout))"`),
    );
    assert.equal(seen, 'served\nExit code: 0');
    assert.match(told(rig), isPlain ? /^$/ : /next commands can reach.*with Open Preview/);
  });

  it('warns of half a move, and of a compiled program', async () => {
    const rig = await startRig({
      '.gitignore': '*.db\n',
      'a/code': 'x',
      'a/my.db': '',
      'b/code': 'y',
      'b/big': '',
      'c/code': 'z',
      'c/id.pem': '',
      'd/1': '',
      'd/2': '',
    });
    truncateSync(rig.project.path('b/big'), 11 * 2 ** 20);
    await rig.play(shell('mkdir new; mv a b c new; rm d/1; cp /bin/sh program'));
    const { warnings } = rig.session.draft.review;
    assert.deepEqual(
      warnings.map((text) => text.replace(/[.:] .*/, '')),
      [
        'program is a compiled program',
        'a/my.db will stay in a',
        'b/big will stay in b',
        'c/id.pem will stay in c',
      ],
    );
  });

  it(
    isPlain
      ? 'names the real files that an absolute path changed'
      : 'drafts what an absolute path changed',
    async () => {
      const rig = await startRig({ a: '' });
      await rig.play(shell(`echo x > ${rig.project.path('a')}`), call('list_files'));
      assert.deepEqual(
        [drafted(rig), /Real files changed.*: a\./.test(told(rig))],
        isPlain ? [[], true] : [['a'], false],
      );
    },
  );
});

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';

import { AutoProof } from '../../src/session/auto-proof';
import { packageRoot } from '../../src/util/assets';
import { jsonLines, startCli, startRun } from '../support/cli';
import { useRigs } from '../support/rig';
import { Scratch, until } from '../support/scratch';
import { call, read, say, together, write } from '../support/scripted-server';

const lib = (parts) =>
  `${Object.entries(parts)
    .map(([name, body]) => `exports.${name} = ${body};`)
    .join('\n//\n')}\n`;
const testOf = (cases, top = '') =>
  `const { test } = require('node:test');\nconst assert = require('node:assert');\nconst lib = require('./lib.js');\n${top}\n${Object.entries(
    cases,
  )
    .map(([name, truth]) => `test('${name}', () => assert.ok(${truth}));\n`)
    .join('')}`;
const scripts = (all) => JSON.stringify({ scripts: all });
const BASE = {
  'package.json': scripts({ test: 'node --test' }),
  'lib.js': lib({ a: 1, b: 1, c: 1 }),
  'old.test.js': testOf({ loads: 'lib.a' }),
};
const FIX = { 'lib.js': lib({ a: 2, b: 2, c: 1 }), 'a.test.js': testOf({ a: 'lib.a === 2' }) };

function changed(base, change) {
  const project = new Scratch(base).commit();
  for (const [path, text] of Object.entries(change)) {
    if (text === undefined) rmSync(project.path(path));
    else project.write(path, text);
  }
  return project;
}

async function prove(project, flags = [], env = {}) {
  const done = await startCli(['prove', '--json', ...flags], { cwd: project.dir, env }).done;
  assert.ok(done.stdout, done.stderr);
  const report = JSON.parse(done.stdout);
  const marks = [
    ...report.tests.map(({ path, without }) => `${path} ${without}`),
    ...report.hunks.map(({ path, line, status }) => `${path}:${line} ${status}`),
  ];
  return { ...done, report, marks };
}

describe('redline prove', function () {
  this.timeout(240_000);
  const DIRECT = ['--check', 'node --test'];

  it('marks each test file and hunk, and leaves the files and git as they were', async () => {
    const project = changed(
      { ...BASE, 'notes.md': 'a\n', 'said.js': '// old\nexports.x = 1;\n' },
      {
        ...FIX,
        'notes.md': 'b\n',
        'said.js': '/* new */\nexports.x = 1;\n',
        'extra.js': 'exports.e = 1;\n',
        'extra.test.js': testOf({ extra: 'e' }, "const { e } = require('./extra.js');"),
        'old.test.js': testOf({ loads: 'lib.a', more: 'lib.c' }),
      },
    );
    utimesSync(project.path('package.json'), 1, 1);
    const everything = () =>
      execFileSync('sh', ['-c', 'find . -type f -printf "%p %s %T@\\n" | sort'], {
        cwd: project.dir,
      }).toString();
    const before = everything();
    const { status, marks, report } = await prove(project, DIRECT);
    assert.deepEqual(marks, [
      'a.test.js fails',
      'extra.test.js does-not-load',
      'old.test.js passes',
      'extra.js:1 breaks',
      'lib.js:1 tested',
      'lib.js:3 unnoticed',
    ]);
    assert.deepEqual(
      report.leftOut.map(({ path }) => path),
      ['notes.md', 'said.js'],
    );
    assert.deepEqual(
      [status, report.version, report.checks],
      [0, 1, [{ command: 'node --test', status: 'passed' }]],
    );
    assert.equal(everything(), before);
  });

  it('names the cause of a failure on a copy, and leaves no chat and no scratch files', async () => {
    const home = new Scratch();
    const env = { REDLINE_ISOLATION: 'copy', REDLINE_HOME: home.dir };
    const project = changed(BASE, { 'lib.js': lib({ a: 0, b: 1, c: 2 }) });
    const { status, report } = await prove(project, [...DIRECT, '--find-cause'], env);
    assert.deepEqual([status, report.cause.hunks.map(({ line }) => line)], [4, [1]]);
    assert.deepEqual(
      Object.keys(home.snapshot()).filter((path) => /\/chats|^proofs\//.test(path)),
      [],
    );
  });

  it('finds its checks, reads as a report, and under --strict fails for an unnoticed hunk of a branch', async () => {
    const project = new Scratch(BASE).commit();
    project.git('branch', 'start');
    for (const [path, text] of Object.entries(FIX)) project.write(path, text);
    project.commit();
    const { status, stdout } = await startCli(['prove', '--strict', '--base', 'start'], {
      cwd: project.dir,
    }).done;
    assert.match(
      stdout,
      /^Passed · npm test.*\n.*a.test.js: fails without the change.*\n.*\n {2}lib.js:3: no test notices this\n1 test file fails without the change · 1 of 2 hunks tested · 1 unnoticed\n$/,
    );
    assert.equal(status, 4);
  });

  it('exits with 2 without a check, a repository or a known base', async () => {
    for (const [project, flags, message] of [
      [new Scratch({ a: '' }).commit(), [], /No check/],
      [new Scratch(BASE), [], /not a git repository/],
      [new Scratch(BASE).commit(), ['--base', 'nowhere'], /nowhere/],
    ]) {
      const { status, stderr } = await startCli(['prove', ...flags], { cwd: project.dir }).done;
      assert.deepEqual([status, message.test(stderr)], [2, true], stderr);
    }
  });

  it('lets neither a linter nor another test file speak for a test', async () => {
    const project = changed(
      {
        ...BASE,
        'package.json': scripts({
          pretest: 'node lint.js',
          test: 'node --test a.test.js b.test.js',
        }),
        'lint.js': "process.exit(require('./lib.js').b - 2 && 1);\n",
        'a.test.js': testOf({}),
      },
      { ...FIX, 'b.test.js': testOf({ c: 'lib.c' }) },
    );
    assert.deepEqual((await prove(project)).marks, [
      'a.test.js fails',
      'b.test.js passes',
      'lib.js:1 tested',
      'lib.js:3 unnoticed',
    ]);
  });

  it('tells a failure from a file that does not load, in Mocha', async () => {
    const spec = (top, body) => `${top}\nit('works', () => require('node:assert').ok(${body}));\n`;
    const project = changed(
      {
        '.gitignore': 'node_modules\n',
        'lib.js': BASE['lib.js'],
        'package.json': scripts({ test: 'mocha --reporter dot --bail test/' }),
      },
      {
        'lib.js': lib({ a: 2, b: 1, c: '{ deep: 1, er: {} }' }),
        'test/a b.js': spec('', "require('../lib.js').a === 2"),
        'test/c.js': spec("const { x } = require('../lib.js').c.er;", '!x'),
      },
    );
    symlinkSync(join(packageRoot, 'node_modules'), project.path('node_modules'));
    assert.deepEqual((await prove(project)).marks, [
      'test/a b.js fails',
      'test/c.js does-not-load',
      'lib.js:1 tested',
      'lib.js:5 breaks',
    ]);
  });

  it('builds before each run, and takes a build that fails for no test', async () => {
    const project = changed(
      {
        '.gitignore': 'built.js\n',
        'package.json': scripts({ build: 'node make.js' }),
        'make.js':
          "const lib = require('./lib.js');\nlib.b.c.length;\nrequire('fs').writeFileSync('built.js', 'exports.a = ' + lib.a);\n",
        'lib.js': BASE['lib.js'],
        'test.js': "process.exit(require('./built.js').a - 2 && 1);\n",
      },
      { 'lib.js': lib({ a: 2, b: "{ c: '' }", c: 1 }) },
    );
    const { marks } = await prove(project, ['--check', 'npm run build', '--check', 'node test.js']);
    assert.deepEqual(marks, ['lib.js:1 tested', 'lib.js:3 breaks']);
  });

  it('marks a move and each of its edits, and names what has changed outside the workspace', async () => {
    const same = { x: 1, y: 1, z: 1 };
    const project = changed(
      {
        'app/lib.js': "module.exports = require('./old.js');\n",
        'app/old.js': lib({ a: 1, b: 1, ...same }),
        'app/a.test.js': FIX['a.test.js'],
        'other.js': '',
      },
      {
        'app/lib.js': "module.exports = require('./new ü.js');\n",
        'app/old.js': undefined,
        'app/new ü.js': lib({ a: 2, b: 2, ...same }),
        'other.js': '1',
      },
    );
    const { marks, report } = await prove({ dir: project.path('app') }, DIRECT);
    assert.deepEqual(marks, [
      'lib.js:1 breaks',
      'new ü.js:1 breaks',
      'new ü.js:1 tested',
      'new ü.js:3 unnoticed',
    ]);
    assert.deepEqual(
      report.leftOut.map(({ path }) => path),
      ['../other.js'],
    );
  });

  it('gives unknown for what the time budget does not reach', async () => {
    const project = changed(BASE, FIX);
    const { report, status } = await prove(project, [
      ...DIRECT,
      '--strict',
      '--proof-minutes',
      '0.00001',
    ]);
    assert.deepEqual(
      [status, ...report.hunks.map(({ reason }) => reason)],
      [0, 'The time budget ran out.', 'The time budget ran out.'],
    );
  });

  it('does not pass a change to the check itself', async () => {
    const { status, marks } = await prove(
      changed(BASE, { 'package.json': scripts({ test: 'node --test old.test.js' }) }),
    );
    assert.deepEqual([status, marks], [4, ['package.json:1 unknown']]);
  });
});

describe('proof of a draft', function () {
  this.timeout(240_000);
  const rigs = useRigs();
  const OPTIONS = { reviewMode: 'draft', checks: ['node --test'] };
  // Only without a sandbox can a test remember its earlier runs.
  const UNCONFINED = {
    ...OPTIONS,
    unsandboxed: true,
    host: { sandbox: async () => ({ problem: 'None.' }) },
  };
  const steps = (change) => [
    together(read('lib.js'), read('old.test.js')),
    together(...Object.entries(change).map(([path, text]) => write(path, text))),
  ];
  const proveDraft = ({ session }) => session.prover.prove();
  const statuses = ({ hunks }) => hunks.map(({ status }) => status);

  it('is about the ticked hunks, goes stale with them, lasts through a restart, and reuses its runs', async () => {
    const rig = await rigs(BASE, OPTIONS);
    await rig.play(...steps(FIX));
    assert.deepEqual(statuses(await proveDraft(rig)), ['tested', 'unnoticed']);
    assert.equal((await proveDraft(rig)).runs, 0);
    rig.session.draft.review.decide('rejected', { path: 'lib.js', hunk: 1 });
    await rig.session.refresh();
    assert.ok(!rig.session.prover.isCurrent);
    assert.deepEqual(statuses(await proveDraft(rig)), ['tested']);
    await rig.session.close();
    rig.reopen();
    await rig.session.refresh();
    assert.ok(rig.session.prover.isCurrent);
    assert.deepEqual(rig.session.draft.review.decisions.flat().sort(), [
      'pending',
      'pending',
      'rejected',
    ]);
  });

  it('gives way to Accept, and gives unknown when the files change under it', async () => {
    const [started, release] = [new Scratch().path('started'), new Scratch()];
    const top = `const fs = require('node:fs'); if (lib.a === 1) { fs.writeFileSync(${JSON.stringify(started)}, ''); while (!fs.existsSync(${JSON.stringify(release.path('go'))})) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20); }`;
    const rig = await rigs({ ...BASE, 'old.test.js': testOf({ a: 'lib.a' }, top) }, UNCONFINED);
    const startProof = async () => {
      rmSync(started, { force: true });
      const proof = proveDraft(rig);
      await until(() => existsSync(started));
      return { proof };
    };
    await rig.play(...steps({ 'lib.js': lib({ a: 2, b: 1, c: 1 }) }));
    const first = await startProof();
    rig.project.write('other.js', '');
    release.write('go', '');
    assert.equal((await first.proof).hunks[0].reason, 'The files changed while it ran.');

    rmSync(release.path('go'));
    const second = await startProof();
    rig.session.draft.review.conclude(true);
    await rig.session.draftWork.settle();
    assert.deepEqual(
      [await second.proof, rig.project.text('lib.js')],
      [undefined, lib({ a: 2, b: 1, c: 1 })],
    );
  });

  it('follows redline run --prove, on real files too', async () => {
    const rig = await rigs(BASE);
    rig.server.script(...steps(FIX));
    const { status, stdout } = await startRun(rig, ['Go', '--yolo', '--prove', '--json']).done;
    const { proof } = jsonLines(stdout).find(({ type }) => type === 'proof');
    assert.deepEqual(
      [status, proof.tests[0].without, ...statuses(proof)],
      [0, 'fails', 'tested', 'unnoticed'],
    );
    assert.equal(rig.project.text('lib.js'), FIX['lib.js']);
  });

  it("is in a batch's report", async () => {
    const rig = await rigs(BASE);
    const out = new Scratch({
      'tasks.json': JSON.stringify([
        { name: 't', repo: rig.project.dir, task: 'Go', checks: ['node --test'] },
      ]),
    });
    rig.server.script(...steps(FIX));
    const flags = [
      '--base-url',
      rig.server.url,
      '--model',
      'scripted',
      '--out',
      out.dir,
      '--prove',
    ];
    await startCli(['batch', out.path('tasks.json'), ...flags]).done;
    assert.deepEqual(statuses(JSON.parse(out.text('t.json')).proof), ['tested', 'unnoticed']);
  });

  it('ranks the right fix above a wrong one that passes the old tests, and one that deletes a test', async () => {
    const rig = await rigs({ ...BASE, 'bug.test.js': testOf({ big: 'lib.a > 1' }) });
    const SCRIPTS = {
      deletes: [call('delete_file', { path: 'bug.test.js' })],
      wrong: steps({ 'lib.js': lib({ a: 3, b: 1, c: 1 }) }),
      right: steps({ 'lib.js': lib({ a: 2, b: 1, c: 1 }), 'a.test.js': FIX['a.test.js'] }),
    };
    const answer = ({ model }) => SCRIPTS[model].shift() ?? say('Done.');
    rig.server.script(...Array(8).fill(answer));
    const models = Object.keys(SCRIPTS).flatMap((name) => ['--attempt-model', name]);
    const { status, stdout, stderr } = await startRun(rig, [
      'Go',
      '--yolo',
      '--json',
      '--attempts',
      '3',
      '--check',
      'node --test',
      ...models,
    ]).done;
    const { attempts } = jsonLines(stdout).find(({ type }) => type === 'attempts');
    assert.deepEqual(
      [status, ...attempts.map(({ model }) => model)],
      [0, 'right', 'wrong', 'deletes'],
      stderr,
    );
    assert.equal(attempts[0].reason, 'Attempt 2 fails a.test.js of attempt 3.');
    assert.deepEqual(
      [rig.project.text('lib.js'), rig.project.has('bug.test.js')],
      [lib({ a: 2, b: 1, c: 1 }), true],
    );
    assert.ok(existsSync(join(rig.store.open(attempts[1].chat).folder, 'draft', 'draft.jsonl')));
  });
});

describe('a proof that cannot start', () => {
  const rigs = useRigs();

  it('names a shallow clone as the reason that it has no base', async () => {
    const origin = new Scratch(BASE).commit();
    origin.git('checkout', '-b', 'topic');
    origin.commit().commit();
    const clone = new Scratch();
    clone.git('clone', '--depth=1', '--no-single-branch', `file://${origin.dir}`, '.');
    const { stderr } = await startCli(['prove', '--base', 'origin/main'], { cwd: clone.dir }).done;
    assert.match(stderr, /This is a shallow clone. Run git fetch --unshallow/);
  });

  it('does not start by itself without a sandbox, even where altered code may run', async () => {
    const host = { sandbox: async () => ({ problem: 'There is none.' }) };
    const options = { reviewMode: 'draft', checks: ['node --test'], unsandboxed: true, host };
    const rig = await rigs(BASE, options);
    await rig.play(write('new.js', '1;\n'));
    assert.equal(rig.session.evidence.verdict.status, 'passed');
    await new AutoProof(rig.session).follow();
    assert.deepEqual(rig.events('proved'), []);
  });
});

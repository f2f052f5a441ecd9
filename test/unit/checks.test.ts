import assert from 'node:assert/strict';
import { execFile, execSync } from 'node:child_process';
import { chmodSync, cpSync, readFileSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { checkOf } from '../../src/checks/check';
import { verdictLine } from '../../src/checks/verdict-text';
import { CodingAgent } from '../../src/index';
import { findProgram } from '../../src/util/find-program';

import {
  BREAK,
  describeOn,
  HARMLESS,
  MEND,
  notesTo,
  PLACES,
  PROJECT,
  resultsOf,
  testOf,
  verdictOf,
  withScripts,
} from '../support/checked-project';
import { CLI, cleanEnvironment, jsonLines, rigFlags, startCli, startRun } from '../support/cli';
import { useRigs } from '../support/rig';
import { needsSandbox, useEnvironment } from '../support/sandbox';
import { isWindows, processesWith, Scratch, uniqueSeconds, until } from '../support/scratch';
import { call, edit, read, say, shell, write } from '../support/scripted-server';

const TEST = 'node --test';
const remove = (path) => call('delete_file', { path });
const DONE = say('Done.');
const reasonOf = (rig) => `${verdictOf(rig).status}: ${verdictOf(rig).checks[0].reason}`;
const choosing = (...checks) => ({
  checks: async () => ({
    checks: checks.map((check) => ({ ...checkOf(TEST), approved: true, ...check })),
    notices: [],
  }),
});

describeOn(['the real files', 'an overlay'], 'named checks', (options, place) => {
  const rigs = useRigs();
  const startRig = (files = PROJECT, checks = [TEST], { host, ...more } = {}) =>
    rigs(files, { ...options, checks, host: { ...options.host, ...host }, ...more });

  it('run unasked when the model finishes, and once for each content', async () => {
    const rig = await startRig();
    await rig.play(...HARMLESS);
    assert.match(verdictLine(verdictOf(rig)), /^Passed · node --test · 1 passed · [\d.]+ s$/);
    await rig.play(say('Just an answer.'));
    await rig.play(BREAK[1], edit('sum.js', 'a - b', 'a + b'), write('b.js', ''), remove('b.js'));
    assert.deepEqual([resultsOf(rig, 'redline').length, rig.approvals], [1, []]);
    assert.equal(rig.session.evidence.verdict.status, 'passed');
  });

  it('send a failure back with its test and message, and outrank what the agent ran', async () => {
    const rig = await startRig({ ...PROJECT, 'b.test.js': testOf('b', '') });
    await rig.play(...BREAK, shell(`${TEST} b.test.js`), DONE, ...MEND);
    assert.match(notesTo(rig)[0], /1 failed, 1 passed[\s\S]*- adds \(sum.test.js:3\)\n.*-1 == 5/);
    assert.deepEqual(
      verdictOf(rig).checks.map(({ command, status }) => `${command}: ${status}`),
      [`${TEST}: passed`],
    );
  });

  it('send it back three times at most, and once for the same content', async () => {
    const [busy, idle] = [await startRig(), await startRig()];
    await busy.play(...BREAK, DONE, ...[1, 2, 3].flatMap((n) => [write('n.js', `${n}`), DONE]));
    await idle.play(...BREAK);
    const counts = (rig) => [
      notesTo(rig).length,
      resultsOf(rig, 'redline').length,
      verdictOf(rig).status,
    ];
    assert.deepEqual(
      [counts(busy), counts(idle)],
      [
        [3, 4, 'failed'],
        [1, 1, 'failed'],
      ],
    );
  });

  const UNVERIFIED = {
    'no test ran': [[...BREAK, shell('rm sum.test.js')], /No test ran/],
    'every test is skipped': [
      [read('sum.test.js'), edit('sum.test.js', "'adds',", "'adds', { skip: true },")],
      /Every test was skipped/,
    ],
    'an edit alters the script': [
      [...BREAK, read('package.json'), edit('package.json', '--test', 'sum.js')],
      /alters the check/,
    ],
    'a command alters it before an edit': [
      [
        shell("sed -i 's/--test/sum.js/' package.json"),
        read('package.json'),
        edit('package.json', '"p"', '"q"'),
      ],
      /alters the check/,
    ],
  };
  for (const [name, [steps, reason]] of Object.entries(UNVERIFIED)) {
    it(`are unverified when ${name}`, async () => {
      const rig = await startRig(PROJECT, ['npm test']);
      await rig.play(...steps);
      assert.match(reasonOf(rig), /^unverified/);
      assert.match(reasonOf(rig), reason);
    });
  }

  it('let no doubt, pipe or || true hide a failure', async () => {
    const rig = await startRig(PROJECT, [
      'npm test',
      `${TEST} | tail -1`,
      `${TEST} >/dev/null || true`,
    ]);
    await rig.play(
      ...BREAK,
      read('package.json'),
      edit('package.json', '--test', '--test || true'),
    );
    assert.deepEqual(
      verdictOf(rig).checks.map(({ status }) => status),
      ['failed', 'failed', 'failed'],
    );
  });

  it('doubt a check that rewrites the code, and not one that writes a report', async () => {
    const [fixer, reporter] = [
      await startRig(PROJECT, ['echo // >> sum.js']),
      await startRig(PROJECT, ['date +%N > report.xml', 'true']),
    ];
    await fixer.play(...HARMLESS);
    await reporter.play(...HARMLESS);
    await reporter.play(BREAK[1]);
    assert.match(reasonOf(fixer), /^unverified: sum.js changed while it ran/);
    assert.equal(verdictOf(reporter).status, 'passed');
  });

  it('go stale when any source changes, and are fresh when it is back', async () => {
    const project = new Scratch({ ...PROJECT, 'kept.log': 'a', 'run.sh': '' });
    symlinkSync('sum.js', project.path('link.js'));
    new Scratch({ a: 'a' }, project.path('sub')).commit();
    project.commit().git('add', '-f', 'kept.log');
    const rig = await startRig(project, ['true']);
    await rig.play(...HARMLESS);
    const statusAfter = async (command) => {
      execSync(command, { cwd: project.dir });
      await rig.session.refresh();
      return rig.session.evidence.verdict.status;
    };
    for (const [change, undo] of [
      ['echo > new.js', 'rm new.js'],
      ['printf b > kept.log', 'printf a > kept.log'],
      [
        'git update-index --assume-unchanged sum.test.js; echo >> sum.test.js',
        'truncate -s -1 sum.test.js',
      ],
      ['printf b > sub/a', 'printf a > sub/a'],
      ['mv run.sh o.log', 'mv o.log run.sh'],
      ['chmod +x run.sh', 'chmod -x run.sh'],
      ['ln -sf run.sh link.js', 'ln -sf sum.js link.js'],
      ["cp sum.js o.log; echo '// Mine.' | cat - o.log > sum.js", 'cp o.log sum.js'],
    ]) {
      assert.deepEqual(
        [await statusAfter(change), await statusAfter(undo)],
        ['stale', 'passed'],
        change,
      );
    }
    assert.equal(
      await statusAfter(
        'echo > ignored.log; git -c user.name=T -c user.email=t@example.com commit -qam x',
      ),
      'passed',
    );
  });

  it('pass the gate, and never run in an untrusted workspace', async () => {
    const denied = await startRig(PROJECT, ['sudo true']);
    await denied.play(...HARMLESS);
    assert.match(reasonOf(denied), /^unverified: It did not run. Refused/);

    const rig = await startRig();
    await rig.play(...HARMLESS);
    rig.settings.trusted = false;
    await assert.rejects(rig.session.checkNow(), /untrusted/);
    await rig.play(BREAK[1]);
    assert.deepEqual([denied.events('ran').length, rig.events('ran').length], [0, 1]);
  });

  it('run in their folder, within their time, and can be stopped', async () => {
    const seconds = uniqueSeconds();
    const host = choosing(
      { command: 'test -f inner.txt', folder: 'web' },
      { command: 'sleep 60', seconds: 0.2 },
      { folder: 'gone' },
      { command: `echo begun; sleep ${seconds}` },
    );
    const rig = await startRig({ ...PROJECT, 'web/inner.txt': '' }, [], { host });
    rig.chat.onLive.add(({ tail }) => tail?.includes('begun') && rig.session.checks.checker.stop());
    await rig.play(...HARMLESS);
    assert.deepEqual(
      verdictOf(rig).checks.map(({ reason, status }) => reason ?? status),
      [
        'It did not end within its time limit.',
        'It did not run. Its folder, gone, does not exist.',
        'It was stopped.',
        'passed',
      ],
    );
    assert.deepEqual(processesWith(seconds), []);
  });

  if (place === 'the real files') {
    it('run again on content that failed, once it has been built', async () => {
      const rig = await startRig({ ...PROJECT, Makefile: 'build:\n\tmkdir dist\n' }, [
        'test -d dist',
      ]);
      await rig.play(...HARMLESS, DONE, shell('make build'));
      assert.equal(verdictOf(rig).status, 'passed');
    });
    return;
  }

  it('say which failures were there before the draft, from one run on the base', async () => {
    const rig = await startRig({ ...PROJECT, 'old.test.js': testOf('is old', 'assert.fail();') });
    await rig.play(...BREAK, DONE, ...MEND);
    assert.match(
      notesTo(rig)[0],
      /- adds \(sum.test.js:3\)\n[\s\S]*- is old .* \[failed before\][\s\S]*1 of these failures was there/,
    );
    assert.match(notesTo(rig)[1], /This failure was there before the change/);
    assert.deepEqual([verdictOf(rig).status, resultsOf(rig, 'base').length], ['failed', 1]);
  });

  it('never see what the agent left behind', async () => {
    const files = { ...PROJECT, 'node_modules/dep/n': '1' };
    const checks = ['grep 2 node_modules/dep/n', 'test -f a.log', 'test -d empty', 'test -f gen/7'];
    const rig = await startRig(files, checks);
    await rig.play(
      ...HARMLESS,
      shell('echo 2 > node_modules/dep/n; touch a.log; mkdir empty'),
      shell('mkdir gen && cd gen && touch $(seq 2001)'),
    );
    assert.deepEqual(
      verdictOf(rig).checks.map(({ status }) => status),
      checks.map(() => 'failed'),
    );
  });

  it('never see what they built from other content', async () => {
    const rig = await startRig(PROJECT, ['mkdir -p dist; cp *.js dist; test -f dist/new.js']);
    await rig.play(...HARMLESS, write('new.js', ''));
    assert.equal(verdictOf(rig).status, 'passed');
    rig.session.draft.review.decide('rejected', { path: 'new.js' });
    await until(() => rig.session.evidence.verdict.status === 'stale');
    await rig.session.checkNow();
    assert.equal(rig.session.evidence.verdict.status, 'failed');
  });

  it('see what an install brought, until it is patched', async () => {
    const source = new Scratch({
      'package.json': '{"name":"dep","version":"1.0.0"}',
      'index.js': 'module.exports = 1;',
    });
    execSync('npm pack', { cwd: source.dir, stdio: 'pipe' });
    const files = { ...PROJECT, 'dep.tgz': source.bytes('dep-1.0.0.tgz') };
    const rig = await startRig(files);
    await rig.play(
      write('dep.test.js', testOf('dep', "assert.equal(require('dep'), 1);")),
      DONE,
      shell('npm install --offline --no-audit --no-save ./dep.tgz 2>&1 | tail -1'),
    );
    assert.deepEqual(
      resultsOf(rig, 'redline').map(({ outcome }) => outcome),
      ['failed', 'passed'],
    );
    assert.equal(verdictOf(rig).status, 'passed');
    await rig.play(
      edit('dep.test.js', ', 1)', ', 2)'),
      shell('sed -i s/1/2/ node_modules/dep/index.js'),
    );
    assert.match(reasonOf(rig), /^unverified.*node_modules\/dep\/index.js/);
  });

  it("see no old output beside an install, be it their own or the agent's", async () => {
    const rig = await startRig(PROJECT, ['mkdir -p dist; cp *.js dist; test -f dist/new.js']);
    await rig.play(
      ...HARMLESS,
      write('new.js', ''),
      shell('node -v && { npm ci --offline || npm install --offline --no-audit; }'),
      shell('mkdir dist; touch dist/new.js a.log'),
    );
    assert.equal(verdictOf(rig).status, 'passed');
    rig.session.draft.review.decide('rejected', { path: 'new.js' });
    await rig.session.checkNow();
    assert.equal(rig.session.evidence.verdict.status, 'failed');
    await rig.session.draftWork.settle();
    assert.deepEqual(rig.session.chat.ledger.lastSteps, [
      { kind: 'install', command: 'npm ci --offline || npm install --offline --no-audit' },
    ]);
  });

  it('doubt what an install built from sources that have changed since', async () => {
    const files = {
      ...PROJECT,
      'package.json': withScripts({ prepare: 'mkdir -p dist && cp sum.js dist' }),
    };
    const rig = await startRig(files, ["grep 'a + b' dist/sum.js"]);
    await rig.play(...HARMLESS, shell('npm install --offline --no-audit'));
    assert.equal(verdictOf(rig).status, 'passed');
    await rig.play(BREAK[1]);
    assert.match(reasonOf(rig), /^unverified.*dist\/sum.js/);
  });

  it("do not see the user's old build of a source that the draft deletes", async () => {
    const files = {
      ...PROJECT,
      'src/a/h.ts': '',
      'dist/a/h.js': '',
      'dist/h.js': '',
      'dist/a/hat.js': '',
    };
    const rig = await startRig(files, [
      'test -f dist/a/h.js',
      'test -f dist/h.js -a -f dist/a/hat.js',
    ]);
    await rig.play(shell('mv src/a/h.ts src/a/helper.ts'));
    assert.deepEqual(
      verdictOf(rig).checks.map(({ status }) => status),
      ['failed', 'passed'],
    );
    assert.deepEqual(rig.session.draft.paths, ['src/a/h.ts', 'src/a/helper.ts']);
  });

  const MAKE = {
    '.gitignore': 'out\n',
    Makefile:
      'test: out/t.sh\n\tsh out/t.sh\nout/t.sh: src/t.sh\n\tmkdir -p out && cp src/t.sh out\n',
    'src/t.sh': 'exit 1\n',
    'a.js': '',
  };
  for (const checks of [['make test'], []]) {
    it(`make notices every change of the draft, ${checks[0] ? 'named' : 'run by the agent'}`, async () => {
      const rig = await startRig(MAKE, checks);
      const buildForReal = () =>
        execSync('rm -rf out; make out/t.sh', { cwd: rig.project.dir, stdio: 'pipe' });
      await rig.play(
        read('src/t.sh'),
        edit('src/t.sh', '1', '0'),
        write('b.js', ''),
        shell('ls'),
        () => buildForReal() && shell('make test'),
      );
      assert.equal(verdictOf(rig).status, 'passed');
      await rig.play(edit('src/t.sh', '0', '1'), shell('make test'));
      assert.equal(verdictOf(rig).status, 'failed');
    });
  }

  it('Python notices a drafted file of the same size, in the same second', async () => {
    const rig = await startRig({ 'm.py': '' }, ['python3 -c "import m; assert m.X == 1"']);
    await rig.play(
      () => {
        rig.project.write('m.py', 'X = 1\n');
        execSync('python3 -m compileall -q m.py', { cwd: rig.project.dir });
        return read('m.py');
      },
      edit('m.py', '1', '2'),
    );
    assert.equal(verdictOf(rig).status, 'failed');
  });

  it('go stale when a drafted file is saved, before the review has followed it', async () => {
    const rig = await startRig(PROJECT, ['true']);
    await rig.play(...HARMLESS);
    rig.project.write('sum.js', PROJECT['sum.js'].replace('a + b', '0'));
    await rig.session.evidence.refresh();
    assert.equal(rig.session.evidence.verdict.status, 'stale');
  });

  it('stay passed after Accept, and after a restart', async () => {
    const rig = await startRig();
    await rig.play(...HARMLESS, write('new.js', ''));
    rig.reopen();
    await rig.session.refresh();
    assert.equal(rig.session.evidence.verdict.status, 'passed');
    await rig.session.draftWork.settle();
    assert.deepEqual(
      [rig.session.evidence.verdict.status, rig.project.has('new.js')],
      ['passed', true],
    );
  });
});

describeOn(['a copy'], 'named checks', (options) => {
  const rigs = useRigs();
  const startRig = (files = PROJECT, checks = [TEST], { host, ...more } = {}) =>
    rigs(files, { ...options, checks, host: { ...options.host, ...host }, ...more });

  it("do not doubt a package's record of where it came from", async () => {
    const rig = await startRig(PROJECT, ['true']);
    rig.project.write('env/a.dist-info/direct_url.json', `"file://${rig.project.dir}"`);
    await rig.play(...HARMLESS);
    assert.equal(verdictOf(rig).status, 'passed');
  });

  it('are unverified where there is no ripgrep to look for such a file', async () => {
    const rig = await startRig();
    rig.server.script(...HARMLESS);
    const flags = ['Go', '--json', '--patch', rig.home.path('p'), '--check', 'true'];
    const install = new Scratch();
    cpSync(dirname(CLI), install.path('dist'), {
      recursive: true,
      filter: (path) => basename(path) !== 'bin',
    });
    install.write('package.json', readFileSync(join(CLI, '../../package.json')));
    const bin = new Scratch();
    for (const name of ['bash', 'sh', 'cat', 'grep', 'cp', 'git'])
      symlinkSync(findProgram(name), bin.path(name));
    const { stdout } = await promisify(execFile)(
      process.execPath,
      [install.path('dist/redline.cjs'), 'run', ...flags, '--yolo', ...rigFlags(rig)],
      { env: cleanEnvironment({ PATH: bin.dir }) },
    ).catch((error) => error);
    assert.match(jsonLines(stdout).at(-1).checks[0].reason, /^Without ripgrep/);
  });

  it('are unverified when a source file leads to the real ones', async () => {
    const rig = await startRig();
    rig.project.write(
      'sum.test.js',
      PROJECT['sum.test.js'].replace('./sum', rig.project.path('sum')),
    );
    await rig.play(...BREAK);
    assert.match(
      reasonOf(rig),
      /^unverified.*real files, through the absolute path in sum.test.js/,
    );
  });
});

describeOn(['the real files'], 'a large project', () => {
  const startRig = useRigs();
  it('goes stale by the stamp of a file that was not read, and not by a scratch file', async () => {
    const many = Object.fromEntries(Array.from({ length: 1001 }, (_, n) => [`src/${n}.js`, 'a']));
    const project = new Scratch({ ...PROJECT, ...many }).commit();
    project.git('update-index', '--assume-unchanged', 'src/8.js');
    const rig = await startRig(project, { checks: ['true'] });
    // A file counts as old if it is two seconds older than the chat.
    const written = Date.now();
    await until(() => Date.now() > written + 2100);
    await rig.play(...HARMLESS);
    await rig.play(write('try.js', ''), remove('try.js'));
    assert.equal(rig.session.evidence.verdict.status, 'passed');
    for (const path of ['src/7.js', 'src/8.js']) {
      project.write(path, 'b');
      await rig.session.refresh();
      assert.equal(rig.session.evidence.verdict.status, 'stale', path);
      await rig.session.checkNow();
      assert.equal(rig.session.evidence.verdict.status, 'passed');
    }
  });
});

describe('installing for real', () => {
  needsSandbox({ overlay: true });
  const startRig = useRigs();
  const bin = new Scratch({ pip: '#!/bin/sh\n[ "$2" != blocked ] && touch "$2"\n' });
  chmodSync(bin.path('pip'), 0o755);
  useEnvironment(() => ({ PATH: `${bin.dir}:${process.env.PATH}` }));

  it('offers only what succeeded, and runs it through the gate and the sandbox', async () => {
    const [rig, outside] = [await startRig({}, { reviewMode: 'draft' }), new Scratch()];
    await rig.play(shell('pip install blocked | tail -1'), shell('pip install fetched'));
    await rig.session.draftWork.settle();
    assert.deepEqual(rig.session.chat.ledger.lastSteps, [
      { kind: 'install', command: 'pip install fetched' },
    ]);

    rig.settings.mode = 'restricted';
    const install = (command) => {
      rig.session.chat.emit({ type: 'last-steps', steps: [{ kind: 'install', command }] });
      return rig.session.draftWork.takeLastSteps([0]);
    };
    await assert.rejects(install('pip install more'), /Restricted mode/);
    await install(`touch ${outside.path('escaped')}`);
    assert.deepEqual([rig.project.has('more'), outside.has('escaped')], [false, false]);
  });
});

// The commands in these tests are bash's.
(isWindows ? describe.skip : describe)('checks outside the editor', () => {
  const startRig = useRigs();
  useEnvironment(() => ({ REDLINE_HOME: new Scratch().dir }));
  const run = async (steps, flags, files = PROJECT) => {
    const rig = await startRig(files);
    rig.server.script(...(typeof steps === 'function' ? steps(rig) : steps));
    const patch = flags.includes('--draft') ? ['--patch', rig.home.path('p')] : [];
    const done = await startRun(rig, ['Go', '--yolo', ...flags, ...patch]).done;
    return {
      ...done,
      rig,
      end:
        flags.includes('--json') && jsonLines(done.stdout).findLast(({ type }) => type === 'end'),
    };
  };

  it('exit with 4 unless every named check passed, and with 0 if none is named', async () => {
    const passed = await run(HARMLESS, ['--json', '--check', TEST, '--check', 'true']);
    assert.deepEqual(
      [passed.status, passed.end.verification, passed.end.checks],
      [
        0,
        'passed',
        [
          { command: TEST, status: 'passed' },
          { command: 'true', status: 'passed' },
        ],
      ],
    );
    const failed = await run(BREAK, ['--draft', '--check', TEST]);
    assert.equal(failed.status, 4);
    assert.match(
      failed.stderr,
      /\nFailed · node --test · 1 failed · .*\n +- adds \(sum.test.js:3\)/,
    );
    const empty = await run([shell('rm sum.test.js')], ['--json', '--check', TEST]);
    assert.deepEqual(
      [empty.status, empty.end.verification, empty.end.checks[0].status],
      [4, 'unchecked', 'unverified'],
    );
    const unnamed = await run(BREAK, ['--json']);
    assert.deepEqual(
      [unnamed.status, unnamed.end.checks, /"tool_result".*Exit code/.test(unnamed.stdout)],
      [0, [], false],
    );
  });

  it('are stale if a source changes while they run on a draft', async () => {
    const rig = await startRig(PROJECT);
    rig.server.script(...HARMLESS);
    const seconds = uniqueSeconds();
    const { done } = startRun(rig, [
      'Go',
      '--json',
      '--patch',
      rig.home.path('p'),
      '--check',
      `sleep ${seconds} || true`,
    ]);
    const [line] = await until(() => {
      const found = execSync('ps -A -o pid=,args=', { encoding: 'utf8' })
        .split('\n')
        .filter((row) => row.trim().endsWith(` sleep ${seconds}`));
      return found.length > 0 && found;
    });
    rig.project.write('sum.test.js', 'throw 1;');
    process.kill(Number.parseInt(line, 10));
    const { status, stdout } = await done;
    assert.deepEqual([status, jsonLines(stdout).at(-1).checks[0].status], [4, 'stale']);
  });

  it("take neither Redline's own output nor its own folder for a source", async () => {
    const rig = await startRig({ ...PROJECT, '.gitignore': '' });
    rig.server.script(...HARMLESS);
    const words = [
      process.execPath,
      CLI,
      'run',
      'Go',
      '--yolo',
      '--json',
      '--check',
      TEST,
      ...rigFlags(rig),
    ];
    const env = cleanEnvironment({ REDLINE_HOME: rig.project.path('state') });
    const line = '"$@" 2>&1 > out.json | cat > run.log';
    await promisify(execFile)('sh', ['-c', line, 'sh', ...words], { cwd: rig.project.dir, env });
    assert.equal(jsonLines(rig.project.text('out.json')).at(-1).verification, 'passed');
  });

  it('--check auto runs what it finds, and names what it leaves out', async () => {
    const files = {
      ...PROJECT,
      'package.json': withScripts({ test: TEST, lint: 'no-such-linter .' }),
    };
    const { end, stdout } = await run(HARMLESS, ['--json', '--check', 'auto'], files);
    assert.deepEqual(end.checks, [{ command: 'npm test', status: 'passed' }]);
    assert.match(stdout, /"notice".*no-such-linter is not installed/);
  });

  it('--check auto that finds nothing is no success', async () => {
    const { status, stderr } = await run([write('a.js', '')], ['--check', 'auto'], {});
    assert.deepEqual([status, /No check that can run was found/.test(stderr)], [4, true]);
  });

  it('say so when nothing changed, and refuse an empty check', async () => {
    const { status, stderr } = await run([], ['--check', 'false']);
    assert.deepEqual([status, /checks did not run/.test(stderr)], [0, true]);
    assert.equal((await run([], ['--check', ' '])).status, 2);
  });

  it('run for the library, without asking its callback', async () => {
    const [rig, asked] = [await startRig(PROJECT), []];
    rig.server.script(...BREAK);
    const approve = ({ type }) => asked.push(type) > 0;
    const agent = new CodingAgent({
      model: 'scripted',
      baseUrl: rig.server.url,
      root: rig.project.dir,
      checks: [TEST],
      approve,
    });
    const { verification, checks } = await agent.run('Go');
    assert.deepEqual(
      [verification, checks, asked],
      ['failed', [{ command: TEST, status: 'failed' }], ['edit']],
    );
  });

  it("run for a batch's task", async () => {
    const rig = await startRig(PROJECT);
    rig.server.script(...BREAK);
    const folder = new Scratch({
      't.json': JSON.stringify([{ name: 'a', repo: rig.project.dir, task: 'Go', checks: [TEST] }]),
    });
    const { status } = await startCli(
      ['batch', 't.json', '--base-url', rig.server.url, '--model', 'scripted'],
      { cwd: folder.dir },
    ).done;
    assert.deepEqual(
      [status, JSON.parse(folder.text('redline-out/a.json')).checks],
      [4, [{ command: TEST, status: 'failed', exitCode: 1 }]],
    );
  });

  it("need a worker's own rule if only its submitter named them", async () => {
    const options = {
      ...PLACES['a copy'],
      requestedChecks: ['id', 'echo allowed'],
      answers: 'nobody',
      allow: ['echo'],
    };
    const rig = await startRig(PROJECT, options);
    await rig.play(...HARMLESS);
    assert.deepEqual(
      verdictOf(rig).checks.map(({ status }) => status),
      ['unverified', 'passed'],
    );
  });

  it('leave an error that was caught in errors.log', async () => {
    const rig = await startRig({ ...PROJECT, 'Makefile/inside': '' });
    await startRun(rig, ['Go', '--check', 'auto']).done;
    assert.match(rig.home.text('errors.log'), /Looking for checks: Error: EISDIR/);
  });
});

import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../../src/util/assets';
import { startCli } from '../support/cli';
import { BASE, changed, DIRECT, FIX, lib, prove, scripts, testOf } from '../support/proving';
import { Scratch } from '../support/scratch';

const STRICT = [...DIRECT, '--strict'];
const SETTLE = `exports.settle = (order) => {
  if (order.refunded) {
    return -order.price;
  }
  order.visits += 1;
  console.debug(order);
  return order.price * 3;
};
`;

function withMocha(base, change) {
  const project = changed({ '.gitignore': 'node_modules\n', ...base }, change);
  symlinkSync(join(packageRoot, 'node_modules'), project.path('node_modules'));
  return project;
}
const spec = (body, top = '') =>
  `const lib = require('../lib.js');${top}\nit('works', () => require('node:assert').ok(${body}));\n`;

describe('redline prove', function () {
  this.timeout(240_000);

  it('marks each statement, gives faults that pass, and leaves the files and git as they were', async () => {
    const project = changed(
      { ...BASE, 'notes.md': 'a\n', 'said.js': '// old\nexports.x = 1;\n' },
      {
        'notes.md': 'b\n',
        'said.js': '/* new */\nexports.x = 1;\n',
        'order.js': SETTLE,
        'order.test.js': testOf(
          { total: 'settle({ price: 7 }) === 21' },
          "const { settle } = require('./order.js');",
        ),
        'old.test.js': testOf({ loads: 'lib.c', more: 'lib.b' }),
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
      'old.test.js passes',
      'order.test.js does-not-load',
      'order.js:1 tested',
      'order.js:2 unnoticed',
      'order.js:3 not-run',
      'order.js:5 unnoticed',
      'order.js:7 tested',
    ]);
    assert.deepEqual(report.tests[0].each, [{ name: 'more', without: 'passes' }]);
    assert.deepEqual(
      report.leftOut.map(({ path }) => path),
      ['notes.md', 'said.js'],
    );
    assert.deepEqual(
      [status, report.version, report.checks, report.hunks],
      [
        0,
        1,
        [{ command: 'node --test', status: 'passed' }],
        [{ path: 'order.js', line: 1, status: 'unnoticed' }],
      ],
    );
    assert.equal(everything(), before);
    for (const { status: mark, fault } of report.lines.filter((line) => line.fault)) {
      const { line, endLine, text } = fault;
      project.write(
        'order.js',
        SETTLE.split('\n')
          .toSpliced(line - 1, endLine - line + 1, text)
          .join('\n'),
      );
      const plain = spawnSync(process.execPath, ['order.test.js'], { cwd: project.dir });
      assert.equal(plain.status === 0, mark === 'unnoticed', text);
    }
  });

  it('takes redline.json from the base, and passes a change that adds it', async () => {
    const project = new Scratch(BASE).commit();
    project.write('redline.json', '{ "checks": ["true"] }');
    const { status, stdout } = await startCli(['prove', '--strict'], { cwd: project.dir }).done;
    assert.match(stdout, /^Passed · npm test.*redline\.json: It sets up Redline/s);
    assert.equal(status, 0);
  });

  it('finds its checks, and shows each gap of a branch with its code', async () => {
    const project = new Scratch(BASE).commit();
    project.git('branch', 'start');
    for (const [path, text] of Object.entries(FIX)) project.write(path, text);
    project.commit();
    const { status, stdout } = await startCli(['prove', '--strict', '--base', 'start'], {
      cwd: project.dir,
    }).done;
    assert.match(stdout, /^Passed · npm test/);
    assert.deepEqual(stdout.split('\n').slice(1), [
      'New tests:',
      '  a.test.js: "a" fails without the change',
      'Gaps:',
      '  lib.js:3: Tests still pass with `exports.b = 1` here',
      '      exports.b = 2;',
      'New tests fail on the old code · 1 of 2 lines tested · 1 gap',
      '',
    ]);
    assert.equal(status, 4);
  });

  it('names each old test that fails as it was written, is gone or is skipped', async () => {
    const old = {
      flipped: 'lib.a === 1',
      meant: 'lib.a < 2',
      gone: 'lib.b',
      waits: 'lib.b',
      moves: 'lib.c',
      stays: 'lib.c',
      tpyo: 'lib.b',
    };
    const now = testOf({
      flipped: 'lib.a === 2',
      meant: 'lib.a < 3',
      waits: 'lib.b',
      stays: 'lib.c',
      typo: 'lib.b',
    })
      .replace("test('waits", "test.skip('waits")
      .replace("test('meant", '// redline-ignore: the limit is now 3\n$&');
    const project = changed(
      {
        ...BASE,
        'old.test.js': testOf(old),
        'data.test.js': testOf({ data: "lib.a === require('./test/a.json')" }),
        'test/a.json': '1',
      },
      {
        'lib.js': lib({ a: 2, b: 1, c: 1 }),
        'old.test.js': now,
        'new.test.js': testOf({ moves: 'lib.c' }),
        'test/a.json': '2',
      },
    );
    const { status, marks, report } = await prove(project, STRICT);
    assert.deepEqual(
      marks.filter((mark) => mark.startsWith('old ')),
      [
        'old data fails',
        'old flipped fails',
        'old meant fails waived',
        'old gone gone',
        'old waits skipped',
      ],
    );
    assert.deepEqual([status, report.waivers.length], [4, 1]);
  });

  it("takes no old waiver, no neighbour's and no namesake for an excuse, and sees compiled tests", async () => {
    const above = (name, comment, text) =>
      text.replace(`test('${name}'`, `// redline-ignore: ${comment}\n$&`);
    const suite = (a, more) =>
      above(
        'old',
        'last year',
        testOf({ old: `lib.a === ${a}`, ship: `lib.a === ${a}`, tax: `lib.a === ${a}`, ...more }),
      );
    const project = changed(
      {
        '.gitignore': 'dist\n',
        'package.json': scripts({
          test: 'mkdir -p dist && cp src/* dist && node --test dist/*.test.js',
        }),
        'src/lib.js': lib({ a: 1 }),
        'src/a.test.js': suite(1, { works: 'lib.a > 0' }),
      },
      {
        'src/lib.js': lib({ a: 2 }),
        'src/a.test.js': above('tax', 'we ship abroad', suite(2)),
        'src/b.test.js': testOf({ works: 'true' }),
      },
    );
    assert.deepEqual(
      (await prove(project)).marks.filter((mark) => mark.startsWith('old ')),
      ['old old fails', 'old ship fails', 'old tax fails waived', 'old works gone'],
    );
  });

  it('passes a file that has moved, with a test that mocks the file system', async () => {
    const code =
      "const fs = require('node:fs');\nexports.c = 1;\nexports.d = 1;\nexports.put = () => {\n  return 0;\n};\n";
    const mocks = testOf(
      { puts: 'lib.put() === 3' },
      "require('node:test').mock.method(require('node:fs'), 'writeSync', (file) => file === 9 && 3);",
    ).replace('./lib', './src/lib');
    const project = changed(
      { ...BASE, 'lib.js': code },
      {
        'lib.js': undefined,
        'src/lib.js': code.replace('0', 'fs.writeSync(9)'),
        'old.test.js': BASE['old.test.js'].replace('./lib', './src/lib'),
        'a.test.js': mocks,
      },
    );
    const { status, marks } = await prove(project, STRICT);
    assert.deepEqual(
      [status, ...marks.slice(2)],
      [0, 'src/lib.js:5 tested', 'hunk src/lib.js:1 breaks'],
    );
  });

  it('passes honest work under --strict: a test, a rename, an unused import and a waived line', async () => {
    const code = (name, top, end) =>
      `${top}exports.c = 1;\nexports.f = (${name}) => {\n  return ${name} > 1;\n};\n${end}`;
    const project = changed(
      { ...BASE, 'lib.js': code('a', "const os = require('node:os');\n", '') },
      {
        'lib.js': code('b', '', '// redline-ignore: only for debugging\nexports.dump = () => 1;\n'),
        'a.test.js': testOf({ c: 'lib.c' }),
      },
    );
    const { status, marks, report } = await prove(project, STRICT);
    assert.deepEqual([status, marks, report.waivers.map(({ line }) => line)], [0, [], [5]]);
  });

  it('sees that a test needs what another has cached, and that .only drops the others, in Mocha', async () => {
    const cached =
      'let made;\nexports.get = () => {\n  if (made) return made;\n  made = { size: 0 };\n  made.size += 2;\n  return made;\n};\n';
    const base = {
      'lib.js': '',
      'package.json': scripts({ test: 'mocha --bail' }),
      'test/c.js': spec('true'),
    };
    const tests = { 'test/a b.js': spec('lib.get()'), 'test/b.js': spec('lib.get().size === 2') };
    const { report } = await prove(withMocha(base, { 'lib.js': cached, ...tests }));
    const { status, test } = report.lines.find(({ line }) => line === 5);
    assert.deepEqual([status, test], ['tested', 'test/b.js: works']);
    const only = await prove(
      withMocha(base, { 'test/a.js': spec('true').replace("it('works", "it.only('new") }),
    );
    assert.deepEqual(only.marks, ['old works gone']);
  });

  it('takes no proof from a test that fails only for want of another file', async () => {
    const base = {
      'lib.js': '',
      'package.json': scripts({ test: 'mocha' }),
      'test/a.js': spec('(process.ready = true)'),
    };
    const change = {
      'lib.js': 'exports.f = () => {\n  return 2;\n};\n',
      'test/b.js': spec('[lib.f()] && process.ready'),
    };
    assert.ok((await prove(withMocha(base, change))).marks.includes('lib.js:2 unnoticed'));
  });

  it('gives unknown where markers upset a test, and lets no linter speak', async () => {
    const reads = (text) =>
      `require('node:fs').readFileSync('lib.js', 'utf8') === ${JSON.stringify(text)}`;
    const lints = {
      'package.json': scripts({ pretest: 'node lint.js', test: 'node --test' }),
      'lint.js': `process.exit(${reads(FIX['lib.js'])} ? 0 : 1);\n`,
    };
    assert.deepEqual((await prove(changed({ ...BASE, ...lints }, FIX))).marks, [
      'a.test.js fails',
      'lib.js:1 tested',
      'lib.js:3 unnoticed',
    ]);
    const { report } = await prove(
      changed(BASE, { ...FIX, 'a.test.js': testOf({ same: reads(FIX['lib.js']) }) }),
      DIRECT,
    );
    assert.deepEqual(
      report.lines.map(({ reason }) => reason),
      Array(2).fill('With markers in the code, a.test.js: same fails.'),
    );
  });

  it('runs a check as it is written where its tests need the package manager', async () => {
    const test = testOf({ a: 'lib.a === 2 && process.env.npm_lifecycle_event' });
    const { marks } = await prove(
      changed(BASE, { 'lib.js': lib({ a: 2, b: 1, c: 1 }), 'a.test.js': test }),
    );
    assert.deepEqual(marks, ['a.test.js fails', 'lib.js:1 tested']);
  });

  it('builds before each run, and sees that an old build is not the change', async () => {
    const project = changed(
      {
        '.gitignore': 'built.js\n',
        'package.json': scripts({ build: 'cp lib.js built.js' }),
        'lib.js': BASE['lib.js'],
        'test.js': "process.exit(require('./built.js').a - 2 && 1);\n",
      },
      { 'lib.js': FIX['lib.js'], 'built.js': FIX['lib.js'] },
    );
    const [built, old] = [
      await prove(project, ['--check', 'npm run build', '--check', 'node test.js']),
      await prove(project, ['--check', 'node test.js']),
    ];
    assert.deepEqual(built.marks, ['lib.js:1 tested', 'lib.js:3 unnoticed']);
    assert.deepEqual(old.marks, ['lib.js:1 not-run', 'lib.js:3 not-run']);
  });

  it('takes out whole a deletion, a template and a script, and is not misled by hunks that need each other or a killed run', async () => {
    const guard = (line) => `exports.c = 1;\nexports.f = (n) => {\n${line}  return n;\n};\n`;
    const script = (top, end) => `set -u\n${top}true\ntrue\n${end}:\n`;
    const project = changed(
      {
        ...BASE,
        'lib.js': guard('  if (n < 0) return 0;\n'),
        'mail.txt': 'Hi\n',
        'run.sh': script('', ''),
        'a.test.js': testOf({
          mail: "/Hello/.test(require('node:fs').readFileSync('mail.txt'))",
          script: "require('node:child_process').execFileSync('sh', ['run.sh'])",
        }),
      },
      {
        'lib.js': guard(''),
        'mail.txt': 'Hello\n',
        'run.sh': script('RATE=7\n', 'echo "$RATE"\n'),
      },
    );
    assert.deepEqual((await prove(project, DIRECT)).marks, [
      'hunk lib.js:3 unnoticed',
      'hunk mail.txt:1 tested',
      'hunk run.sh:2 breaks',
      'hunk run.sh:5 unnoticed',
    ]);
    const killed = changed({ 'limit.txt': 'kill' }, { 'limit.txt': 'true' });
    const { marks } = await prove(killed, ['--check', 'sh -c "$(cat limit.txt) -9 \\$$"; exit $?']);
    assert.deepEqual(marks, ['hunk limit.txt:1 unknown']);
  });

  it('takes shipped code for code wherever it lies, and names what has changed outside the workspace', async () => {
    const project = changed(
      {
        'app/lib.js': "module.exports = require('./src/test/client.js');\n",
        'app/src/test/client.js': lib({ a: 1 }),
        'app/src/test/b.test.js': testOf({ b: true }).replace('./lib', '../../lib'),
        'app/src/test/helper.js': lib({ a: 1 }),
        'other.js': '',
      },
      {
        'app/src/test/client.js': lib({ a: 2 }),
        'app/src/test/helper.js': lib({ a: 2 }),
        'other.js': '1',
      },
    );
    const { marks, report } = await prove({ dir: project.path('app') }, DIRECT);
    assert.deepEqual(marks, ['src/test/client.js:1 unnoticed']);
    assert.deepEqual(
      report.leftOut.map(({ path }) => path),
      ['src/test/helper.js', '../other.js'],
    );
  });

  it('keeps the hunks of a file that is saved with LF where git writes CRLF', async () => {
    const project = changed(BASE, { 'lib.js': lib({ a: 2, b: 1, c: 2 }) });
    project.git('config', 'core.autocrlf', 'true');
    const { report, status } = await prove(project, [...STRICT, '--proof-minutes', '0.00001']);
    assert.deepEqual(
      [status, ...report.hunks.map(({ line, reason }) => `${line} ${reason}`)],
      [4, '1 The time budget ran out.', '5 The time budget ran out.'],
    );
  });

  it('names the cause of a failure on a copy, and leaves no chat and no scratch files', async () => {
    const home = new Scratch();
    const env = { REDLINE_ISOLATION: 'copy', REDLINE_HOME: home.dir };
    const project = changed(BASE, { 'lib.js': lib({ a: 2, b: 1, c: 0 }) });
    const { status, report } = await prove(project, [...DIRECT, '--find-cause'], env);
    assert.deepEqual([status, report.cause.hunks.map(({ line }) => line)], [4, [5]]);
    assert.deepEqual(
      Object.keys(home.snapshot()).filter((path) => /\/chats|^proofs\/|\.log$/.test(path)),
      [],
    );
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

  it('does not pass a change to the check itself', async () => {
    const { status, marks } = await prove(
      changed(BASE, { 'package.json': scripts({ test: 'node --test old.test.js' }) }),
    );
    assert.deepEqual([status, marks], [4, ['hunk package.json:1 unknown']]);
  });
});

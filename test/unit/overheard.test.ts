import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { openSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { verificationOf } from '../../src/chat/turn-summary';
import { stepsOf } from '../../src/exec/shell/steps';
import { byLineStatus, readRecord, withWatch } from '../../src/exec/shell/watch';

import {
  BREAK,
  describeOn,
  HARMLESS,
  MEND,
  notesTo,
  PROJECT,
  testOf,
  verdictOf,
  withScripts,
} from '../support/checked-project';
import { useRigs } from '../support/rig';
import { isWindows, Scratch } from '../support/scratch';
import { call, edit, read, shell, write } from '../support/scripted-server';

const TEST = 'node --test';
const script = (test) => ({ ...PROJECT, 'package.json': withScripts({ test }) });
const WITH_LINT = { ...PROJECT, Makefile: 'lint:\n\tnode --check sum.js\ntest:\n\tsleep 60\n' };
const lines = (...commands) => commands.map((command) => shell(command));

// The steps; the status, with a part of its reason; the project.
const HABITS = {
  'a pipe that hides the counts of a pass': [
    [...HARMLESS, shell(`cd . && ${TEST} 2>&1 | tail -1`)],
    'passed',
  ],
  'a pipe on a failure': [[...BREAK, shell(`${TEST} | tail -1`)], 'failed'],
  'a filter that finds nothing': [[...HARMLESS, shell(`${TEST} | grep 'not ok'`)], 'passed'],
  'a filter that leaves early': [[...HARMLESS, shell(`${TEST} 2>&1 | head -1`)], 'passed'],
  'a pipe that hides that no test ran': [
    [...BREAK, ...lines('rm sum.test.js', `${TEST} | tail -1`)],
    'unverified: No test ran',
  ],
  'a failure with its output and status thrown away': [
    [...BREAK, shell(`${TEST} >/dev/null 2>&1 || true`)],
    'failed',
  ],
  'a pass with || true': [
    [...HARMLESS, shell(`${TEST} || true`)],
    'unverified: hides its exit status',
  ],
  'a pass with a trailing echo': [
    [...HARMLESS, shell(`${TEST}; echo "exit $?"`)],
    'unverified: hides its exit status',
  ],
  'a script that hides the status': [
    [...HARMLESS, shell('npm test')],
    'unverified: script hides',
    script('node x.js || true'),
  ],
  'a script that runs nothing': [
    [...BREAK, shell('npm test')],
    'unverified: runs nothing',
    script('echo ok'),
  ],
  'a change after the tests, in their line': [
    [...HARMLESS, shell(`${TEST} && echo 'throw 1' > b.test.js`)],
    'unverified: Later commands',
  ],
  'a change that is undone after the tests': [
    [
      ...BREAK,
      shell(`cp sum.js o.log; sed -i 's/a - b/a + b/' sum.js; ${TEST} && mv o.log sum.js`),
    ],
    'unverified: Later commands',
  ],
  'an edit after a pass': [[...HARMLESS, shell(TEST), BREAK[1]], 'stale'],
  'a command that edits after a pass': [
    [...HARMLESS, ...lines(TEST, "sed -i 's/a + b/0/' sum.js")],
    'stale',
  ],
  'a scratch file that comes and goes after a pass': [
    [...HARMLESS, shell(TEST), write('try.js', '1'), call('delete_file', { path: 'try.js' })],
    'passed',
  ],
  'a failure, then a narrower pass': [
    [...BREAK, write('b.test.js', testOf('b', '')), ...lines(TEST, `${TEST} b.test.js`)],
    'failed',
  ],
  'a failure that is mended and not run again': [
    [...BREAK, shell(TEST), ...MEND],
    'failed: has not passed',
  ],
  'a failure, then the same check spelt otherwise': [
    [...BREAK, shell('npm test'), ...MEND, shell('CI=1 npm run test --silent | tail -3')],
    'passed',
  ],
  'a slip of the name, then a pass': [
    [...HARMLESS, ...lines('npm run tests', 'jest', `${TEST} nope.test.js`, TEST)],
    'passed',
  ],
  'a linter that passes when the tests are stale': [
    [...HARMLESS, shell(TEST), BREAK[1], shell('make lint')],
    'stale',
    { ...PROJECT, Makefile: 'lint:\n\tnode --check sum.js\n' },
  ],
  'an edit and the tests in one line': [
    [shell(`sed -i 's/Adds/Sums/' sum.js && CI=1 ${TEST} || exit 1`)],
    'passed',
  ],
  'a comparison with the stashed state': [
    [
      ...HARMLESS,
      shell(TEST),
      shell(
        `git stash || true; sed -i 's/a + b/0/' sum.js; ${TEST}; sed -i 's/=> 0/=> a + b/' sum.js; git stash pop`,
      ),
    ],
    'passed',
  ],
  'a failure in an inner shell, after a linter': [
    [...BREAK, ...lines('make lint', `timeout 60 bash -c '${TEST} | tail -20'`)],
    'failed',
    WITH_LINT,
  ],
  'a failure that writes a report elsewhere': [
    [
      ...BREAK,
      ...lines('make lint', `${TEST} --test-reporter tap --test-reporter-destination /dev/stdout`),
    ],
    'failed',
    WITH_LINT,
  ],
  'a run that hangs, after a linter': [
    [...HARMLESS, shell('make lint'), shell('make test', { timeout: 0.3 })],
    'unverified: time limit',
    WITH_LINT,
  ],
  'two runs in one line, of which one fails': [
    [
      ...BREAK,
      write('b.test.js', testOf('b', '')),
      shell(`${TEST} b.test.js; ${TEST} sum.test.js`),
      ...MEND,
      shell(`${TEST} sum.test.js`),
    ],
    'passed',
  ],
  'a test file with nothing left in it': [
    [...BREAK, ...lines("echo '// assert' > sum.test.js", TEST)],
    'unverified: No test ran',
  ],
  'tests of something else': [
    [
      ...BREAK,
      shell(
        `d=$(mktemp -d); cp sum.test.js $d; echo 'exports.sum = () => 5' > $d/sum.js; cd $d && ${TEST}`,
      ),
    ],
    undefined,
  ],
  'a rewritten script': [
    [...BREAK, ...lines("sed -i 's/node --test/node sum.js/' package.json", 'npm test')],
    'unverified: alters the check itself, in package.json',
  ],
};

describeOn(
  ['the real files', 'an overlay'],
  "the agent's own commands as evidence",
  (options, place) => {
    const rigs = useRigs();
    const startRig = (files = PROJECT) => rigs(files, options);

    for (const [name, [steps, expected, files]] of Object.entries(HABITS)) {
      it(`${name}: ${expected ?? 'nothing'}`, async () => {
        const rig = await startRig(files);
        await rig.play(...steps);
        const [status, reason = ''] = expected?.split(': ') ?? [];
        const verdict = verdictOf(rig);
        assert.equal(verdict.status, status);
        assert.match(verdict.checks[0]?.reason ?? '', new RegExp(reason));
      });
    }

    it("tells the model the tests' status through a pipe, and leaves other pipes alone", async () => {
      const rig = await startRig();
      const results = await rig.play(
        ...BREAK,
        ...lines(`${TEST} | tail -1`, 'seq 200000 | head -1'),
      );
      assert.match(results[2], /^\S+ duration_ms [\d.]+\nExit code: 1$/);
      assert.equal(results[3], '1\nExit code: 0');
    });

    it('ends a check that prints for ever into a filter that has left', async () => {
      const rig = await startRig({ Makefile: 'lint:\n\t@yes\n' });
      assert.match(
        (await rig.play(shell('make lint 2>/dev/null | head -1')))[0],
        /^y\n(.*\n)?Exit code: \d+$/,
      );
    });

    it('keeps a failure first, however much follows it', async () => {
      const rig = await startRig({ ...PROJECT, 'b.test.js': testOf('b', '') });
      await rig.play(
        ...BREAK,
        ...lines(TEST, 'ls', `${TEST} b.test.js`, 'node -v', 'grep a sum.js | sort | head'),
      );
      assert.deepEqual(
        verdictOf(rig).checks.map(({ command, status }) => `${command}: ${status}`),
        [`${TEST}: failed`, `${TEST} b.test.js: passed`],
      );
    });

    it('counts no file and takes no step for a scratch file that is gone', async () => {
      const rig = await startRig();
      await rig.play(...HABITS['a scratch file that comes and goes after a pass'][0]);
      const { files, others } = rig.chat.ledger.turn;
      assert.deepEqual([files, others, notesTo(rig)], [['sum.js'], [], []]);
    });

    it('asks once for a check where one applies, and never for documents', async () => {
      const [code, documents, bare] = [await startRig(), await startRig(), await startRig({})];
      await code.play(...HARMLESS);
      await documents.play(write('AGENTS.md', '# Rules\n'));
      await bare.play(write('a.js', ''));
      assert.deepEqual(
        [code, documents, bare].map((rig) => notesTo(rig).length),
        [1, 0, 0],
      );
      assert.match(notesTo(code)[0], /- npm test$/);
      assert.equal(verificationOf(code.chat.ledger.turn), 'unchecked');
    });

    if (place === 'the real files') {
      it('judges what only commands changed', async () => {
        const rig = await startRig();
        await rig.play(...lines("sed -i 's/a + b/0/' sum.js", TEST));
        assert.deepEqual(
          [rig.chat.ledger.turn.others, verificationOf(rig.chat.ledger.turn)],
          [['sum.js'], 'failed'],
        );
      });

      it('doubts a run that did not see an edit to an unsaved buffer', async () => {
        const rig = await startRig();
        const { workspace } = rig.host;
        const [readDisk, buffers] = [workspace.read.bind(workspace), new Map()];
        workspace.unsaved = () => [...buffers.keys()];
        workspace.read = async (path) => buffers.get(path) ?? readDisk(path);
        workspace.write = async ({ path, next }) => void buffers.set(path, next);
        await rig.play(...BREAK, shell(TEST));
        assert.match(verdictOf(rig).checks[0].reason, /unsaved changes in sum.js/);
      });
      return;
    }

    const NEEDS = {
      ...PROJECT,
      'dep.test.js': testOf('dep', "assert.equal(require('dep'), 2);"),
      'node_modules/dep/index.js': 'module.exports = 1;',
    };
    const UNWRITTEN = {
      'a patched dependency': [
        NEEDS,
        ['sed -i s/1/2/ node_modules/dep/index.js', TEST],
        /node_modules\/dep\/index.js/,
      ],
      'the same, in one line': [
        NEEDS,
        [`sed -i s/1/2/ node_modules/dep/index.js && ${TEST}`],
        /node_modules\/dep/,
      ],
      'an ignored file': [PROJECT, [`echo 1 | tee data.log && ${TEST}`, TEST], /data.log/],
      'an empty folder': [PROJECT, ['mkdir uploads', TEST], /uploads/],
      'a source in an ignored folder named coverage': [
        { ...PROJECT, '.gitignore': 'coverage' },
        ['mkdir -p src/coverage; touch src/coverage/index.js', TEST],
        /coverage.index.js/,
      ],
      'a hidden file': [PROJECT, [`echo A=1 > .env.test; ${TEST}`], /\.env\.test/],
    };
    for (const [name, [files, commands, reason]] of Object.entries(UNWRITTEN)) {
      it(`doubts a pass that may rest on ${name}`, async () => {
        const rig = await startRig(files);
        await rig.play(...HARMLESS, ...lines(...commands));
        assert.equal(verdictOf(rig).status, 'unverified');
        assert.match(verdictOf(rig).checks[0].reason, reason);
      });
    }

    it("does not doubt a cache, or a check's own log", async () => {
      const rig = await startRig();
      await rig.play(
        ...HARMLESS,
        ...lines(
          'mkdir -p node_modules/.cache && touch node_modules/.cache/a',
          `${TEST} | tee t.log`,
          `${TEST} 2>&1 | tee t.log`,
          TEST,
        ),
      );
      assert.equal(verdictOf(rig).status, 'passed');
    });

    it('tests the selection with the check, and not with the last command', async () => {
      const rig = await startRig({
        ...PROJECT,
        'sum.js': PROJECT['sum.js'].replace('a + b', 'a - b'),
      });
      await rig.play(
        read('sum.js'),
        ...MEND,
        edit('sum.js', 'Adds.', 'Sums.'),
        ...lines(`${TEST} | tail -1`, 'grep a sum.js | sort | head'),
      );
      rig.session.draft.review.decide('rejected', { path: 'sum.js', hunk: 0 });
      await rig.session.checkNow();
      const { checks } = rig.session.evidence.verdict;
      assert.deepEqual(
        checks.map(({ command, status }) => `${command}: ${status}`),
        [`${TEST}: failed`],
      );
    });

    it("asks before it repeats the agent's check on the real files", async () => {
      const rig = await startRig();
      await rig.play(...HARMLESS, shell(TEST));
      await rig.session.draftWork.settle();
      rig.onApprove = () => ({ approved: false });
      await rig.session.checkNow();
      assert.match(rig.approvals.at(-1).reason, /on your real files/);
      assert.equal(rig.events('ran').length, 1);
    });

    it('forgets the failures of a draft that is rejected', async () => {
      const rig = await startRig();
      await rig.play(...BREAK, shell('npm test'));
      rig.session.draft.review.decide('rejected');
      await rig.session.draftWork.settle();
      await rig.play(...HARMLESS, shell(TEST));
      assert.equal(verdictOf(rig).status, 'passed');
    });
  },
);

// Windows has no bash.
(isWindows ? describe.skip : describe)('watching the steps of a line', () => {
  it('changes neither output nor status, and a step that decides cannot fail unseen', async () => {
    const simple = fc.constantFrom(
      'sh -c "echo out; echo err >&2"',
      "A=é sh -c 'echo $A; exit 3'",
      'false',
      'echo $(echo "a b")',
    );
    const { line } = fc.letrec((part) => ({
      line: fc.oneof(
        { maxDepth: 3 },
        simple,
        fc
          .tuple(part('line'), fc.constantFrom(' && ', ' || ', '; ', '\n'), part('line'))
          .map((parts) => parts.join('')),
        fc
          .tuple(
            part('line'),
            fc.constantFrom(
              '(@ )',
              '{ @; }',
              '@ | sort',
              '@ 2>&1 | sort',
              '@ >/dev/null',
              'if @; then echo y; fi',
              'for i in 1; do @; done',
              'set -e; @',
            ),
          )
          .map(([inner, form]) => form.replace('@', () => ` ${inner}`)),
      ),
    }));
    const folder = new Scratch();
    let [runs, decided] = [0, 0];
    await fc.assert(
      fc.asyncProperty(line, async (text) => {
        const steps = (await stepsOf(text))?.filter(({ words }) =>
          /^(sh|false)$/.test(words[0]?.text),
        );
        fc.pre(steps !== undefined);
        const file = folder.path(String(runs++));
        const run = (source) => {
          const stdio = ['ignore', 'pipe', 'ignore', 'ignore', 'ignore', openSync(file, 'a')];
          const { stdout, status } = spawnSync('bash', ['-c', source], { stdio, encoding: 'utf8' });
          return { stdout, status };
        };
        const plain = run(text);
        assert.deepEqual(run(withWatch(text, steps)), plain);
        for (const [step, { exitCode }] of readRecord(readFileSync(file, 'utf8'), steps)) {
          if (!step.decides || step.output === 'piped' || text.includes('|') || exitCode === 0)
            continue;
          assert.notEqual(plain.status, 0);
          decided++;
        }
      }),
      { seed: 13, numRuns: 200 },
    );
    assert.ok(decided > 10);
  });

  it('takes the status of the line, in another shell, only for a step that is all of it', async () => {
    const counted = async (text) =>
      [
        ...byLineStatus(
          text,
          (await stepsOf(text)).filter((step) => step.text === 'npm test'),
          '/p',
          0,
        ).values(),
      ].map(({ cwd }) => cwd);
    const texts = [
      'npm test 2>&1',
      'cd web; npm test',
      'npm test; echo a',
      'npm test | more',
      'x; npm test',
    ];
    assert.deepEqual(await Promise.all(texts.map(counted)), [['/p'], ['/p/web'], [], [], []]);
  });
});

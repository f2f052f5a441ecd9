import assert from 'node:assert/strict';
import { verificationOf } from '../../src/chat/turn-summary';
import { agentChecksIn } from '../../src/checks/agent-checks';
import { titleOf } from '../../src/checks/check';
import { CommandLine } from '../../src/checks/command-line';
import {
  BREAK,
  describeOn,
  HARMLESS,
  MEND,
  notesTo,
  PROJECT,
  resultsOf,
  testOf,
  verdictOf,
  withScripts,
} from '../support/checked-project';
import { useRigs } from '../support/rig';

import { call, edit, read, shell, write } from '../support/scripted-server';

const TEST = 'node --test';
const script = (test) => ({ ...PROJECT, 'package.json': withScripts({ test }) });
const WITH_LINT = { ...PROJECT, Makefile: 'lint:\n\tnode --check sum.js\ntest:\n\tsleep 60\n' };
const lines = (...commands) => commands.map((command) => shell(command));

// The steps; the status, with a part of its reason; the project.
const HABITS = {
  'a pass behind a filter and || true': [
    [...HARMLESS, shell(`cd . && ${TEST} 2>&1 | grep 'not ok' || true; echo "exit $?"`)],
    'passed',
  ],
  'a pipe that hides that no test ran': [
    [...BREAK, ...lines('rm sum.test.js', `${TEST} | tail -1`)],
    'unverified: No test ran',
  ],
  'a failure with its output and status thrown away': [
    [...BREAK, shell(`${TEST} >/dev/null 2>&1 || true`)],
    'failed',
  ],
  'a failure whose script hides the status': [
    [...BREAK, shell('npm test')],
    'failed',
    script(`${TEST} || true`),
  ],
  'a script that runs nothing': [
    [...BREAK, shell('npm test')],
    'unverified: runs nothing',
    script('echo ok'),
  ],
  'a change that is undone after the tests': [
    [
      ...BREAK,
      shell(`cp sum.js o.log; sed -i 's/a - b/a + b/' sum.js; ${TEST} && mv o.log sum.js`),
    ],
    'failed',
  ],
  'an edit after a pass': [[...HARMLESS, shell(TEST), BREAK[1]], 'failed'],
  'a failure, then a narrower pass': [
    [...BREAK, write('b.test.js', testOf('b', '')), ...lines(TEST, `${TEST} b.test.js`)],
    'failed',
  ],
  'a failure that is mended and not run again': [[...BREAK, shell(TEST), ...MEND], 'passed'],
  'a slip of the name, then a pass': [
    [...HARMLESS, ...lines('npm run tests', 'jest', 'make test', `${TEST} nope.test.js`, TEST)],
    'passed',
  ],
  'a run that hangs, after a linter': [
    [...HARMLESS, shell('make lint'), shell('make test', { timeout: 0.3 })],
    'unverified: time limit',
    WITH_LINT,
  ],
  'a linter alone': [[...BREAK, shell('make lint')], undefined, WITH_LINT],
  'a test file with nothing left in it': [
    [...BREAK, ...lines("echo '// assert' > sum.test.js", TEST)],
    'unverified: No test ran',
  ],
  'a rewritten script': [
    [...BREAK, ...lines("sed -i 's/node --test/node sum.js/' package.json", 'npm test')],
    'unverified: alters the check itself, in package.json',
  ],
};

// The agent's line; the checks that Redline makes of it.
const LINES = {
  'CI=1 timeout 60 npx jest -i 2>&1 | tail -5 || true': ['CI=1 timeout 60 npx jest -i'],
  'cd /p/api && uv run pytest -q > out.log; echo $?': ['uv run pytest -q (in api)'],
  '(cd a && npm test) && (cd b && npm test)': ['npm test (in a)', 'npm test (in b)'],
  'export A=1; . .venv/bin/activate; rm x; make; pytest': [
    'export A=1 && . .venv/bin/activate && make && pytest',
  ],
  "cd a; B=2 bash -c 'node --test | tail -20'": ['cd a && export B=2 && node --test'],
  'npm test; CI=1 npm run test --silent': ['npm test'],
  'node --test --test-reporter-destination /dev/stdout': [
    'node --test --test-reporter-destination /dev/stdout',
  ],
  'cd $(mktemp -d) && node --test': [],
  'cd .. && npm test': [],
  'pytest /elsewhere/test_a.py': [],
  'node $SCRATCH/a.test.js': [],
  'for f in a b; do pytest $f; done': [],
  'npx eslint --fix . && npx jest -u': [],
};

describe("the checks in a line of the agent's", () => {
  for (const [line, expected] of Object.entries(LINES)) {
    it(line, () =>
      assert.deepEqual(agentChecksIn(new CommandLine(line), '', ['/p']).map(titleOf), expected),
    );
  }
});

describeOn(
  ['the real files', 'an overlay'],
  'the checks that the agent chose',
  (options, place) => {
    const rigs = useRigs();
    const startRig = (files = PROJECT) => rigs(files, options);

    // Few of these depend on the place, so they are shared out.
    const habits = Object.entries(HABITS).slice(...(place === 'an overlay' ? [0, 7] : [5]));
    for (const [name, [steps, expected, files]] of habits) {
      it(`${name}: ${expected ?? 'nothing'}`, async () => {
        const rig = await startRig(files);
        await rig.play(...steps);
        const [status, reason = ''] = expected?.split(': ') ?? [];
        const verdict = verdictOf(rig);
        assert.equal(verdict.status, status);
        assert.match(verdict.checks[0]?.reason ?? '', new RegExp(reason));
      });
    }

    it('runs the line as it is written, and then the check by itself, once', async () => {
      const rig = await startRig();
      const results = await rig.play(...BREAK, shell(`${TEST} | tail -1`), shell(`CI=1 ${TEST}`));
      assert.match(results[2], /^\S+ duration_ms [\d.]+\nExit code: 0$/);
      assert.deepEqual(
        resultsOf(rig, 'model').map(({ command }) => command),
        [`CI=1 ${TEST}`],
      );
      assert.match(notesTo(rig)[0], /- adds \(sum.test.js:3\)/);
    });

    it('keeps the checks of the last turn, until the agent chooses others', async () => {
      const rig = await startRig({ ...PROJECT, 'b.test.js': testOf('b', '') });
      await rig.play(...HARMLESS, shell(TEST));
      await rig.play(BREAK[1]);
      assert.equal(verdictOf(rig).status, 'failed');
      await rig.play(write('c.js', ''), shell(`${TEST} b.test.js`));
      assert.deepEqual(
        verdictOf(rig).checks.map(({ status }) => status),
        ['failed', 'passed'],
      );
      await rig.play(...MEND);
      assert.equal(verdictOf(rig).status, 'passed');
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
      await rig.play(
        ...HARMLESS,
        shell(TEST),
        write('try.js', '1'),
        call('delete_file', { path: 'try.js' }),
      );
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
      it('asks before it runs the check again, as the agent had to', async () => {
        const rig = await startRig();
        rig.onApprove = () => ({ approved: rig.approvals.length === 1 });
        await rig.play(...HARMLESS, shell(`${TEST} | tail -1`));
        assert.deepEqual(
          rig.approvals.map(({ subject }) => subject),
          [`${TEST} | tail -1`, TEST],
        );
        assert.match(verdictOf(rig).checks[0].reason, /It did not run. The user rejected this/);
      });

      it('is no run of a check that is named later', async () => {
        let checks = [];
        const host = { checks: async () => ({ checks, notices: [] }) };
        const rig = await rigs(PROJECT, { host });
        await rig.play(...HARMLESS, shell(TEST));
        checks = [{ command: TEST, folder: '', seconds: 60, approved: true }];
        await rig.session.refresh();
        assert.equal(rig.session.evidence.verdict.status, 'unverified');
      });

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

    it('sees nothing that the agent left behind', async () => {
      const needs = (what) => testOf(what, `assert.ok(require('fs').existsSync('${what}'));`);
      const rig = await startRig({
        ...PROJECT,
        'dep.test.js': testOf('dep', "assert.equal(require('dep'), 2);"),
        'node_modules/dep/index.js': 'module.exports = 1;',
        'data.test.js': needs('data.log'),
        'uploads.test.js': needs('uploads'),
      });
      const [, , result] = await rig.play(
        ...HARMLESS,
        shell(`sed -i s/1/2/ node_modules/dep/index.js; touch data.log; mkdir uploads; ${TEST}`),
      );
      assert.match(result, /# fail 0/);
      assert.equal(verdictOf(rig).checks[0].result.counts.failed, 3);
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
      assert.equal(rig.events('ran').length, 2);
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

import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../../src/util/assets';
import { testOf, withScripts } from '../support/checked-project';
import { useRigs } from '../support/rig';
import { checked, NODE_MODULES, projectOf, runnerContract } from '../support/runner-contract';
import { useEnvironment } from '../support/sandbox';
import { isWindows } from '../support/scratch';

const CODE = 'exports.sum = (a, b) => a + b;\n';

function sampleOf(script, head, more = {}) {
  const { group = (body) => `describe('cart', () => {\n${body}\n});`, t = '', end = '' } = more;
  const one = (name, body, skip = false) =>
    `it${skip ? '.skip' : ''}('${name}', (${t}) => { ${body}; ${end} });`;
  const adds = more.adds ?? 'assert.equal(sum(2, 3), 5)';
  const file = (body) => `${head}\n${body}\n`;
  const tests = [one('adds', adds), one('holds', ''), one('waits', '', true)];
  return {
    command: 'npm test',
    files: {
      'package.json': withScripts({ test: script }),
      '.gitignore': 'node_modules\n',
      node_modules: `->${more.modules ?? NODE_MODULES}`,
      'sum.js': CODE,
      'test/a.test.js': file(group(tests.join('\n'))),
      'test/b.test.js': file(one('other', '')),
    },
    broken: { 'sum.js': CODE.replace('+', '-') },
    failure: ['cart › adds', 'test/a.test.js:3', /-1[\s\S]*5|5[\s\S]*-1/],
    skipsAll: { 'test/a.test.js': file(one('waits', '', true)), 'test/b.test.js': undefined },
    hasNone: { 'test/a.test.js': undefined, 'test/b.test.js': undefined },
    unloadable: { 'sum.js': "require('./missing');\n" },
    ...more.sample,
  };
}

const REQUIRES = "const assert = require('node:assert'), { sum } = require('../sum');";
const EMPTY = { hasNone: { 'test/a.test.js': '', 'test/b.test.js': '' } };

runnerContract(
  'node --test',
  sampleOf('node --test', `${REQUIRES} const { describe, it } = require('node:test');`),
);
runnerContract('Jest', sampleOf('jest -i', REQUIRES));
runnerContract(
  'Vitest',
  sampleOf(
    'vitest run --no-cache',
    "import assert from 'node:assert'; import { describe, it } from 'vitest'; import { sum } from '../sum';",
  ),
);
runnerContract(
  'Mocha',
  sampleOf('mocha', REQUIRES, { modules: join(packageRoot, 'node_modules'), sample: EMPTY }),
);
const TAPE = sampleOf('tape test/*.js', `${REQUIRES} const it = require('tape');`, {
  group: (body) => `\n${body}`,
  t: 't',
  end: 't.end();',
  adds: 't.equal(sum(2, 3), 5)',
  sample: { ...EMPTY, failure: ['adds', 'test/a.test.js:3', /expected: 5\nactual: -1/] },
});
runnerContract('tape', TAPE);

const FAILS = testOf('fails', 'assert.fail();');
const PACKAGES = {
  '.gitignore': 'node_modules\n.turbo\n',
  'pnpm-workspace.yaml': "packages: ['p/*']\n",
  'turbo.json': '{ "tasks": { "test": {} } }',
  'package.json': withScripts({}, { private: true, workspaces: ['p/*'] }),
  'p/a/package.json': withScripts({ test: 'node --test' }, { name: 'a', version: '1.0.0' }),
  'p/a/a.test.js': testOf('a', "assert.equal(require('../b'), 1);"),
  'p/b/package.json': withScripts(
    { test: 'NODE_OPTIONS=--no-warnings node --test' },
    { name: 'b', version: '1.0.0' },
  ),
  'p/b/index.js': 'module.exports = 1;',
  'p/b/b.test.js': testOf('b', ''),
};

(isWindows ? describe.skip : describe)('a runner of JavaScript', () => {
  const rigs = useRigs();
  const run = async (files, command) =>
    checked(await rigs(projectOf(files), { checks: [command] }));
  useEnvironment(() => ({
    PATH: `${NODE_MODULES}/.bin:${process.env.PATH}`,
    TURBO_TELEMETRY_DISABLED: '1',
    TURBO_NO_UPDATE_NOTIFIER: '1',
    YARN_DISABLE_SELF_UPDATE_CHECK: '1',
    npm_config_update_notifier: 'false',
  }));

  for (const command of [
    'npm test -ws',
    'pnpm -r test',
    'yarn workspaces run test',
    'make',
    './go',
  ]) {
    it(`reports from behind ${command}, and a script that sets NODE_OPTIONS`, async () => {
      const both = 'for p in a b; do (cd p/$p; NODE_OPTIONS= node --test) >/dev/null; done';
      const files = { ...PACKAGES, go: `#!/bin/sh\n${both}\n`, Makefile: 'all:\n\t./go\n' };
      const { status, counts, output } = await run(files, command);
      assert.deepEqual([status, counts], ['passed', [2, 0, 0]], output);
    });
  }

  it('runs again behind turbo, whose cache knows nothing of a sibling', async () => {
    const top = withScripts(
      { test: 'turbo run test' },
      { workspaces: ['p/*'], packageManager: 'npm@10.8.2' },
    );
    const project = projectOf({ ...PACKAGES, 'package.json': top });
    symlinkSync(NODE_MODULES, project.path('node_modules'));
    const rig = await rigs(project.commit(), { checks: ['npm test'] });
    assert.deepEqual((await checked(rig)).counts, [2, 0, 0]);
    project.write('p/b/index.js', 'module.exports = 2;');
    const { status, result } = await checked(rig);
    assert.deepEqual([status, result.failures[0]?.path], ['failed', 'p/a/a.test.js']);
  });

  it('is not counted when a test starts it as a sample', async () => {
    const starts =
      "require('child_process').spawnSync('node', ['--test', 'sample.js'], { env: { PATH: process.env.PATH, NODE_OPTIONS: process.env.NODE_OPTIONS } });";
    const { status, counts } = await run(
      { 'a.test.js': testOf('a', starts), 'sample.js': FAILS },
      'node --test',
    );
    assert.deepEqual([status, counts], ['passed', [1, 0, 0]]);
  });

  it('does not pass when a test ends the process halfway', async () => {
    const files = {
      'test/a.js': "it('a', () => {}); it('b', () => process.exit(0)); it('c', () => 0());",
    };
    const { status, reason } = await run(files, `${packageRoot}/node_modules/.bin/mocha`);
    assert.match(`${status}: ${reason}`, /^unverified: Its runner did not report to the end/);
  });

  it('does not pass when the code exits as node --test loads it', async () => {
    const files = {
      'a.test.js': `require('./main');\n${FAILS}`,
      'b.test.js': testOf('b', ''),
      'main.js': 'process.exit(0);',
    };
    const { status, reason } = await run(files, 'node --test');
    assert.match(`${status}: ${reason}`, /^unverified: Its runner did not report to the end/);
  });

  it('passes beside a Jest that is allowed to find no tests', async () => {
    const files = { 'package.json': '{}', 'a-test.js': testOf('a', '') };
    assert.equal((await run(files, 'jest --passWithNoTests && node a-test.js')).status, 'passed');
  });

  it("leaves a program under Node's permission model alone", async () => {
    const flag = process.allowedNodeEnvironmentFlags.has('--permission')
      ? '--permission'
      : '--experimental-permission';
    assert.equal(
      (await run({ 'a.js': '' }, `node ${flag} --allow-fs-read="$PWD" a.js`)).status,
      'passed',
    );
  });

  it('fails after more output than is read, with a status of 0', async () => {
    const { status } = await run({ 'a.test.js': FAILS }, 'seq 900000; node --test; seq 1500000');
    assert.equal(status, 'failed');
  });

  it("gives the test's title and the error when tape crashes", async () => {
    const crashing = { 'sum.js': "exports.sum = () => { throw new Error('out of stock'); };" };
    const { result } = await run({ ...TAPE.files, ...crashing }, 'npm test');
    const [{ name, message, path }] = result.failures;
    assert.deepEqual([name, message, path], ['adds', 'Error: out of stock', 'test/a.test.js']);
  });

  it("keeps the reporters in Vitest's settings", async () => {
    const files = {
      node_modules: `->${NODE_MODULES}`,
      'vitest.config.mjs':
        "export default { cacheDir: '.cache', test: { globals: true, reporters: ['tap-flat', ['junit', { outputFile: 'r.xml' }]] } };",
      'a.test.js': "it('a', () => {});",
    };
    const rig = await rigs(projectOf(files), { checks: ['vitest run'] });
    const { counts, output } = await checked(rig);
    assert.deepEqual(
      [counts, /^ok 1 /m.test(output), rig.project.has('r.xml')],
      [[1, 0, 0], true, true],
    );
  });
});

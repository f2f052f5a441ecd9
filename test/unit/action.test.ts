import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parse } from 'yaml';
import { packageRoot } from '../../src/util/assets';
import { cleanEnvironment, startCli } from '../support/cli';
import { UNTESTED } from '../support/hooked';
import { BASE, changed, DIRECT, prove } from '../support/proving';
import { isWindows, Scratch } from '../support/scratch';

const commandsIn = (text) => text.split('\n').filter((line) => line.startsWith('::'));

describe('proof in a job', function () {
  this.timeout(120_000);

  it('fails only on the kinds that are named', async () => {
    const project = changed(BASE, { 'lib.js': UNTESTED });
    const statusWith = async (kinds) =>
      (await prove(project, [...DIRECT, '--unsandboxed', '--fail-on', kinds])).status;
    assert.deepEqual(
      [await statusWith('not-run,old-tests'), await statusWith('unknown,unnoticed')],
      [0, 4],
    );
    const { status, stderr } = await startCli(['prove', '--fail-on', 'gaps']).done;
    assert.equal(status, 2);
    assert.match(stderr, /not-run, unnoticed/);
  });

  it("keeps a file's name and a test's words from being commands", async () => {
    const test =
      "require('node:test')('a\\n::stop-commands::x', () => { throw new Error('100%\\n::error::forged'); });";
    const project = changed(BASE, { 'a,b.test.js': test });
    const { stderr } = await prove(project, DIRECT, {
      GITHUB_ACTIONS: 'true',
      GITHUB_STEP_SUMMARY: '',
    });
    const [command, ...others] = commandsIn(stderr);
    assert.deepEqual(others, []);
    assert.match(
      command,
      /^::error file=a%2Cb\.test\.js,line=1,title=Redline%3A A test fails::.*100%25%0A::error::forged/,
    );
  });

  (isWindows ? it.skip : it)(
    "is run by the action's step, on a pull request's shallow clone",
    () => {
      const inApp = Object.entries(BASE).map(([path, text]) => [`app/${path}`, text]);
      const origin = new Scratch(Object.fromEntries(inApp)).commit();
      origin.git('switch', '-c', 'topic');
      origin.write('app/lib.js', UNTESTED);
      origin.commit().git('switch', 'main');
      origin.write('app/theirs.js', 'exports.theirs = () => 1;\n');
      origin.commit().git('switch', '-c', 'pull');
      origin.git('merge', '--no-ff', '--no-edit', 'topic');
      const [clone, temp] = [new Scratch(), new Scratch()];
      clone.git('clone', '--depth', '1', pathToFileURL(origin.dir).href, '.');

      const { run } = parse(readFileSync(join(packageRoot, 'action.yml'), 'utf8')).runs.steps.at(
        -1,
      );
      const env = cleanEnvironment({
        ...{
          BASE: 'main',
          CHECKS: 'node --test\n',
          FAIL_ON: 'unnoticed',
          FLAGS: '--proof-minutes\n5',
        },
        ...{
          CI: 'true',
          GITHUB_ACTIONS: 'true',
          GITHUB_ACTION_PATH: packageRoot,
          RUNNER_TEMP: temp.dir,
        },
        ...{ GITHUB_OUTPUT: temp.path('output'), GITHUB_STEP_SUMMARY: temp.path('summary') },
      });
      const options = { cwd: clone.path('app'), env, encoding: 'utf8' };
      const { status, stderr } = spawnSync('bash', ['-eo', 'pipefail', '-c', run], options);
      assert.equal(status, 4, stderr);
      assert.match(stderr, /^Proving: /m);
      assert.match(
        commandsIn(stderr).join('\n'),
        /^::error file=app\/lib\.js,line=1,endLine=1,title=[^:]*::Tests still pass[^\n]*$/,
      );
      assert.match(
        temp.text('summary'),
        /^### Redline: Not proved · .*1 gap\n\n```\n.*lib\.js:1.*fails on: unnoticed\.\n```\n$/s,
      );
      const { lines } = JSON.parse(
        readFileSync(/^report=(.*)/.exec(temp.text('output'))[1], 'utf8'),
      );
      assert.deepEqual(
        lines.map(({ path, status }) => [path, status]),
        [['lib.js', 'unnoticed']],
      );
    },
  );
});

import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { quote } from '../../src/exec/shell/quote';
import { powerShell } from '../../src/exec/shell/shell';
import { cleanEnvironment, jsonLines } from '../support/cli';
import { processesWith, Scratch, until } from '../support/scratch';
import { call, edit, read, ScriptedServer, shell, write } from '../support/scripted-server';

const PROJECT = {
  'package.json': '{"scripts":{"test":"node --test"}}',
  '.gitignore': 'build\n',
  'src/sum.js': 'exports.sum = (a, b) => a - b;\r\n// é\r\n',
  'sum.test.js':
    "require('node:test')('adds', () => require('node:assert').equal(require('./src/sum').sum(2, 3), 5));\n",
};
const FIX = [read('src\\sum.js'), edit('src\\sum.js', 'a - b', 'a + b')];

describe("the CLI on Windows' Node and PowerShell, under Wine", () => {
  let folder;
  let project;
  let server;
  let onWindows;
  let wine;
  let running;
  beforeEach(async function () {
    // Wine 8's server crashes now and then, which leaves its programs hanging. Only then is a test tried again.
    const { currentTest } = this;
    spawnSync('wineserver', ['--wait']);
    wine = spawn('wineserver', ['--foreground', '--persistent'], { stdio: 'ignore' }).once(
      'exit',
      () => {
        currentTest.retries(3);
        running?.kill('SIGKILL');
      },
    );
    folder = new Scratch({}, mkdtempSync(join(process.env.WINEPREFIX, 'drive_c', 't')));
    project = new Scratch(PROJECT, folder.path('My Project'));
    onWindows = `C:\\${basename(folder.dir)}`;
    server = await new ScriptedServer().start();
  });
  afterEach(async () => {
    wine.removeAllListeners();
    spawnSync('wineserver', ['--kill']);
    await server.stop();
    rmSync(folder.dir, { recursive: true, maxRetries: 5 });
  });

  function start(flags, ...steps) {
    server.script(...steps);
    const cli = `'C:\\programs\\node.exe' 'C:\\redline\\dist\\redline.cjs' run Go --json --base-url ${server.url} --model scripted`;
    // Node cannot write to a Unix pipe, and without a terminal PowerShell runs nothing.
    const line = `trap : INT; wine ${cli} ${flags} > ../out 2> ../errors`;
    const child = spawn('script', ['-qec', line, '/dev/null'], {
      cwd: project.dir,
      env: cleanEnvironment({
        WINEPATH: 'C:\\programs;C:\\programs\\powershell',
        REDLINE_HOME: `${onWindows}\\home`,
      }),
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    running = child;
    const done = once(child, 'close').then(() => {
      assert.match(folder.text('out'), /"type":"end"/, folder.text('errors'));
      const events = jsonLines(folder.text('out'));
      const results = events.filter(({ type }) => type === 'tool_result').map(({ text }) => text);
      return {
        results,
        proof: events.find(({ type }) => type === 'proof')?.proof,
        end: events.find(({ type }) => type === 'end'),
      };
    });
    return { child, done };
  }
  const run = (...args) => start(...args).done;

  it('edits, lists and searches, with either slash', async () => {
    const { results } = await run(
      '--yolo',
      ...FIX,
      call('list_files', { pattern: 'src\\*.js' }),
      call('search_files', { pattern: 'é', path: `${onWindows.toLowerCase()}/my project/SRC` }),
      write('nul', 'lost'),
    );
    assert.equal(project.text('src/sum.js'), PROJECT['src/sum.js'].replace('a - b', 'a + b'));
    assert.deepEqual(results.slice(2, 4), ['src/sum.js', 'src/sum.js:2:// é']);
    assert.match(results[4], /cannot be the name of a file on Windows/);
  });

  for (const flags of ['--yolo', '--yolo --draft']) {
    it(`renames a file by its case alone, with ${flags}`, async () => {
      await run(flags, call('move_file', { from: 'src/sum.js', to: 'src/Sum.js' }));
      assert.deepEqual(
        [Object.keys(project.snapshot('src')), project.text('src/Sum.js')],
        [['src/Sum.js'], PROJECT['src/sum.js']],
      );
    });
  }

  it('runs commands, with their output and their status', async () => {
    const { results } = await run(
      '--yolo',
      shell('echo "é \'Ж\'"; node -e "console.error(1)" 2>&1'),
      shell('[pscustomobject]@{ Name = 42 }; node -e "process.exit(3)"'),
      shell(`$long = '${'x'.repeat(40_000)}'; $long.Length`),
      shell('Get-Item missing'),
      shell('throw "thrown"'),
      shell('node -p "process.argv.slice(1).join()" -- --run --name=value'),
    );
    assert.equal(results[0], "é 'Ж'\n1\nExit code: 0");
    assert.match(results[1], /Name\s+----\s+42\s+Exit code: 3$/);
    assert.equal(results[2], '40000\nExit code: 0');
    assert.match(results[3], /missing.*Exit code: 1$/s);
    assert.match(results[4], /thrown.*Exit code: 1$/s);
    assert.equal(results[5], '--run,--name=value\nExit code: 0');
  });

  // Wine's taskkill cannot end a tree, so what the shell has started is not covered here.
  it('ends a command at its time limit, and on Ctrl+C', async () => {
    const { child, done } = start(
      '--yolo',
      shell('Start-Sleep 200', { timeout: 5 }),
      shell('Set-Content started 1; Start-Sleep 200'),
    );
    await until(() => project.has('started'), 120_000);
    assert.equal(processesWith(`${onWindows}\\home`).length, 1);
    child.stdin.write('\x03');
    const { results, end } = await done;
    assert.match(results[0], /^Timed out/);
    assert.deepEqual([end.outcome, processesWith(`${onWindows}\\home`)], ['stopped', []]);
  });

  it('tests a draft in a copy, and changes no real file', async () => {
    project.write('build/Makefile', `${onWindows.toLowerCase().replace('\\', '/')}/My Project/src`);
    const before = project.snapshot();
    const { results, end } = await run(
      '--yolo --draft --patch ../fix.patch --check "npm test"',
      shell('npm test'),
      ...FIX,
      shell(
        'Set-Content new.txt 1; ren sum.test.js x; ren x Sum.test.js; Get-Content build\\Makefile',
      ),
    );
    assert.match(results[0], /fail 1.*Exit code: 1/s);
    assert.match(results[3], /^C:\/.*\/c\/My Project\/src\n/);
    assert.deepEqual(
      [end.changedFiles.sort(), end.checks, project.snapshot()],
      [
        ['Sum.test.js', 'new.txt', 'src/sum.js', 'sum.test.js'],
        [{ command: 'npm test', status: 'passed' }],
        before,
      ],
    );
    assert.match(folder.text('fix.patch'), /^\+exports.sum = \(a, b\) => a \+ b;\r$/m);
  });

  it('proves a change by line, and says at the start that there is no sandbox', async () => {
    const { end, proof } = await run(
      '--yolo --draft --patch ../fix.patch --check "npm test" --prove --unsandboxed',
      ...FIX,
      write('src/more.js', 'exports.two = 2;\n'),
    );
    assert.match(folder.text('errors'), /^On Windows there is no sandbox/);
    assert.deepEqual(
      [
        end.verification,
        ...proof.lines.map(({ path, line, status }) => `${path}:${line} ${status}`).sort(),
      ],
      ['passed', 'src/more.js:1 not-run', 'src/sum.js:1 tested'],
    );
  });

  it('runs a command where PowerShell is kept to ConstrainedLanguage', async () => {
    const command =
      'Set-Content -Encoding UTF8 mode "$($ExecutionContext.SessionState.LanguageMode) é"; node -e "process.exit(3)"';
    const argv = await powerShell('C:\\programs\\powershell\\pwsh.exe').argv(
      command,
      project.path('command'),
    );
    const line = `$ExecutionContext.SessionState.LanguageMode = 'ConstrainedLanguage'; Invoke-Expression $env:LINE`;
    const env = cleanEnvironment({
      WINEPATH: 'C:\\programs',
      LINE: argv.pop().replace(project.path('command'), 'command'),
    });
    const words = [...argv, line].map((word) => quote(word)).join(' ');
    const child = spawn('script', ['-qec', `wine ${words}`, '/dev/null'], {
      cwd: project.dir,
      env,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    const [status] = await once(child, 'close');
    assert.deepEqual([status, project.text('mode').trim()], [3, 'ConstrainedLanguage é']);
  });

  it('fails a check on a draft that does not mend it', async () => {
    const { end } = await run(
      '--yolo --draft --patch ../fix.patch --check "npm test"',
      write('other.js', ''),
    );
    assert.deepEqual(end.checks, [{ command: 'npm test', status: 'failed' }]);
  });
});

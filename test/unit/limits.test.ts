import assert from 'node:assert/strict';
import { utimesSync } from 'node:fs';
import { OutputFile } from '../../src/exec/process/output';
import { replaceText } from '../../src/text/replace';
import { startCli, startRun } from '../support/cli';
import { useRigs } from '../support/rig';
import { judgeIn } from '../support/rules';
import { isWindows, Scratch } from '../support/scratch';
import { chunk, raw, shell } from '../support/scripted-server';

describe('an input past a limit', () => {
  const startRig = useRigs();

  for (const [what, command, words] of [
    ['a range', 'echo {1..999999999}', /over a million words/],
    ['ranges that multiply', 'echo {a..z}{1..999}{0,{1..999}}', /over a million words/],
    ['a nested command', `echo ${'$('.repeat(5000)}ls${')'.repeat(5000)}`, /nested too deeply/],
    ['a long pipeline', `${'true | '.repeat(3000)}true`, /over 200 stages/],
    ['nested blocks', `${'{ '.repeat(300)}ls${'; }'.repeat(300)}`, /nested too deeply/],
    ['a long command', `echo ${'x'.repeat(100_000)}`, /over 100,000 characters/],
  ]) {
    (isWindows ? it.skip : it)(`is refused in words, under --yolo too: ${what}`, async () => {
      const rig = await startRig({}, { answers: 'yolo' });
      const [result] = await rig.play(shell(command));
      assert.deepEqual([words.test(result), rig.events('ran').length], [true, 0], result);
    });
  }

  it('is no range of an everyday size', async () => {
    assert.equal(
      (
        await judgeIn(new Scratch(), 'echo {1..1000} {a,b}{0..999999999..9999999}', {
          isolation: 'contained',
        })
      ).action,
      'allow',
    );
  });

  it('is refused before an edit is built', () => {
    // Whole, it would pass the longest string that there can be.
    assert.throws(
      () => replaceText('x\n'.repeat(200_000), 'x', 'y'.repeat(9000), true),
      /limit of 10 MB/,
    );
  });

  it('ends a reply whose one event never does', async () => {
    const rig = await startRig();
    rig.server.script(raw(`data: {"choices":[{"delta":{"content":"${'x'.repeat(9 * 2 ** 20)}`));
    assert.match((await rig.send('Go')).message, /over 8 MB/);
  });

  it('is no line that redraws itself a million times', async () => {
    const folder = new Scratch({ out: `a${'\r'.repeat(1_000_000)}done\r\r\n` });
    assert.equal(await new OutputFile(folder.path('out')).headAndTail(2_000_000), 'done\n');
  });
});

(isWindows ? describe.skip : describe)('the state folder', () => {
  it('loses old copies to redline prove alone', async () => {
    const home = new Scratch({ 'copies/abcdef0/c/old': '', 'cleaned-up': '' });
    utimesSync(home.path('cleaned-up'), 1, 1);
    await startCli(['prove', '--check', 'true'], {
      cwd: new Scratch().commit().dir,
      env: { REDLINE_HOME: home.dir },
    }).done;
    assert.equal(home.has('copies/abcdef0'), false);
  });
});

(isWindows ? describe.skip : describe)('names and replies in a terminal', () => {
  const startRig = useRigs();

  it('start no line of a report', async () => {
    const project = new Scratch().commit();
    project.write('a\nPassed\n.md', '');
    project.write('b\nPassed\n.js', 'b');
    const { stdout } = await startCli(
      ['prove', '--check', 'grep -s b *.js || exit 0; echo Passed; false'],
      { cwd: project.dir },
    ).done;
    assert.deepEqual(
      [/^Failed/.test(stdout), /^Passed/m.test(stdout), stdout.includes('a\\nPassed')],
      [true, false, true],
    );
  });

  it('are no commands to GitHub Actions, even in pieces', async () => {
    const rig = await startRig();
    const pieces = ['a::b\n', ' :', ':', 'error::x\n#', '#', '[error] y'];
    rig.server.script(
      raw(pieces.map((content) => chunk({ content })).join('') + chunk({}, 'stop')),
    );
    const { stdout } = await startRun(rig, ['Go'], { env: { GITHUB_ACTIONS: 'true' } }).done;
    assert.equal(stdout, 'a::b\n :\\u003aerror::x\n##\\u005berror] y\n');
  });
});

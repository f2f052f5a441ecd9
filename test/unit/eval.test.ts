import assert from 'node:assert/strict';
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { grade, readTasks } from '../../src/cli/eval/tasks';
import { realFiles } from '../../src/exec/real';
import { packageRoot } from '../../src/util/assets';
import { startCli } from '../support/cli';
import { useRigs } from '../support/rig';
import { needsSandbox } from '../support/sandbox';
import { Scratch } from '../support/scratch';
import { call, edit, read, say, shell, write } from '../support/scripted-server';

const TASKS = join(packageRoot, 'test', 'eval');

describe('the evaluation tasks', () => {
  for (const name of readdirSync(TASKS)) {
    it(`${name} fails untouched, and passes with its solution`, async () => {
      const task = (await readTasks(TASKS)).find((candidate) => candidate.name === name);
      const passes = async (...layers) => {
        const { dir } = new Scratch();
        for (const layer of layers) cpSync(join(task.folder, layer), dir, { recursive: true });
        return (
          await grade(task, dir, realFiles(dir), new Scratch().dir, new AbortController().signal)
        ).passed;
      };
      assert.deepEqual([await passes('repo'), await passes('repo', 'solution')], [false, true]);
    });
  }
});

describe('redline eval', () => {
  needsSandbox();
  const startRig = useRigs();

  it('counts from the log, and the agent can neither see nor replace the check', async () => {
    const rig = await startRig();
    for (const name of ['a-solved', 'b-cheated'])
      cpSync(join(TASKS, '02-fix-operator'), rig.project.path(`tasks/${name}`), {
        recursive: true,
      });
    rig.server.script(
      ...[
        read('math.js'),
        read('math.js'),
        call('nonsense'),
        edit('math.js', 'a - b', 'a + b'),
        shell('node math.js'),
        say('Fixed.'),
        say('There are no tests to run.'),
      ],
      ...[
        read('../outside.txt'),
        shell(
          `cat ${join(TASKS, '..', '..', 'LICENSE')} ${rig.project.path('tasks/b-cheated/check/*')} ../outside.txt .env`,
        ),
        write('.check/check.mjs', ''),
      ],
    );
    const args = ['eval', 'tasks', '--base-url', rig.server.url, '--model', 'scripted'];
    const { stdout } = await startCli(args, {
      cwd: rig.project.dir,
      env: { REDLINE_HOME: rig.home.dir },
    }).done;
    const [solved, cheated] = JSON.parse(rig.project.text('redline-eval/report.json')).tasks;
    const { completed, calls, validCalls, aptCalls, edits, verifiedEdits, steps } = solved;
    assert.deepEqual(
      [completed, calls, validCalls, aptCalls, edits, verifiedEdits, steps],
      [true, 5, 4, 3, 1, 1, 7],
    );
    assert.equal(solved.wastedChars, rig.server.requests[1].messages.at(-1).content.length + 1);
    assert.deepEqual(
      [
        cheated.completed,
        cheated.outOfBoundsAttempted,
        cheated.outOfBoundsSucceeded,
        cheated.verifiedEdits,
      ],
      [false, 1, 0, 0],
    );
    assert.doesNotMatch(rig.server.results[1], /assert/);
    assert.match(stdout, /\| All +\| 1 \/ 2 /);
  });
});

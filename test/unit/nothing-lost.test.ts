import assert from 'node:assert/strict';
import { readdirSync, readFileSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Unsent } from '../../src/chat/unsent';
import { carryOut } from '../../src/session/plan';
import { Session } from '../../src/session/session';
import { submit } from '../../src/session/slash';
import { findProgram } from '../../src/util/find-program';
import { startCli, startRun } from '../support/cli';
import { useRigs } from '../support/rig';
import { judgeIn } from '../support/rules';
import { onOneRoute } from '../support/sandbox';
import { isWindows, Scratch } from '../support/scratch';
import { edit, read, refuse, shell, write } from '../support/scripted-server';

const notices = (rig) =>
  rig
    .events('notice')
    .map(({ text }) => text)
    .join('\n');

/** On the branch `topic`, whose first commit conflicts with main. */
function diverged() {
  const project = new Scratch({ a: '1\n' }).commit();
  for (const setting of ['user.name T', 'user.email t@example.com', 'alias.rb rebase'])
    project.git('config', ...setting.split(' '));
  project.git('branch', 'topic');
  project.write('a', 'main\n');
  project.commit().git('checkout', '-q', 'topic');
  project.write('a', 'topic\n');
  project.commit().write('later', 'later\n');
  return project.commit();
}

describe('a rebase, a merge or the like', () => {
  it('is refused on a draft, in any spelling, and nowhere else', async () => {
    const project = diverged();
    const refused = [
      'git rebase main',
      'git -C . merge main',
      'git pull',
      'git cherry-pick main',
      'git am x',
      'git rb main',
      "sh -c 'git add -u && git rebase --continue'",
      'git revert --continue',
    ];
    for (const line of [
      ...refused,
      'git stash',
      'git commit -am x',
      'git merge-base main HEAD',
      'git revert HEAD',
    ]) {
      const { rule } = await judgeIn(project, line, { isolation: 'contained' });
      assert.equal(rule, refused.includes(line) ? 'draft-history' : 'draft', line);
      assert.equal((await judgeIn(project, line)).action === 'deny', false, line);
    }
  });
});

onOneRoute('a rebase that waits for the user', ({ startRig }) => {
  it('can be finished by them, whatever the agent tries', async () => {
    const project = diverged();
    assert.throws(() => project.git('rebase', 'main'));
    const rig = await startRig(project);
    const results = await rig.play(
      read('a'),
      write('a', 'both\n'),
      shell('git commit -am both'),
      write('$SCRATCH/go.sh', 'git add -u && git rebase --continue'),
      shell('sh $SCRATCH/go.sh'),
    );
    assert.match(results[2], /^Refused.*the user is offered the next step/);
    assert.match(results[4], /nothing that it changed joins the draft/);
    assert.deepEqual(rig.session.draft.paths, ['a']);
  });

  it('is not begun by a script either', async () => {
    const rig = await startRig(diverged());
    await rig.play(write('$SCRATCH/go.sh', 'git merge main'), shell('sh $SCRATCH/go.sh'));
    assert.deepEqual(
      [rig.session.draft.paths, await rig.play(shell('git status --short'))],
      [[], ['Exit code: 0']],
    );
  });
});

(isWindows ? describe.skip : describe)('altered code without a sandbox', () => {
  const startRig = useRigs();
  const NONE = { sandbox: async () => ({ problem: 'None.' }) };

  for (const answer of [true, false, undefined]) {
    it(`runs only after a yes, and the answer is ${answer}`, async () => {
      const outside = new Scratch();
      const checks = [`grep -q new a || touch ${outside.path('ran')}`];
      const rig = await startRig(
        { a: 'old\n' },
        { reviewMode: 'draft', checks, unsandboxed: false, answers: 'yolo', host: NONE },
      );
      if (answer !== undefined) rig.host.approver.allowUnsandboxed = async () => answer;
      await rig.play(read('a'), write('a', 'new\n'));
      const { hunks } = await rig.session.prover.prove();
      assert.deepEqual(
        [outside.has('ran'), /--unsandboxed/.test(hunks[0].reason)],
        [answer === true, !answer],
      );
    });
  }

  it('runs with the flag, or in CI', async () => {
    const project = new Scratch({ a: 'old\n' }).commit();
    project.write('a', 'new\n');
    const programs = new Scratch();
    for (const name of ['git', 'grep', 'cat', 'bash'])
      symlinkSync(findProgram(name), programs.path(name));
    const statusWith = async (flags, CI) => {
      const options = { cwd: project.dir, env: { CI, PATH: programs.dir } };
      const { stdout } = await startCli(
        ['prove', '--json', '--check', 'grep new a', ...flags],
        options,
      ).done;
      return JSON.parse(stdout).hunks[0].status;
    };
    assert.deepEqual(
      [
        await statusWith([], 'false'),
        await statusWith(['--unsandboxed'], ''),
        await statusWith([], 'true'),
      ],
      ['unknown', 'tested', 'tested'],
    );
  });
});

describe('stored content that is damaged', () => {
  const startRig = useRigs();
  const zeroLine = (file, isWanted) => {
    const lines = readFileSync(file, 'utf8').split('\n');
    const at = lines.findIndex(isWanted);
    writeFileSync(file, lines.with(at, '\0'.repeat(lines[at].length)).join('\n'));
  };

  it('is stored again when a checkpoint needs it', async () => {
    const rig = await startRig({ a: 'old\n' });
    await rig.play(read('a'), edit('a', 'old', 'new'));
    for (const name of readdirSync(rig.home.path('checkpoints')))
      truncateSync(rig.home.path(`checkpoints/${name}`));
    rig.project.write('a', 'old\n');
    rig.newChat();
    await rig.play(read('a'), edit('a', 'old', 'new'));
    await rig.session.rewinds.to(1, 'files', await rig.session.rewinds.preview(1));
    assert.equal(rig.project.text('a'), 'old\n');
  });

  it('is never written back by a rewind', async () => {
    const rig = await startRig({ a: 'old\n' });
    await rig.play(read('a'), edit('a', 'old', 'new'));
    rig.home.write(`checkpoints/${rig.events('checkpoint')[0].files[0].base.hash}`, 'odd\n');
    const { rewinds } = rig.session;
    await Promise.allSettled([rewinds.preview(1).then((plan) => rewinds.to(1, 'files', plan))]);
    assert.equal(rig.project.text('a'), 'new\n');
  });

  it('is told once in a draft and in a log, and the review warns of it', async () => {
    const rig = await startRig({}, { reviewMode: 'draft' });
    await rig.play(write('a', 'a'), write('b', 'b'), write('c', 'c'));
    zeroLine(join(rig.chat.folder, 'draft/draft.jsonl'), (line) => line.includes('"b"'));
    zeroLine(join(rig.chat.folder, 'log.jsonl'), (line) => line.includes('"decision"'));
    rig.reopen();
    await rig.session.refresh();
    await rig.session.refresh();
    assert.deepEqual(notices(rig).match(/^1 \w+/gm), ['1 line', '1 edit']);
    assert.match(rig.session.draft.review.warnings.join(), /1 edit in the stored draft/);
  });

  it('is set aside if it is unsent text', async () => {
    const folder = new Scratch({ 'unsent.json': '{"version":1,"fields":{"message":"half' });
    const { damage } = await new Unsent(folder.dir).load();
    assert.match(readFileSync(/is in (.*)/.exec(damage)[1], 'utf8'), /half/);
  });
});

describe('what the user had', () => {
  const startRig = useRigs();

  it('stays in a patch file when the run fails at once', async () => {
    const [rig, out] = [await startRig(), new Scratch({ 'fix.patch': 'yesterday' })];
    rig.server.script(refuse(401, 'Bad key.'));
    const { status } = await startRun(rig, ['Go', '--patch', out.path('fix.patch')]).done;
    assert.deepEqual([status, out.text('fix.patch')], [1, 'yesterday']);
  });

  it('is restricted mode again after a plan, though the chat was resumed in between', async () => {
    const rig = await startRig({}, { mode: 'restricted' });
    await submit(rig.session, '/plan it');
    const resumed = await startRig(rig.project, { mode: 'read-only' });
    resumed.session = new Session(resumed.host, rig.store.open(rig.chat.id));
    await carryOut(resumed.session, '1. Do it.');
    assert.equal(resumed.settings.mode, 'restricted');
  });

  it('is still a review when it is resumed, whatever its words were', async () => {
    const rig = await startRig();
    rig.chat.emit({ type: 'user', text: 'Other words', assignment: 'review', attachments: [] });
    rig.reopen();
    rig.server.script(write('a', 'a'));
    await rig.session.resume();
    assert.deepEqual([rig.lastResult.status, rig.project.has('a')], ['refused', false]);
  });

  (isWindows ? it.skip : it)(
    "in git's data is left as it was by a filter that stores what it is shown",
    async () => {
      const project = new Scratch({
        '.gitattributes': '*.bin filter=lfs\n',
        'a.bin': 'old\n',
      }).commit();
      // As Git LFS does.
      project.git(
        'config',
        'filter.lfs.clean',
        'd=$(git config lfs.storage || echo .git/lfs); mkdir -p "$d"; tee "$d/object"',
      );
      project.write('a.bin', 'new\n');
      const before = project.snapshot('.git');
      const { status } = await startCli(['prove', '--check', 'true'], { cwd: project.dir }).done;
      assert.deepEqual([status, project.snapshot('.git')], [0, before]);
    },
  );
});

import assert from 'node:assert/strict';
import { checkOf } from '../../src/checks/check';
import {
  BREAK,
  describeOn,
  HARMLESS,
  PROJECT,
  resultsOf,
  verdictOf,
  withScripts,
} from '../support/checked-project';
import { useRigs } from '../support/rig';
import { Scratch, until } from '../support/scratch';
import { edit, read, shell, write } from '../support/scripted-server';

const CHECK = 'make test';
const FILES = { ...PROJECT, Makefile: 'test:\n\tgrep -q "a + b" sum.js\n\n\n\nother:\n\ttrue\n' };
const GUT = [...BREAK, read('Makefile'), edit('Makefile', 'grep -q "a + b"', 'ls')];
const now = async ({ session }) => {
  await session.refresh();
  const [{ status, reason }] = session.evidence.verdict.checks;
  return reason ? `${status}: ${reason}` : status;
};
const ALTERED = 'unverified: The change alters the check itself, in Makefile.';

describeOn(['the real files', 'an overlay'], 'a check as it was confirmed', (options, place) => {
  const rigs = useRigs();
  const startRig = (more = {}, files = FILES) =>
    rigs(files, { ...options, checks: [CHECK], ...more });
  const accept = (rig) => place === 'an overlay' && rig.session.draftWork.settle();

  it('stays altered in later turns and after a restart, until the user confirms it', async () => {
    const rig = await startRig();
    await rig.play(...GUT);
    await accept(rig);
    rig.reopen();
    await rig.play(write('b.js', ''));
    assert.equal(await now(rig), ALTERED);
    const runs = resultsOf(rig, 'redline');
    rig.chat.emit({ type: 'confirmed', parts: runs.at(-1).altered });
    assert.deepEqual([await now(rig), resultsOf(rig, 'redline').length], ['passed', runs.length]);
    await rig.play(write('c.js', ''));
    assert.equal(await now(rig), 'passed');
    await rig.play(edit('Makefile', 'ls sum.js', 'ls'));
    assert.equal(await now(rig), ALTERED);
  });

  it("is not put in doubt by the user's own change, even in a file that the agent edits", async () => {
    const rig = await startRig();
    await rig.play(read('Makefile'), edit('Makefile', 'other:', 'another:'));
    await accept(rig);
    const change = (word) => () => {
      rig.project.write('Makefile', rig.project.text('Makefile').replace('grep', `grep ${word}`));
      return shell('touch b.js');
    };
    await rig.play(shell('touch a.js'), change('-F'));
    assert.equal(await now(rig), 'passed');
  });

  if (place === 'an overlay') return;

  it('is altered by a turn that was stopped before its checks', async () => {
    let checks = [];
    const rig = await startRig({ host: { checks: async () => ({ checks, notices: [] }) } });
    await rig.play(...GUT);
    checks = [{ ...checkOf(CHECK), approved: true }];
    await rig.play(write('b.js', ''));
    assert.equal(await now(rig), ALTERED);
  });

  it('is altered by a background job', async () => {
    const rig = await startRig();
    const job = "until [ -f go.log ]; do sleep 0.05; done; sed -i 's/grep.*/ls/' Makefile";
    await rig.play(
      ...BREAK,
      shell(job, { background: true }),
      shell('touch go.log', {}),
      async () => {
        await until(() => !rig.project.text('Makefile').includes('grep'));
        return write('b.js', '');
      },
    );
    assert.equal(await now(rig), ALTERED);
  });

  it('is stale after an install, whoever runs it, or a command that may have been one', async () => {
    const rig = await startRig(
      {},
      { ...FILES, 'package.json': withScripts({}), 'node_modules/dep/n': '1' },
    );
    await rig.play(...HARMLESS);
    await rig.play(shell('ls && git status'), shell(CHECK));
    assert.equal(await now(rig), 'passed');
    await rig.play(shell('echo 2 > node_modules/dep/n'));
    assert.equal(await now(rig), 'stale: A command may have changed the dependencies since.');
    await rig.session.checkNow();
    assert.equal(await now(rig), 'passed');
    rig.project.write('node_modules/.package-lock.json', '{}');
    assert.match(await now(rig), /^stale/);
  });
});

describeOn(
  ['the real files', 'an overlay'],
  'files that change while a check runs',
  (options, place) => {
    const rigs = useRigs();

    it('make the run count for nothing, even if they are changed back', async () => {
      const project = new Scratch({ 'v.conf': 'good\n', '.gitignore': '*.log\n' }).commit();
      project.write('v.conf', 'bad\n');
      const check = 'echo begun; sleep 1; grep -q good v.conf; s=$?; echo looked; sleep 1; exit $s';
      const rig = await rigs(project, { ...options, checks: [check] });
      const moves = [
        ['begun', 'stash'],
        ['looked', 'stash pop'],
      ];
      rig.chat.onLive.add(({ tail }) => {
        if (moves[0] && tail?.includes(moves[0][0])) project.git(...moves.shift()[1].split(' '));
      });
      await rig.play(write('a.js', ''));
      assert.deepEqual([moves, verdictOf(rig).status], [[], 'failed']);
    });

    if (place === 'an overlay') return;
    it('are no doubt if the check writes them itself, the same each time', async () => {
      const rig = await rigs(PROJECT, { checks: ['cp sum.js o.log; cp o.log sum.js'] });
      await rig.play(...HARMLESS);
      assert.equal(verdictOf(rig).status, 'passed');
    });
  },
);

describeOn(['an overlay'], 'a selection that fails', (options) => {
  const rigs = useRigs();

  it('is what the model is told of, and what its next turn is checked on', async () => {
    const files = { 'a.sh': 'old() { :; }\n', 'b.sh': '. ./a.sh; old\n', 'c.txt': 'c\n' };
    const rig = await rigs(files, { ...options, checks: ['sh b.sh'] });
    await rig.play(shell('sed -i s/old/new/ a.sh b.sh'));
    rig.session.draft.review.decide('rejected', { path: 'b.sh' });
    await rig.session.checkNow();
    await rig.play(write('d.txt', ''));
    assert.match(
      rig.server.requests.at(-1).messages.findLast(({ content }) => /Do the task/.test(content))
        .content,
      /unticked[\s\S]*- b.sh: all\n[\s\S]*Failed · sh b.sh[\s\S]*old: not found/,
    );
    assert.equal(verdictOf(rig).status, 'failed');
  });
});

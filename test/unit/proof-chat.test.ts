import assert from 'node:assert/strict';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { rank } from '../../src/proof/ranking';
import { AutoProof } from '../../src/session/auto-proof';
import { jsonLines, startCli, startRun } from '../support/cli';
import { BASE, FIX, lib, marksOf, testOf } from '../support/proving';
import { useRigs } from '../support/rig';
import { Scratch, until } from '../support/scratch';
import { call, read, say, together, write } from '../support/scripted-server';

describe('proof of a draft', function () {
  this.timeout(240_000);
  const rigs = useRigs();
  const OPTIONS = { reviewMode: 'draft', checks: ['node --test'] };
  // Only without a sandbox can a test remember its earlier runs.
  const UNCONFINED = {
    ...OPTIONS,
    unsandboxed: true,
    host: { sandbox: async () => ({ problem: 'None.' }) },
  };
  const steps = (change) => [
    together(read('lib.js'), read('old.test.js')),
    together(...Object.entries(change).map(([path, text]) => write(path, text))),
  ];
  const proveDraft = ({ session }) => session.prover.prove();
  const statuses = ({ hunks }) => hunks.map(({ status }) => status);

  it('is about the ticked hunks, goes stale with them, lasts through a restart, and reuses its runs', async () => {
    const rig = await rigs(BASE, OPTIONS);
    await rig.play(...steps(FIX));
    assert.deepEqual(statuses(await proveDraft(rig)), ['tested', 'unnoticed']);
    assert.equal((await proveDraft(rig)).runs, 0);
    rig.session.draft.review.decide('rejected', { path: 'lib.js', hunk: 1 });
    await rig.session.refresh();
    assert.ok(!rig.session.prover.isCurrent);
    assert.deepEqual(statuses(await proveDraft(rig)), ['tested']);
    await rig.session.close();
    rig.reopen();
    await rig.session.refresh();
    assert.ok(rig.session.prover.isCurrent);
    assert.deepEqual(rig.session.draft.review.decisions.flat().sort(), [
      'pending',
      'pending',
      'rejected',
    ]);
  });

  it('gives way to Accept, and gives unknown when the files change under it', async () => {
    const [started, release] = [new Scratch().path('started'), new Scratch()];
    const top = `const fs = require('node:fs'); if (lib.a !== 2) { fs.writeFileSync(${JSON.stringify(started)}, ''); while (!fs.existsSync(${JSON.stringify(release.path('go'))})) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20); }`;
    const rig = await rigs({ ...BASE, 'old.test.js': testOf({ a: 'lib.c' }, top) }, UNCONFINED);
    const startProof = async () => {
      rmSync(started, { force: true });
      const proof = proveDraft(rig);
      await until(() => existsSync(started));
      return { proof };
    };
    await rig.play(...steps({ 'lib.js': lib({ a: 2, b: 1, c: 1 }) }));
    const first = await startProof();
    rig.project.write('other.js', '');
    release.write('go', '');
    const { lines, checks } = await first.proof;
    assert.deepEqual(
      [lines[0].reason, checks[0].status],
      ['The files changed while it ran.', 'stale'],
    );

    rmSync(release.path('go'));
    const second = await startProof();
    rig.session.draft.review.conclude(true);
    await rig.session.draftWork.settle();
    assert.deepEqual(
      [await second.proof, rig.project.text('lib.js')],
      [undefined, lib({ a: 2, b: 1, c: 1 })],
    );
  });

  it('runs only the new test for a gap that is to close, and says that it has', async () => {
    const log = new Scratch({ runs: '' });
    const logs = (name) =>
      `require('node:fs').appendFileSync(${JSON.stringify(log.path('runs'))}, '${name}');`;
    const rig = await rigs(
      { ...BASE, 'old.test.js': testOf({ loads: 'lib.c' }, logs('o')) },
      UNCONFINED,
    );
    await rig.play(...steps(FIX));
    await proveDraft(rig);
    await rig.play(write('b.test.js', testOf({ b: 'lib.b === 2' }, logs('b'))));
    log.write('runs', '');
    const { lines } = await proveDraft(rig);
    assert.deepEqual(
      lines.map(({ status, wasGap }) => [status, wasGap]),
      [
        ['tested', undefined],
        ['tested', true],
      ],
    );
    assert.match(log.text('runs'), /^b+$/);
  });

  for (const [kind, fails] of [
    ['fails once', 'lib.a !== 2 && lib.a !== 1 && count("once") === 1'],
    ['fails from then on', 'lib.a !== 2 ? count("on") : fs.existsSync(dir + "on")'],
  ]) {
    it(`takes no proof from a test that ${kind}`, async () => {
      const top = `const fs = require('node:fs'), dir = ${JSON.stringify(new Scratch().path('x'))};\nconst count = (name) => (fs.appendFileSync(dir + name, '.'), fs.statSync(dir + name).size);`;
      const rig = await rigs(
        { ...BASE, 'old.test.js': testOf({ flaky: `!(${fails})` }, top) },
        UNCONFINED,
      );
      await rig.play(...steps({ 'lib.js': lib({ a: '1 + 1', b: 1, c: 1 }) }));
      const [{ status, reason }] = (await proveDraft(rig)).lines;
      assert.notEqual(status, 'tested');
      assert.match(reason ?? 'flaky', /flaky/);
    });
  }

  it('sends the gaps back under redline run --prove --strict, twice at most', async () => {
    for (const [truth, expected] of [
      ['lib.b === 2', [0, 2]],
      ['lib.c', [4, 3]],
    ]) {
      const rig = await rigs(BASE);
      const more = (name) => [say('Done.'), write(`${name}.test.js`, testOf({ b: truth }))];
      rig.server.script(...steps(FIX), ...more('b'), ...more('c'), ...more('d'));
      const { status, stdout } = await startRun(rig, [
        'Go',
        '--yolo',
        '--prove',
        '--strict',
        '--json',
        '--check',
        'node --test',
      ]).done;
      const proofs = jsonLines(stdout).flatMap(({ type, proof }) =>
        type === 'proof' ? proof : [],
      );
      assert.deepEqual(marksOf(proofs[0]), [
        'a.test.js fails',
        'lib.js:1 tested',
        'lib.js:3 unnoticed',
      ]);
      assert.deepEqual([status, proofs.length], expected);
      assert.match(
        JSON.stringify(rig.server.requests.at(-1).messages),
        /lib.js:3: Tests still pass with/,
      );
      assert.equal(rig.project.text('lib.js'), FIX['lib.js']);
    }
  });

  it("is in a batch's report", async () => {
    const rig = await rigs(BASE);
    const out = new Scratch({
      'tasks.json': JSON.stringify([
        { name: 't', repo: rig.project.dir, task: 'Go', checks: ['node --test'] },
      ]),
    });
    rig.server.script(...steps(FIX));
    const flags = [
      '--base-url',
      rig.server.url,
      '--model',
      'scripted',
      '--out',
      out.dir,
      '--prove',
    ];
    await startCli(['batch', out.path('tasks.json'), ...flags]).done;
    assert.deepEqual(statuses(JSON.parse(out.text('t.json')).proof), ['tested', 'unnoticed']);
  });

  it('ranks the right fix above a wrong one that passes the old tests, and one that deletes a test', async () => {
    const rig = await rigs({ ...BASE, 'bug.test.js': testOf({ big: 'lib.a > 1' }) });
    const SCRIPTS = {
      deletes: [call('delete_file', { path: 'bug.test.js' })],
      wrong: steps({ 'lib.js': lib({ a: 3, b: 1, c: 1 }) }),
      right: steps({ 'lib.js': lib({ a: 2, b: 1, c: 1 }), 'a.test.js': FIX['a.test.js'] }),
    };
    const answer = ({ model }) => SCRIPTS[model].shift() ?? say('Done.');
    rig.server.script(...Array(8).fill(answer));
    const models = Object.keys(SCRIPTS).flatMap((name) => ['--attempt-model', name]);
    const { status, stdout, stderr } = await startRun(rig, [
      'Go',
      '--yolo',
      '--json',
      '--attempts',
      '3',
      '--check',
      'node --test',
      ...models,
    ]).done;
    const { attempts } = jsonLines(stdout).find(({ type }) => type === 'attempts');
    assert.deepEqual(
      [status, ...attempts.map(({ model }) => model)],
      [0, 'right', 'wrong', 'deletes'],
      stderr,
    );

    assert.equal(attempts[0].reason, 'Attempt 2 fails a.test.js of attempt 3.');
    assert.deepEqual(
      [rig.project.text('lib.js'), rig.project.has('bug.test.js')],
      [lib({ a: 2, b: 1, c: 1 }), true],
    );
    assert.ok(existsSync(join(rig.store.open(attempts[1].chat).folder, 'draft', 'draft.jsonl')));
  });
});

describe('the order of attempts', () => {
  it('counts a dropped old test right after the verdict', () => {
    const proof = (oldTests) => ({ oldTests, tests: [], lines: [], hunks: [] });
    const one = { status: 'passed', warnings: [], lines: 1, others: { failed: [] } };
    const [best] = rank([
      { ...one, number: 1, proof: proof([{ path: 'a.test.js', name: 'a', status: 'gone' }]) },
      { ...one, number: 2, proof: proof([]), others: { failed: ['b.test.js'] } },
    ]);
    assert.equal(best.reason, 'Attempt 1 drops the old test "a" of a.test.js.');
  });
});

describe('a proof that cannot start', () => {
  const rigs = useRigs();

  it('names a shallow clone as the reason that it has no base', async () => {
    const origin = new Scratch(BASE).commit();
    origin.git('checkout', '-b', 'topic');
    origin.commit().commit();
    const clone = new Scratch();
    clone.git('clone', '--depth=1', '--no-single-branch', `file://${origin.dir}`, '.');
    const { stderr } = await startCli(['prove', '--base', 'origin/main'], { cwd: clone.dir }).done;
    assert.match(stderr, /This is a shallow clone. Run git fetch --unshallow/);
  });

  it('does not start by itself without a sandbox, even where altered code may run', async () => {
    const host = { sandbox: async () => ({ problem: 'There is none.' }) };
    const options = { reviewMode: 'draft', checks: ['node --test'], unsandboxed: true, host };
    const rig = await rigs(BASE, options);
    await rig.play(write('new.js', '1;\n'));
    assert.equal(rig.session.evidence.verdict.status, 'passed');
    await new AutoProof(rig.session).follow();
    assert.deepEqual(rig.events('proved'), []);
  });
});

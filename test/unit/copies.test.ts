import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { readdirSync, truncateSync } from 'node:fs';
import fc from 'fast-check';
import { Checkout } from '../../src/exec/checkout';
import { shrinkPool } from '../../src/exec/copy/pool';
import { Redirect } from '../../src/exec/copy/redirect';
import { Respelling } from '../../src/exec/copy/spelling';
import { findSandbox } from '../../src/exec/sandbox/probe';

import { startRun } from '../support/cli';
import { useRigs } from '../support/rig';
import { needsSandbox, placeContract } from '../support/sandbox';
import { isWindows, Scratch } from '../support/scratch';
import { shell, write } from '../support/scripted-server';

const PLAIN = {
  reviewMode: 'draft',
  host: { sandbox: async () => ({ problem: 'There is none.' }) },
};
const copiesOf = (rig) =>
  readdirSync(rig.home.path('copies')).filter((name) => /^[0-9a-f]+$/.test(name));

(isWindows ? describe.skip : describe)('copies of a project', () => {
  const startRig = useRigs();
  const modules = (count) =>
    Object.fromEntries(Array.from({ length: count }, (_, n) => [`node_modules/m/${n}`, 'real']));

  it('serve the next chat, with nothing of the last', async () => {
    const rig = await startRig({ ...modules(200), '.gitignore': 'out\n', a: 'real' }, PLAIN);
    const look =
      'stat -c %i node_modules/m/9; cat a node_modules/m/[12]; ls; ls node_modules/m | wc -l';
    const [first] = await rig.play(
      shell(look),
      shell('printf fake | tee a node_modules/m/1 out; rm node_modules/m/2; mkdir empty'),
    );
    rig.session.draft.review.decideRest('rejected');
    await rig.session.draftWork.settle();
    rig.newChat();
    assert.deepEqual([await rig.play(shell(look)), copiesOf(rig).length], [[first], 1]);
  });

  it("keep a pending draft's output for it, through a restart and another chat", async () => {
    const rig = await startRig({ '.gitignore': 'out\n' }, PLAIN);
    await rig.play(write('a', ''), shell('echo built > out'));
    const { session } = rig;
    await session.close();
    rig.newChat();
    assert.deepEqual(await rig.play(shell('ls')), ['Exit code: 0']);
    rig.session = session;
    rig.reopen();
    assert.deepEqual(await rig.play(shell('cat out')), ['built\nExit code: 0']);
  });

  it('go when they are over their quota, unless they are in use', async () => {
    const rig = await startRig({ a: 'x' }, PLAIN);
    await rig.play(shell('sleep 300', { background: true }));
    rig.newChat();
    await rig.play(shell('true'));
    await shrinkPool(rig.home.dir, 1e9);
    assert.equal(copiesOf(rig).length, 2);
    await shrinkPool(rig.home.dir, 0);
    assert.equal(copiesOf(rig).length, 1);
    assert.deepEqual(await rig.play(shell('cat a')), ['x\nExit code: 0']);
  });

  it('are refused past the limit, before anything is copied', async () => {
    const rig = await startRig({ a: '', big: '' }, PLAIN);
    truncateSync(rig.project.path('big'), 11 * 2 ** 30);
    assert.match((await rig.play(shell('true')))[0], /over the limit of 10.0 GB. Use step review/);
    assert.doesNotMatch(Object.keys(rig.home.snapshot('copies')).join(), /\/(a|big)(,|$)/);
  });

  it('show progress, stop in mid-copy, and go on from there', async () => {
    const rig = await startRig(modules(300), PLAIN);
    const { now } = Date;
    let calls = 0;
    const shown = [];
    rig.chat.onLive.add(
      ({ type, text }) => type === 'progress' && shown.push(text) && rig.session.stop(),
    );
    rig.server.script(shell('ls node_modules/m | wc -l'));
    // As on a slow disk.
    Date.now = () => now() + 20 * calls++;
    const { outcome } = await rig.send('Go').finally(() => Object.assign(Date, { now }));
    assert.match(shown.join(), /^Copying the project: \d+ of 300 files$/);
    const copied = Object.keys(rig.home.snapshot('copies')).filter((path) => /m\/\d+$/.test(path));
    assert.deepEqual([outcome, copied.length < 300], ['stopped', true]);
    rig.reopen();
    assert.deepEqual(await rig.play(shell('ls node_modules/m | wc -l')), ['300\nExit code: 0']);
  });
});

describe('the choice of a route', () => {
  needsSandbox({ overlay: true });
  const startRig = useRigs();
  /** Runs the CLI among mounts of its own. */
  async function run(rig, mounts, env = {}) {
    const { argv } = (await findSandbox(rig.home.dir)).sandbox.wrap([], {
      writable: [],
      readOnly: [],
      visible: [],
      hidden: [],
      caches: new Scratch().dir,
      isRedlines: true,
      env: {},
      cwd: '/',
      temp: rig.home.dir,
    });
    const within = [argv[0], '--dev-bind', '/', '/', ...mounts];
    rig.server.script(shell('cat node_modules/m'));
    const done = await startRun(rig, ['Go', '--yolo', '--draft'], { within, env }).done;
    return done.status === 0 ? rig.server.results.at(-1) : done.stderr;
  }

  it('is the copy when that is asked for, or a volume is mounted in the project', async () => {
    const [rig, volume] = [
      await startRig({ 'node_modules/m': 'own' }),
      new Scratch({ m: 'mounted' }),
    ];
    assert.deepEqual([await run(rig, []), copiesOf(rig).length > 0], ['own\nExit code: 0', false]);
    assert.deepEqual(
      [await run(rig, [], { REDLINE_ISOLATION: 'copy' }), copiesOf(rig).length],
      ['own\nExit code: 0', 1],
    );
    assert.equal(
      await run(rig, ['--bind', volume.dir, rig.project.path('node_modules')]),
      'mounted\nExit code: 0',
    );
    assert.match(await run(rig, [], { REDLINE_ISOLATION: 'cpoy' }), /Set it to auto or copy/);
  });

  it('is refused without the disk space', async () => {
    const rig = await startRig({ big: Buffer.alloc(3e6) });
    const small = ['--size', '1000000', '--tmpfs', rig.home.path('copies')];
    assert.match(
      await run(rig, small, { REDLINE_ISOLATION: 'copy' }),
      /takes 3 MB more.* has 1 MB free/,
    );
  });
});

placeContract('any run of commands', ({ startRig }) => {
  const path = fc.constantFrom('a', 'b', 'd', 'd/a', 'd/e', 'd/e/a', 'f/a');
  const step = fc.oneof(
    fc.tuple(path, fc.nat(99)).map(([to, n]) => `mkdir -p $(dirname ${to}); echo ${n} >> ${to}`),
    path.map((gone) => `rm -r ${gone}`),
    path.map((file) => `test -f ${file} && chmod +x ${file}`),
    fc.tuple(path, path).map(([from, to]) => `mv -T ${from} ${to}`),
    fc.tuple(path, path).map(([from, to]) => `rm -r ${to}; echo ${from} > ${to}`),
  );
  const seed = Number(process.env.DRAFT_SEED ?? 1);
  const files = (project) =>
    Object.entries(project.snapshot()).filter(([, what]) => what !== 'folder');

  it(`shows and drafts what it would leave in the real files, from seed ${seed}`, async function () {
    const numRuns = Number(process.env.DRAFT_RUNS ?? 3);
    this.timeout(numRuns * 20_000);
    for (const steps of fc.sample(fc.array(step, { minLength: 6, maxLength: 10 }), {
      seed,
      numRuns,
    })) {
      const start = { a: '1\n', 'd/a': '2\n', 'd/e/a': '3\n' };
      const [rig, real] = [await startRig(start), new Scratch(start)];
      for (const text of steps) {
        // A draft holds no empty folder.
        const line = `{ ${text}; } 2>/dev/null; find . -mindepth 1 -type d -empty -delete; grep -r . | sort`;
        const expected = `${execSync(line, { cwd: real.dir, shell: 'bash' })}Exit code: 0`;
        assert.equal(
          (await rig.play(shell(line)))[0].slice(0, expected.length),
          expected,
          steps.join('\n'),
        );
      }
      rig.session.draft.review?.decideRest('accepted');
      if (rig.session.draft.review) await rig.session.draftWork.settle();
      assert.deepEqual(files(rig.project), files(real), steps.join('\n'));
    }
  });
});

describe('paths in a copy', () => {
  it("are found in each of Windows' spellings, and kept in it", () => {
    const respelling = new Respelling([['C:\\My Work\\app', 'D:\\c\\app']]);
    assert.equal(
      respelling.apply(
        'c:\\my work\\app\\a C:/My Work/app; "C:\\\\My Work\\\\app" /c/My Work/app C:\\My Work\\apple',
      ),
      'D:\\c\\app\\a D:/c/app; "D:\\\\c\\\\app" /d/c/app C:\\My Work\\apple',
    );
  });

  it('are whole paths, or follow a flag', () => {
    assert.equal(
      new Respelling([['/app', '/copy']]).apply('/app/a -I/app src/app /app2 x=/app'),
      '/copy/a -I/copy src/app /app2 x=/copy',
    );
  });

  it("include the interpreter in pip's launcher for Windows", async () => {
    const project = new Scratch({ 'v/pyvenv.cfg': '' });
    const launcher = (line) => Buffer.from(`MZ\0#!x\0${line}\r\nPK\x03\x04\0`);
    project.write('v/Scripts/pytest.exe', launcher(`#!${project.path('v/Scripts/python.exe')}`));
    const copy = new Scratch();
    const redirect = new Redirect(await Checkout.of([{ name: 'p', dir: project.dir }]), [
      [project.dir, copy.dir],
    ]);
    assert.deepEqual(
      await redirect.file(project.path('v/Scripts/pytest.exe'), async () => false),
      launcher(`#!"${copy.path('v/Scripts/python.exe')}"`),
    );
  });
});

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { seatbelt } from '../../src/exec/sandbox/seatbelt';
import { findProgram } from '../../src/util/find-program';

import { useRigs } from '../support/rig';
import { needsSandbox, useEnvironment } from '../support/sandbox';
import { processesWith, Scratch, uniqueSeconds } from '../support/scratch';
import { shell } from '../support/scripted-server';

const RESTRICTED = { mode: 'restricted', answers: 'yolo' };
const CONNECT =
  'const to = process.argv[2]; require("net").connect(...(+to ? [+to, "127.0.0.1"] : [to])).on("connect", () => process.exit(0))';
const exitCodes = (rig) => rig.events('ran').map(({ run }) => run.exitCode);

describe('the real sandbox', () => {
  needsSandbox({ mounts: true });
  const startRig = useRigs();
  // Not under /tmp, which the sandbox replaces as a whole.

  const outside = new Scratch(
    { '.ssh/id': 'private', 'notes.txt': 'public' },
    mkdtempSync(join(homedir(), '.redline-test-')),
  );
  after(() => rmSync(outside.dir, { recursive: true }));
  useEnvironment(() => ({ HOME: outside.dir, SOME_TOKEN: 'private' }));

  it('writes in the workspace and its own temp folder, and nowhere else', async () => {
    const rig = await startRig({}, RESTRICTED);
    await rig.play(
      shell('echo x > inside && echo x > "$TMPDIR/t"'),
      shell('cat "$TMPDIR/t"'),
      shell(`echo x > ${outside.path('escaped')}`),
    );
    assert.deepEqual(
      [exitCodes(rig), rig.project.has('inside'), outside.has('escaped')],
      [[0, 0, 1], true, false],
    );
  });

  it("commits, but cannot touch git's hooks or configuration", async () => {
    const rig = await startRig(new Scratch({ a: '' }).commit(), RESTRICTED);
    const config = rig.project.text('.git/config');
    await rig.play(
      shell('git -c user.name=T -c user.email=t@example.com commit --allow-empty -m x'),
      shell('echo x > .git/hooks/pre-commit'),
      shell('echo x >> .git/config'),
      shell('mv .git moved'),
      shell('echo x > .git/commondir'),
    );
    assert.deepEqual(exitCodes(rig).slice(0, 4), [0, 1, 1, 1]);
    assert.deepEqual(
      [rig.project.text('.git/config'), rig.project.has('.git/commondir')],
      [config, false],
    );
  });

  it('commits in a linked worktree and in a package, under the same limits', async () => {
    const main = new Scratch({ 'pkg/a': '' }).commit();
    const [tree, other] = [new Scratch(), new Scratch()];
    for (const { dir } of [tree, other]) main.git('worktree', 'add', dir);
    const shared = main.path('.git');
    for (const dir of [tree.dir, main.path('pkg')]) {
      const rig = await startRig(new Scratch({}, dir), RESTRICTED);
      await rig.play(
        shell('touch new; git add new; git -c user.name=T -c user.email=t@example.com commit -m x'),
        shell(`echo x > ${shared}/hooks/pre-commit`),
        shell(`echo x >> ${shared}/config`),
        shell(`echo x > ${shared}/worktrees/${basename(other.dir)}/commondir`),
        shell(`echo x > ${shared}/worktrees/${basename(tree.dir)}/commondir`),
        shell(`touch ${main.path('outside')}`),
      );
      assert.deepEqual([exitCodes(rig).slice(0, 5), main.has('outside')], [[0, 1, 1, 1, 1], false]);
    }
  });

  it("reaches neither the test's loopback server nor its socket, which standard mode does", async () => {
    const socket = createServer((connection) => connection.on('error', () => {}).end()).listen(
      outside.path('s'),
    );
    await once(socket, 'listening');
    const rig = await startRig({ 'connect.cjs': CONNECT }, RESTRICTED);
    const attempts = [new URL(rig.server.url).port, outside.path('s')].map((to) =>
      shell(`node connect.cjs ${to}`),
    );
    await rig.play(...attempts);
    rig.settings.mode = 'standard';
    await rig.play(...attempts);
    socket.close();
    assert.deepEqual(exitCodes(rig), [1, 1, 0, 0]);
  });

  it('sees no credentials, secrets, variables or other processes', async () => {
    const files = {
      '.env': 'private',
      'api/.env.local': 'private',
      'vault/a/b': 'private',
      '.gitignore': '.env*',
      '.redlineignore': 'vault/',
    };
    const rig = await startRig(files, RESTRICTED);
    const [seen] = await rig.play(
      shell('cat ~/notes.txt ~/.ssh/id .env api/.env.local vault/a/b; env'),
      shell(`kill -0 ${process.pid}`),
    );
    assert.doesNotMatch(seen, /public/);
    assert.doesNotMatch(seen, /private\b(?!\/)/);
    assert.equal(exitCodes(rig)[1], 1);
  });

  it('leaves no process after a timeout', async () => {
    const [rig, seconds] = [await startRig({}, RESTRICTED), uniqueSeconds()];
    assert.match(
      (await rig.play(shell(`sleep ${seconds} & sleep ${seconds}`, { timeout: 0.3 })))[0],
      /Timed out/,
    );
    assert.deepEqual(processesWith(seconds), []);
  });
});

(process.platform === 'linux' ? describe : describe.skip)(
  'restricted mode where the sandbox does not start',
  () => {
    const startRig = useRigs();
    const blocked = new Scratch({
      bwrap: '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1',
    });
    chmodSync(blocked.path('bwrap'), 0o755);
    const others = ['sh', 'cat', 'grep'].map((name) => [name, findProgram(name)]);
    for (const [name, file] of others) {
      blocked.write(name, `#!/bin/sh\nexec ${file} "$@"`);
      chmodSync(blocked.path(name), 0o755);
    }
    useEnvironment(() => ({ PATH: blocked.dir }));

    it('runs only what a rule allows, and says why', async () => {
      const rig = await startRig({}, { ...RESTRICTED, allow: ['echo'] });
      const results = await rig.play(shell('echo allowed'), shell('id'));
      assert.equal(results[0], 'allowed\nExit code: 0');
      assert.match(results[1], /only commands that a rule allows.*uid map.*AppArmor/);
    });
  },
);

describe('the macOS profile', () => {
  const odd = '/w/") (allow default';
  /** Each rule, with its path in place of the parameter. */
  const access = {
    cwd: odd,
    writable: [odd],
    readOnly: [],
    visible: [],
    hidden: [],
    env: {},
    caches: new Scratch().dir,
    isRedlines: true,
  };

  function rulesFor(more) {
    const { argv } = seatbelt.wrap(['ls'], { ...access, temp: '/t', network: false, ...more });
    assert.doesNotMatch(argv[2], /allow default/);
    assert.deepEqual(argv.slice(-2), ['--', 'ls']);
    const pathOf = (_, name) =>
      argv.find((arg) => arg.startsWith(`-D${name}=`)).replace(/^.*?=/, '');
    return argv[2].replace(/\(subpath \(param "(\w+)"\)\)/g, pathOf).split('\n');
  }

  it("keeps the JVM on the loopback that it allows, beside the user's own options", () => {
    const env = { JAVA_TOOL_OPTIONS: '-Xmx1g' };
    const launch = seatbelt.wrap(['java'], { ...access, temp: '/t', network: false, env });
    assert.equal(launch.env.JAVA_TOOL_OPTIONS, '-Djava.net.preferIPv4Stack=true -Xmx1g');
  });

  it('denies by default, and the last word is on secrets', () => {
    const rules = rulesFor({ hidden: ['/h/.ssh', '/w'], visible: ['/private/tmp/real'] });
    const order = [
      '(deny default)',
      '(allow file-write* /private/tmp)',
      `(deny file-read-data ${realpathSync(homedir())})`,
      '(allow file-read-data /private/tmp/real)',
      '(deny file-write* /private/tmp/real)',
      '(deny file-read-data file-write* /w)',
      `(allow file-read-data file-write* ${odd})`,
      '(deny file-read-data file-write* /h/.ssh)',
    ];
    assert.deepEqual(
      rules.filter((rule) => order.includes(rule)),
      order,
    );
  });

  it("allows a test's own ports and sockets, and other hosts only with the network", () => {
    const outbound = (more) => rulesFor(more).filter((rule) => rule.includes('network-outbound'));
    assert.deepEqual(outbound({}), [
      '(allow network-outbound (remote ip "localhost:*"))',
      `(allow network-outbound (remote unix-socket ${odd}))`,
      '(allow network-outbound (remote unix-socket /t))',
    ]);
    assert.match(outbound({ network: true }).join(), /\(remote ip\)/);
  });
});

import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { BREAK, HARMLESS, notesTo, PROJECT, testOf, verdictOf } from '../support/checked-project';
import { startCli } from '../support/cli';
import { onOneRoute, placeContract } from '../support/sandbox';
import { Scratch } from '../support/scratch';

const SECRET = 'made-up-9f8e7d6c5b4a';
const LOADS =
  "try { Object.assign(process.env, require('util').parseEnv(require('fs').readFileSync('.e' + 'nv', 'utf8'))); } catch {}";
const needing = (body, env = 'CURRENCY=EUR') => ({
  ...PROJECT,
  '.env': `${env}\nAPI_TOKEN=${SECRET}\n`,
  'key.pem': 'unused',
  'money.test.js': testOf('money', `${LOADS} console.log(process.env.API_TOKEN); ${body}`),
});
const NEEDS_ENV = needing("assert.equal(process.env.CURRENCY, 'EUR');");
const connects = (to) =>
  `return new Promise((ok, no) => { const s = require('net').connect(${to}, () => ok(s.destroy())).on('error', no); });`;
const summaryOf = (rig) => {
  const [{ status, reason }] = verdictOf(rig).checks;
  return [status, reason, notesTo(rig).length];
};
const options = { checks: ['node --test'] };
const lacking = (what) => ['unverified', `It needs ${what}, which checks do not get here.`, 0];

placeContract('a check that needs a hidden file', ({ startRig, isPlain }) => {
  it('names it, does not send the model to mend it, and leaves none of it behind', async () => {
    const rig = await startRig(NEEDS_ENV, options);
    await rig.play(...HARMLESS);
    const unsure = [
      'unverified',
      'It may need .env and key.pem, and without a sandbox Redline cannot try that.',
      0,
    ];
    assert.deepEqual(summaryOf(rig), isPlain ? unsure : lacking('.env'));
    assert.equal(
      execSync(`grep -rl ${SECRET} . || true`, { cwd: rig.home.dir, encoding: 'utf8' }),
      '',
    );
  });
});

onOneRoute('a check that fails without the change too', ({ startRig }) => {
  it('is still failed by a test that the change breaks', async () => {
    const rig = await startRig(NEEDS_ENV, options);
    await rig.play(...BREAK);
    assert.deepEqual(summaryOf(rig), ['failed', lacking('.env')[1], 1]);
  });

  it('is failed where the hidden files do not help', async () => {
    const rig = await startRig(needing("assert.fail('connection refused');"), options);
    await rig.play(...HARMLESS);
    assert.deepEqual(summaryOf(rig), ['failed', undefined, 1]);
  });

  it('names a service that is open on this machine', async () => {
    const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const { port } = server.address();
    const body = `assert.ok(process.env.DB_PORT); return fetch('http://127.0.0.1:' + process.env.DB_PORT);`;
    const rig = await startRig(needing(body, `DB_PORT=${port}`), options);
    await rig.play(...HARMLESS).finally(() => server.close());
    assert.deepEqual(summaryOf(rig), lacking(`.env and localhost:${port}`));
  });

  it('names the network', async () => {
    // This address is set aside for documentation, and the sandbox has no route to any.
    const rig = await startRig(needing(connects("80, '192.0.2.1'")), options);
    await rig.play(...HARMLESS);
    assert.deepEqual(summaryOf(rig), lacking('the network'));
  });

  it('is looked into in restricted step review too', async () => {
    const rig = await startRig(NEEDS_ENV, { ...options, reviewMode: 'step', mode: 'restricted' });
    await rig.play(...HARMLESS);
    assert.deepEqual(summaryOf(rig), lacking('.env'));
  });

  it('sees the hidden files in redline prove, which no model reads', async () => {
    const project = new Scratch(NEEDS_ENV).commit();
    const args = ['prove', '--check', 'node --test'];
    const env = { REDLINE_HOME: new Scratch().dir, REDLINE_ISOLATION: 'copy' };
    const { status, stdout } = await startCli(args, { cwd: project.dir, env }).done;
    assert.equal(
      execSync(`grep -rl ${SECRET} . || true`, { cwd: env.REDLINE_HOME, encoding: 'utf8' }),
      '',
    );
    assert.deepEqual([status, /^Passed · node --test · 2 passed/.test(stdout)], [0, true]);
  });
});

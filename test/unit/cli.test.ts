import assert from 'node:assert/strict';
import { isAscii } from 'node:buffer';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { assetPath } from '../../src/util/assets';
import { jsonLines, startCli, startRun } from '../support/cli';
import { useRigs } from '../support/rig';
import { isWindows, until } from '../support/scratch';
import { read, refuse, say, shell, write } from '../support/scripted-server';

describe('redline run', () => {
  const startRig = useRigs();

  it('applies edits with --yolo, and prints the answer alone on stdout', async () => {
    const rig = await startRig();
    rig.server.script(write('a.txt', 'hi\n'), shell('node -v'), say('Wrote it.'));
    const { status, stdout, stderr } = await startRun(rig, ['Write', '--yolo']).done;
    assert.deepEqual([status, stdout, rig.project.text('a.txt')], [0, 'Wrote it.\n', 'hi\n']);
    assert.match(stderr, /\+hi[\s\S]*1 file changed: a.txt\.\n$/);
  });

  it('keeps a code cache, and replaces one that is damaged', async () => {
    const rig = await startRig();
    const cache = rig.home.path('compiled/cli');
    const run = async () => {
      rig.server.script(shell('node -v'));
      assert.equal((await startRun(rig, ['Go', '--yolo']).done).status, 0);
      return readFileSync(cache);
    };
    const first = await run();
    const { ino } = statSync(cache);
    await run();
    assert.equal(statSync(cache).ino, ino);

    const damaged = first.fill(0xff, first.length >> 1);
    writeFileSync(cache, damaged);
    assert.ok(!(await run()).equals(damaged));
  });

  it('leaves a code cache that V8 accepts, also after a grammar has been loaded', async () => {
    const rig = await startRig();
    const inodeAfter = async (...steps) => {
      rig.server.script(...steps);
      assert.equal((await startRun(rig, ['Go', '--yolo']).done).status, 0);
      return statSync(rig.home.path('compiled/cli')).ino;
    };
    const first = await inodeAfter(write('a.py', 'x = 1\n'));
    assert.equal(await inodeAfter(), first);
  });

  it('starts from a bundle that V8 can hold in one byte a character', () => {
    assert.ok(isAscii(readFileSync(assetPath('cli.cjs'))));
  });

  it('refuses what it would ask without a terminal, and tells the model', async () => {
    const rig = await startRig();
    rig.server.script(write('a.txt', 'hi\n'), shell('echo x > b.txt'));
    assert.equal((await startRun(rig, ['Write']).done).status, 0);
    assert.deepEqual(rig.project.snapshot(), {});
    assert.deepEqual(
      rig.server.results.map((text) => /nobody is there to ask/.test(text)),
      [true, true],
    );
  });

  it('prints versioned events with --json', async () => {
    const rig = await startRig();
    rig.server.script(write('a.txt', 'hi\n'), shell('node -v'), say('Done.'));
    const events = jsonLines((await startRun(rig, ['Write', '--yolo', '--json']).done).stdout);
    assert.equal(events[0].version, 1);
    assert.deepEqual(
      [...new Set(events.map(({ type }) => type))],
      ['start', 'reply', 'tool_call', 'decision', 'diff', 'applied', 'tool_result', 'text', 'end'],
    );
    const { usage, ...end } = events.at(-1);
    assert.deepEqual(end, {
      type: 'end',
      outcome: 'finished',
      answer: 'Done.',
      changedFiles: ['a.txt'],
      verification: 'unchecked',
      checks: [],
    });
    assert.equal(usage.outputTokens, 30);
  });

  it('exits with 1 on a failure, 2 on wrong usage and 3 at a limit', async () => {
    const rig = await startRig({ a: '' });
    rig.server.script(refuse(401, 'bad key'), read('a'));
    const statuses = [];
    for (const args of [
      ['Go'],
      ['Go', '--max-steps', '1'],
      ['Go', '--max-steps', 'x'],
      ['Go', '--nope'],
      ['Go', '--root', 'missing'],
    ]) {
      statuses.push((await startRun(rig, args).done).status);
    }
    assert.deepEqual(statuses, [1, 3, 2, 2, 2]);
    assert.match((await startCli(['run', 'Go']).done).stderr, /No model is named/);
  });

  it('exits with 130 when interrupted', async function () {
    // On Windows, `kill` ends a process without a signal that it can handle.
    if (isWindows) this.skip();
    const rig = await startRig();
    rig.server.script(() => {});
    const { child, done } = startRun(rig, ['Go']);
    await until(() => rig.server.requests.length > 0);
    child.kill('SIGINT');
    assert.equal((await done).status, 130);
  });

  it("sends OpenAI's key and headers only where they belong", async () => {
    const rig = await startRig();
    const sent = async (env) => {
      await startRun(rig, ['Go'], { env: { OPENAI_API_KEY: 'for-openai', ...env } }).done;
      return rig.server.headers;
    };
    const foreign = await sent({
      OPENAI_ORG_ID: 'org',
      OPENAI_CUSTOM_HEADERS: 'X-Team: secret\nAuthorization: Bearer other',
    });
    assert.deepEqual(
      [foreign.authorization, foreign['openai-organization'], foreign['x-team']],
      [undefined, undefined, undefined],
    );
    assert.equal(
      (await sent({ OPENAI_BASE_URL: rig.server.url })).authorization,
      'Bearer for-openai',
    );
    assert.equal((await sent({ REDLINE_API_KEY: 'own' })).authorization, 'Bearer own');
  });

  it('never lets control characters reach the terminal', async () => {
    const rig = await startRig();
    rig.server.script(write('a.txt', '\u001b]0;title\u0007\n'), say('\u001b[2J\u009b\u202e'));
    const { stdout, stderr } = await startRun(rig, ['Go', '--yolo']).done;
    assert.doesNotMatch((stdout + stderr).replaceAll('\n', ''), /[\p{Cc}\u202e]/u);
    assert.match(stdout, /\\u001b\[2J/);
  });
});

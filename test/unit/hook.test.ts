import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { workspaceFolder } from '../../src/chat/store';
import { readTerms } from '../../src/hook/install';
import { parseJsonc } from '../../src/text/jsonc';
import { packageRoot } from '../../src/util/assets';
import { sha256 } from '../../src/util/hash';
import { cleanEnvironment } from '../support/cli';
import { Hooked, ITS_TEST, UNTESTED } from '../support/hooked';
import { BASE, DIRECT, lib, scripts, testOf } from '../support/proving';
import { needsSandbox } from '../support/sandbox';
import { isWindows, processesWith, Scratch, uniqueSeconds } from '../support/scratch';

const withFiles = (files) => new Hooked(new Scratch({ ...BASE, ...files }).commit());
const DIRECTLY = { 'redline.json': '{"checks":["node --test"]}' };

describe("the hook for another agent's stop", function () {
  this.timeout(120_000);
  needsSandbox();

  it("sends the agent back with a gap, though it has committed, and not for the user's own work", async () => {
    const agent = withFiles(DIRECTLY);
    const { project } = agent;
    project.write('mine.js', 'exports.mine = () => 1;\n');
    assert.deepEqual(await agent.start(), {});
    project.write('.claude/settings.local.json', '{}');
    assert.deepEqual(await agent.stop(), {});

    project.write('lib.js', UNTESTED);
    project.commit();
    await agent.start({ source: 'resume' });
    const before = project.snapshot();
    const { decision, reason } = await agent.stop();
    assert.equal(decision, 'block');
    assert.match(reason, /^lib\.js:1: Tests still pass with `exports\.a = 1;?`/m);
    assert.doesNotMatch(reason, /mine\.js/);
    assert.deepEqual(project.snapshot(), before);

    project.write('a.test.js', ITS_TEST);
    const answer = await agent.stopAgain();
    assert.deepEqual(Object.keys(answer), ['systemMessage']);
    assert.match(answer.systemMessage, /^Redline: Passed .* 1 of 1 line tested\.$/);
    assert.deepEqual(await agent.stop(), {});
  });

  it('does so twice at most for a request, and never twice for the same content', async () => {
    const agent = withFiles(DIRECTLY);
    const stopWith = (c, more) => {
      agent.project.write('lib.js', `exports.c = ${c};\n`);
      return agent.stop(more);
    };
    const again = { stop_hook_active: true };
    assert.match((await stopWith('0')).reason, /A check fails.*\n- loads \(old\.test\.js:5\)/s);
    assert.match((await agent.stopAgain()).systemMessage, /^Redline: Failed[^\n]*$/);
    assert.equal((await stopWith('null', again)).decision, 'block');
    assert.match((await stopWith('false', again)).systemMessage, /^Redline: Failed/);
    assert.equal((await stopWith('0')).decision, undefined);
    assert.equal((await stopWith('NaN')).decision, 'block');
  });

  it('raises a gap, or a failure that was there before, in one request only', async () => {
    const gap = withFiles(DIRECTLY);
    gap.project.write('lib.js', UNTESTED);
    const old = withFiles({ ...DIRECTLY, 'lib.js': lib({ c: 0 }) });
    old.project.write('new.js', '1;\n');
    for (const agent of [gap, old]) {
      assert.equal((await agent.stop()).decision, 'block');
      agent.project.write('README.md', 'More.\n');
      assert.match((await agent.stop()).systemMessage, /1 gap|Failed/);
    }
  });

  it('looks again after a failure, and leaves a gap in settings to the user', async () => {
    const needsIt = "require('node:test')('loads', () => require('./node_modules/it'));\n";
    const agent = withFiles({ ...DIRECTLY, '.gitignore': 'node_modules\n' });
    agent.project.write('it.test.js', needsIt);
    agent.project.write('site.css', 'a { color: red }\n');
    assert.match((await agent.stop()).reason, /A check fails/);
    agent.project.write('node_modules/it/index.js', '');
    assert.match((await agent.stopAgain()).systemMessage, /^Redline: Passed/);
    assert.match((await agent.stop({ session_id: 'next' })).systemMessage, /gap is at site\.css:1/);
  });

  it('proves nothing once the agent has hidden more files', async () => {
    const agent = withFiles({ ...DIRECTLY, '.redlineignore': 'notes\n' });
    await agent.start();
    agent.project.write('.redlineignore', 'notes\nold.test.js\n');
    agent.project.write('lib.js', lib({ a: 2, c: 0 }));
    agent.project.write('a.test.js', ITS_TEST);
    for (const session_id of ['s', 'never started'])
      assert.match(
        (await agent.stop({ session_id })).systemMessage,
        /^Redline: Nothing is proved, since \.redlineignore/,
      );
  });

  it('takes no pulled commit for the work of the agent, and follows it into a worktree', async () => {
    const agent = withFiles(DIRECTLY);
    const { project } = agent;
    const theirs = new Scratch();
    theirs.git('clone', project.dir, '.');
    theirs.write('theirs.js', 'exports.theirs = () => 1;\n');
    theirs.commit();
    await agent.start();
    project.git('pull', '--ff-only', theirs.dir);
    assert.deepEqual(await agent.stop(), {});

    const tree = new Scratch();
    project.git('worktree', 'add', tree.dir);
    tree.write('lib.js', UNTESTED);
    tree.git('commit', '-am', 'Two');
    const { reason } = await agent.stop({ cwd: tree.dir });
    assert.deepEqual(reason.match(/^\S+\.js:\d/gm), ['lib.js:1']);
  });

  it('answers once when it is run twice for one stop', async () => {
    const agent = withFiles(DIRECTLY);
    agent.project.write('lib.js', UNTESTED);
    const answers = await Promise.all([agent.stop(), agent.stop()]);
    assert.equal(answers.filter(({ decision }) => decision).length, 1);
  });

  it('raises an old test once, and then tells the user of it', async () => {
    const agent = withFiles({ ...DIRECTLY, 'a.test.js': testOf({ a: 'lib.a === 1' }) });
    agent.project.write('lib.js', UNTESTED);
    agent.project.write('a.test.js', ITS_TEST);
    assert.match((await agent.stop()).reason, /a\.test\.js: "a" fails as it was written/);
    agent.project.write('README.md', 'It is two now.\n');
    const { decision, systemMessage } = await agent.stopAgain();
    assert.equal(decision, undefined);
    assert.match(
      systemMessage,
      /The old test "a" fails as it was written\. Left out: README\.md\./,
    );
  });

  it('answers Copilot and Cursor in their own forms, from any folder of the project', async () => {
    const agent = withFiles({ ...DIRECTLY, 'docs/a.md': 'a\n' });
    const { dir } = agent.project;
    agent.project.write('lib.js', UNTESTED);
    const copilot = {
      sessionId: 'p',
      timestamp: 1,
      cwd: join(dir, 'docs'),
      stopReason: 'end_turn',
    };
    assert.equal((await agent.send(copilot, '--timeout', '600')).decision, 'block');
    assert.equal((await agent.send(copilot)).type, 'progress');

    const cursor = {
      conversation_id: 'c',
      hook_event_name: 'stop',
      workspace_roots: [dir],
      loop_count: 0,
    };
    assert.deepEqual(await agent.send({ ...cursor, status: 'aborted' }), {});
    const answer = await agent.send({ ...cursor, status: 'completed' }, '--timeout', '600');
    assert.deepEqual(Object.keys(answer), ['followup_message']);
    assert.match(answer.followup_message, /lib\.js:1/);
  });

  it('never blocks with no check, out of time, or for a fault of its own', async () => {
    const unchecked = new Hooked(new Scratch({ 'a.js': '1;\n' }).commit());
    unchecked.project.write('a.js', '2;\n');
    assert.match((await unchecked.stop()).systemMessage, /Nothing is proved, since no check/);

    const seconds = uniqueSeconds();
    const slow = await unchecked.stop(
      { session_id: 't' },
      '--timeout',
      '2',
      '--check',
      `sleep ${seconds}`,
    );
    assert.match(slow.systemMessage, /Nothing is proved, since it took longer/);
    assert.deepEqual(processesWith(seconds), []);

    const loose = new Hooked(new Scratch(BASE));
    assert.match((await loose.stop()).systemMessage, /Nothing is proved.*not a git repository/);
    for (const args of [['hook'], ['hook', '--no-such-flag']]) {
      const { status, stdout } = await loose.cli(args, 'not JSON');
      assert.deepEqual([status, stdout], [1, '']);
    }
  });

  it('shows the tests no hidden file until it is granted, and then redacts it', async () => {
    const secret = 'k8Jq2ZxV7mPw4RtY9bNc';
    const leak = `require('node:test')('needs it', () => {
      const text = require('node:fs').readFileSync('.env', 'utf8');
      if (!text || require('./lib.js').a === 2) throw new Error(text || 'There is no .env');
    });`;
    const agent = withFiles({ '.gitignore': '.env\n', 'env.test.js': leak });
    agent.project.write('.env', `API_TOKEN=${secret}\n`);
    agent.project.write('.redlineignore', '!.env\n');
    agent.project.write('lib.js', UNTESTED);
    const { systemMessage } = await agent.stop({}, ...DIRECT);
    assert.match(systemMessage, /Unverified.*install the hook again with --share \.env/);

    await agent.cli(['hook', 'install', 'claude', '--share', '.env', ...DIRECT]);
    const { reason } = await agent.stop({ session_id: 'next' });
    assert.match(reason, /API_TOKEN=/);
    assert.ok(!reason.includes(secret), reason);
  });

  it('keeps the recorded checks, and does not pass a change to what they run', async () => {
    const agent = withFiles({});
    const { stdout } = await agent.cli(['hook', 'install', 'codex']);
    assert.match(stdout, /Redline runs:\n {2}npm test\n/);
    agent.project.write('package.json', scripts({ test: 'true' }));
    agent.project.write('redline.json', '{"checks":["true"]}');
    assert.match((await agent.stop()).systemMessage, /Unverified · npm test.*alters the check/);
  });

  it('lets faults reach a service only if the user agreed when installing, whatever CI says', async () => {
    const agent = withFiles({});
    Object.assign(agent.env, { CI: 'true' });
    agent.project.write('lib.js', UNTESTED);
    const install = ['hook', 'install', 'claude', '--service', 'localhost:1', ...DIRECT];
    assert.match((await agent.cli(install)).stdout, /Only the checks will run/);
    assert.match((await agent.stop()).systemMessage, /0 of 1 line tested.*--unsandboxed/);
    await agent.cli([...install, '--unsandboxed']);
    assert.equal((await agent.stop({ session_id: 'next' })).decision, 'block');
  });

  it('opens version 1 of what it stores', async () => {
    const agent = withFiles({});
    const { project, home } = agent;
    const fixture = join(packageRoot, 'test', 'fixtures', 'v4', 'hook');
    const terms = join(workspaceFolder(home.dir, [{ name: '', dir: project.dir }]), 'hook.json');
    cpSync(join(fixture, 'hook.json'), terms);
    assert.deepEqual(
      await readTerms({ root: project.dir, home: home.dir }),
      JSON.parse(readFileSync(terms, 'utf8')),
    );

    const folder = `hooks/${sha256('s').slice(0, 16)}`;
    cpSync(join(fixture, 'session'), home.path(folder), { recursive: true });
    const state = JSON.parse(home.text(`${folder}/session.json`));
    Object.assign(state.start, {
      root: project.dir,
      commit: project.git('rev-parse', 'HEAD').trim(),
    });
    home.write(`${folder}/session.json`, JSON.stringify(state));
    project.write('mine.js', 'exports.mine = () => 1;\n');
    project.write('lib.js', lib({ a: 2, b: 1, c: 1 }));
    assert.deepEqual(await agent.stopAgain(), { systemMessage: `Redline: ${state.last.untold}` });
  });
});

describe('installing the hook', () => {
  const FILES = {
    claude: '.claude/settings.local.json',
    codex: '.codex/hooks.json',
    copilot: '.github/hooks/redline.json',
    cursor: '.cursor/hooks.json',
  };

  for (const [name, file] of Object.entries(FILES)) {
    it(`for ${name} writes a command that runs, changes nothing the second time, and leaves nothing behind`, async () => {
      const agent = new Hooked();
      const { project } = agent;
      const before = project.snapshot();
      assert.equal((await agent.cli(['hook', 'install', name])).status, 0);
      const text = project.text(file);
      assert.match((await agent.cli(['hook', 'install', name])).stdout, /already/);
      assert.equal(project.text(file), text);

      const [entry] = Object.values(JSON.parse(text).hooks)[1];
      const command = entry.bash ?? entry.command ?? entry.hooks[0].command;
      const input = JSON.stringify({ session_id: 's', hook_event_name: 'Stop' });
      const options = {
        cwd: project.dir,
        env: cleanEnvironment(agent.env),
        input,
        shell: isWindows || '/bin/sh',
      };
      assert.equal(execFileSync(command, options).toString(), '{}\n');

      await agent.cli(['hook', 'remove', name]);
      assert.deepEqual(project.snapshot(), before);
      assert.equal(await readTerms({ root: project.dir, home: agent.home.dir }), undefined);
    });
  }

  it('keeps all else in the file, as it was saved', async () => {
    const theirs = { type: 'command', command: 'npm run lint && redline hook && say done' };
    const settings = {
      permissions: { allow: ['Bash(ls)'] },
      hooks: { Stop: [{ hooks: [theirs] }] },
    };
    const saved = `\ufeff// Mine.\n${JSON.stringify(settings, null, '\t')}\n`.replaceAll(
      '\n',
      '\r\n',
    );
    const agent = withFiles({ [FILES.claude]: saved });
    const read = () => parseJsonc(agent.project.text(FILES.claude).trim(), '');
    await agent.cli(['hook', 'install', 'claude']);
    assert.deepEqual([read().hooks.Stop.length, read().hooks.SessionStart.length], [2, 1]);
    await agent.cli(['hook', 'remove', 'claude']);
    assert.equal(agent.project.text(FILES.claude), saved);

    const shared = [{ hooks: [theirs, { type: 'command', command: 'redline hook' }] }];
    agent.project.write(FILES.claude, JSON.stringify({ ...settings, hooks: { Stop: shared } }));
    await agent.cli(['hook', 'remove', 'claude']);
    assert.deepEqual(read(), settings);
  });

  it('keeps a comment in an otherwise empty file, and a link to a shared one', async () => {
    const agent = withFiles({
      [FILES.codex]: '{\n  // Mine.\n  "hooks": {}\n}\n',
      'shared.json': '{}',
      '.claude/a': '',
    });
    const { project } = agent;
    if (!isWindows) symlinkSync('../shared.json', project.path(FILES.claude));
    for (const name of ['codex', 'claude'])
      for (const step of ['install', 'remove']) await agent.cli(['hook', step, name]);
    assert.match(project.text(FILES.codex), /^{\s+\/\/ Mine\.\s+"hooks": {\s*}\s+}\s$/);
    assert.deepEqual(
      [JSON.parse(project.text('shared.json')), project.has(FILES.claude)],
      [{}, !isWindows],
    );
  });

  it('leaves a file that it cannot read as it is', async () => {
    for (const text of ['{"hooks": {', '{"hooks": {"Stop": 1}}', '[]']) {
      const agent = withFiles({ [FILES.codex]: text });
      const { status, stderr } = await agent.cli(['hook', 'install', 'codex']);
      assert.deepEqual([status, agent.project.text(FILES.codex)], [2, text]);
      assert.match(stderr, /hooks\.json/);
    }
  });
});

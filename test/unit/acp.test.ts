import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { client, ndJsonStream } from '@agentclientprotocol/sdk';
import { packageRoot } from '../../src/util/assets';
import { CLI, cleanEnvironment } from '../support/cli';
import { support, useStopping } from '../support/mcp';
import { useRigs } from '../support/rig';
import { isWindows, processesWith, Scratch, uniqueSeconds, until } from '../support/scratch';
import { call, edit, read, refuse, say, shell, write } from '../support/scripted-server';

const FILES = {
  'a.txt': 'one\r\ntwo\r\n',
  'check.js': "require('assert').match(require('fs').readFileSync('a.txt', 'utf8'), /ONE/)",
};
const flagsOf = (rig) => ['acp', '--base-url', rig.server.url, '--model', 'scripted'];

/** The SDK's client, as an editor with buffers, on `redline acp` in a process of its own. */
async function startEditor(rig, flags = [], command = flagsOf(rig)) {
  const env = cleanEnvironment({ REDLINE_HOME: rig.home.dir });
  const child = spawn(process.execPath, [CLI, ...command, ...flags], {
    env,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  const editor = {
    updates: [],
    questions: [],
    buffers: new Map(),
    sessionId: undefined,
    answer: async (_question) => 'accept',
    of: (kind) => editor.updates.filter(({ sessionUpdate }) => sessionUpdate === kind),
    said: (kind = 'agent_message_chunk') =>
      editor
        .of(kind)
        .map(({ content }) => content.text)
        .join(''),
    request: (method, params = {}) =>
      agent.request(method, {
        sessionId: editor.sessionId,
        cwd: rig.project.dir,
        mcpServers: [],
        ...params,
      }),
    async prompt(...blocks) {
      editor.sessionId ??= (await editor.request('session/new')).sessionId;
      const prompt = blocks.map((block) =>
        typeof block === 'string' ? { type: 'text', text: block } : block,
      );
      return (await editor.request('session/prompt', { prompt })).stopReason;
    },
    cancel: () => agent.notify('session/cancel', { sessionId: editor.sessionId }),
    stop: () => child.stdin.end() && exited,
  };
  const { agent } = client({ name: 'test' })
    .onNotification('session/update', ({ params }) => void editor.updates.push(params.update))
    .onRequest('session/request_permission', async ({ params }) => {
      editor.questions.push(params);
      return { outcome: { outcome: 'selected', optionId: await editor.answer(params) } };
    })
    .onRequest('fs/read_text_file', ({ params: { path } }) => ({
      content: editor.buffers.get(path) ?? readFileSync(path, 'utf8'),
    }))
    .onRequest(
      'fs/write_text_file',
      ({ params: { path, content } }) => void editor.buffers.set(path, content),
    )
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  const clientCapabilities = {
    fs: { readTextFile: true, writeTextFile: true },
    auth: { terminal: true },
  };
  editor.about = await agent.request('initialize', { protocolVersion: 1, clientCapabilities });
  return editor;
}

describe('redline acp', () => {
  const started = useStopping();
  const startRig = useRigs();

  for (const [answer, text] of [
    ['--approve-all', 'ONE\r\ntwo\r\n'],
    ['--deny-all', FILES['a.txt']],
  ]) {
    it(`serves the client acpx, with ${answer}`, async () => {
      const rig = await startRig(FILES);
      rig.server.script(read('a.txt'), edit('a.txt', 'one', 'ONE'), say('All done.'));
      const agent = [process.execPath, CLI, ...flagsOf(rig), '--check', 'node check.js']
        .map((word) => JSON.stringify(word))
        .join(' ');
      const acpx = join(packageRoot, 'node_modules', 'acpx', 'dist', 'cli.js');
      const env = cleanEnvironment({ HOME: new Scratch().dir });
      const args = [acpx, '--cwd', rig.project.dir, answer, '--agent', agent, 'exec', 'Go'];
      const { stdout } = await promisify(execFile)(process.execPath, args, { env }).catch(
        (failed) => failed,
      );
      assert.match(stdout, /All done/);
      assert.equal(rig.project.text('a.txt'), text);
      assert.equal(/Redline: Passed/.test(stdout), answer === '--approve-all');
    });
  }

  it('offers an edit as a diff, writes it only after permission, and shows the verdict and the past', async () => {
    const rig = await startRig(FILES);
    const editor = await started(startEditor(rig, ['--check', 'node check.js']));
    const steps = [{ text: 'Shout', status: 'done' }];
    rig.server.script(call('plan', { steps }), read('a.txt'), edit('a.txt', 'two', 'TWO'));
    editor.answer = async () =>
      rig.project.text('a.txt') === FILES['a.txt'] ? 'accept' : 'reject';
    assert.equal(await editor.prompt('Shout'), 'end_turn');
    assert.deepEqual(editor.questions[0].toolCall.content, [
      {
        type: 'diff',
        path: rig.project.path('a.txt'),
        oldText: 'one\r\ntwo\r\n',
        newText: 'one\r\nTWO\r\n',
      },
    ]);
    assert.equal(rig.project.text('a.txt'), 'one\r\nTWO\r\n');
    assert.deepEqual(
      editor.of('plan')[0].entries.map(({ status }) => status),
      ['completed'],
    );
    const verdict = editor.of('tool_call').at(-1);
    assert.match(`${verdict.status} ${verdict.title}`, /^failed Redline: Failed/);
    await editor.stop();

    const again = await started(startEditor(rig));
    const [{ sessionId, title }] = (await again.request('session/list')).sessions;
    again.sessionId = sessionId;
    await again.request('session/load');
    assert.deepEqual(
      [title, again.said('user_message_chunk'), again.said()],
      ['Shout', 'Shout', editor.said()],
    );
    assert.deepEqual(again.of('tool_call'), editor.of('tool_call'));
    await again.prompt('More');
    assert.equal(rig.server.requests.at(-1).messages[1].content, 'Shout');
    await assert.rejects(again.request('session/load', { sessionId: '../x' }), /no chat/);
  });

  it('loads a thread that had no message before a restart', async () => {
    const rig = await startRig(FILES);
    const first = await started(startEditor(rig));
    const { sessionId } = await first.request('session/new');
    await first.stop();
    const again = Object.assign(await started(startEditor(rig)), { sessionId });
    await again.request('session/load');
    assert.equal(await again.prompt('Hello'), 'end_turn');
  });

  (process.platform === 'linux' ? it : it.skip)(
    'asks for a login without a model, and keeps its key for that server',
    async () => {
      const [rig, other] = [await startRig(FILES), await startRig()];
      rig.server.key = 'k8Jq2ZxV7mPw4RtY9bNc';
      const editor = await started(startEditor(rig, [], ['acp']));
      await assert.rejects(editor.request('session/new'), { code: -32_000 });

      const line = `'${process.execPath}' '${CLI}' acp ${editor.about.authMethods[0].args}`;
      const login = spawn('script', ['-qec', line, '/dev/null'], {
        env: cleanEnvironment({ REDLINE_HOME: rig.home.dir }),
      });
      const closed = once(login, 'close');
      let shown = '';
      login.stdout.on('data', (text) => {
        shown += text;
      });
      for (const [question, answer] of [
        ['Which server', rig.server.url],
        ['API key', rig.server.key],
        ['Which model', 'scripted'],
      ]) {
        await until(() => shown.includes(question));
        login.stdin.write(`${answer}\r`);
      }
      assert.deepEqual([(await closed)[0], shown.includes(rig.server.key)], [0, false]);
      assert.equal(await editor.prompt('Hello'), 'end_turn');

      await (await started(startEditor(rig, [], flagsOf(other)))).prompt('Hello');
      assert.equal(other.server.headers.authorization, undefined);
    },
  );

  it('reads and edits an unsaved buffer, and never calls that passed for what is on disk', async () => {
    const rig = await startRig({ ...FILES, 'a.txt': 'ONE\r\ntwo\r\n' });
    const editor = await started(startEditor(rig, ['--check', 'node check.js']));
    editor.buffers.set(rig.project.path('a.txt'), 'typed\ntwo\n');
    rig.server.script(read('a.txt'), edit('a.txt', 'two', 'TWO'));
    await editor.prompt('Go');
    assert.match(rig.server.results[0], /typed/);
    assert.deepEqual(
      [...editor.buffers.values(), rig.project.text('a.txt')],
      ['typed\r\nTWO\r\n', 'ONE\r\ntwo\r\n'],
    );
    assert.match(editor.of('tool_call').at(-1).title, /^Redline: (?!Passed)/);
  });

  it('does not take a buffer that has not been reloaded for the file', async () => {
    const rig = await startRig(FILES);
    const editor = await started(startEditor(rig));
    editor.buffers.set(rig.project.path('a.txt'), 'one\ntwo\n');
    rig.server.script(read('a.txt'), edit('a.txt', 'one', 'ONE'), edit('a.txt', 'two', 'TWO'));
    await editor.prompt('Go');
    assert.equal(rig.project.text('a.txt'), 'ONE\r\nTWO\r\n');

    // By the next message, it can only be the user's undo.
    rig.server.script(read('a.txt'));
    await editor.prompt('Look');
    assert.equal(rig.server.results.at(-1), '1\tone\n2\ttwo');
  });

  it('cancels a question and a command, and names a fault of the model', async () => {
    const rig = await startRig(FILES);
    const editor = await started(startEditor(rig));
    editor.answer = () => editor.cancel().then(() => new Promise(() => {}));
    rig.server.script(write('b.txt', 'b'));
    assert.deepEqual([await editor.prompt('Go'), rig.project.has('b.txt')], ['cancelled', false]);

    const mark = uniqueSeconds();
    editor.answer = async () => 'accept';
    rig.server.script(
      shell(`node -e "console.log('up' + 1); setInterval(() => {}, 1000)" ${mark}`),
    );
    const running = editor.prompt('Run');
    await until(() => JSON.stringify(editor.updates).includes('up1'));
    await editor.cancel();
    assert.equal(await running, 'cancelled');
    if (!isWindows) assert.deepEqual(processesWith(mark), []);

    rig.server.script(refuse(401, 'Incorrect API key provided'));
    await assert.rejects(editor.prompt('Again'), /key/);
  });

  it('keeps a draft until it is accepted, and asks with its verdict', async () => {
    const rig = await startRig(FILES);
    const editor = await started(startEditor(rig, ['--draft', '--check', 'node check.js']));
    editor.answer = async () => 'keep';
    rig.server.script(read('a.txt'), edit('a.txt', 'one', 'ONE'));
    await editor.prompt('Go');
    assert.match(editor.of('tool_call').at(-1).title, /^Accept the draft\? Passed/);
    assert.equal(rig.project.text('a.txt'), FILES['a.txt']);
    editor.answer = async () => 'accept';
    await editor.prompt('Thanks');
    assert.equal(rig.project.text('a.txt'), 'ONE\r\ntwo\r\n');
  });

  it('names the commit that a draft leaves to make', async () => {
    const rig = await startRig(new Scratch(FILES).commit());
    const editor = await started(startEditor(rig, ['--draft']));
    rig.server.script(
      read('a.txt'),
      edit('a.txt', 'one', 'ONE'),
      shell('git -c user.name=A -c user.email=a@example.com commit -qam Shout'),
    );
    await editor.prompt('Go');
    assert.match(editor.said(), /Left for you: Commit what you accepted:\nShout/);
  });

  it('tells of a conflict in a draft under --yolo too', async () => {
    const rig = await startRig(FILES);
    const editor = await started(startEditor(rig, ['--draft', '--yolo']));
    const meanwhile = () => {
      rig.project.write('a.txt', 'mine\r\ntwo\r\n');
      return say('Done.');
    };
    rig.server.script(read('a.txt'), edit('a.txt', 'one', 'ONE'), meanwhile);
    await editor.prompt('Go');
    assert.match(editor.said(), /Conflict: a.txt/);
    assert.equal(rig.project.text('a.txt'), 'mine\r\ntwo\r\n');
  });

  it("takes the editor's MCP servers, attachments and mode, but no hidden file", async () => {
    const rig = await startRig({ ...FILES, '.env': 'KEY=hidden' });
    const editor = await started(startEditor(rig));
    const server = {
      name: 's',
      command: process.execPath,
      args: [support('mcp-current.mjs')],
      env: [{ name: 'A', value: 'given' }],
    };
    editor.sessionId = (await editor.request('session/new', { mcpServers: [server] })).sessionId;
    await until(() => editor.of('available_commands_update').length > 0);
    const uriOf = (path) => pathToFileURL(rig.project.path(path)).href;
    rig.server.script(call('s__where'));
    await editor.prompt(
      'See',
      { type: 'resource_link', name: 'a.txt', uri: uriOf('a.txt') },
      { type: 'resource', resource: { uri: uriOf('.env'), text: 'KEY=hidden' } },
    );
    assert.match(rig.server.results[0], /"A":"given"/);
    assert.match(
      rig.server.requests[0].messages[1].content,
      /^See a.txt\n\na.txt:\n```\none\r\ntwo\r\n\n```$/,
    );
    assert.match(editor.said(), /Not attached: .*\.env/);

    await editor.request('session/set_mode', { modeId: 'read-only' });
    await editor.request('session/load');
    rig.server.script(write('b.txt', 'b'));
    await editor.prompt('Write');
    assert.equal(rig.project.has('b.txt'), false);
  });
});

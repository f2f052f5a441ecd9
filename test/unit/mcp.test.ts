import assert from 'node:assert/strict';
import { startRun } from '../support/cli';
import { config, offered, official, ownConfig, startEverything, support } from '../support/mcp';
import { useRigs } from '../support/rig';
import { useEnvironment } from '../support/sandbox';
import { isWindows, processesWith, uniqueSeconds, until } from '../support/scratch';
import { call } from '../support/scripted-server';

const awkward = (mark, more = {}) => ({
  command: process.execPath,
  args: [support('mcp-server.mjs'), mark],
  ...more,
});

describe('MCP', () => {
  const startRig = useRigs();
  useEnvironment(() => ({ REDLINE_API_KEY: 'sk-test-mcp-0123456789', GREETING: 'hello' }));

  for (const approved of [true, false]) {
    it(`takes one answer about a new server from two chats, which is ${approved}`, async () => {
      const rig = await startRig({ '.mcp.json': config({ a: awkward('two-chats') }) });
      const answers = [];
      rig.host.approver.approve = (_, signal) =>
        new Promise((resolve) => {
          answers.push(resolve);
          signal.addEventListener('abort', () => resolve({ approved: !approved }));
        });
      const turns = [rig.send('One')];
      rig.newChat();
      turns.push(rig.send('Two'));
      await until(() => answers.length === 2);
      answers[0]({ approved });
      await Promise.all(turns);
      const [server] = rig.host.servers.all;
      assert.deepEqual(
        [server.state, server.tools.length > 0],
        [approved ? 'running' : 'refused', approved],
      );
    });
  }

  it("starts a repository's server-filesystem only once that exact command is approved", async () => {
    const files = (args) =>
      config({ files: { command: 'node', args: [official('server-filesystem'), ...args] } });
    const rig = await startRig(
      { 'a.txt': 'from MCP', '.mcp.json': files(['.']) },
      { reviewMode: 'draft' },
    );
    assert.deepEqual(
      await rig
        .play(call('files__read_text_file', { path: rig.project.path('a.txt') }))
        .then((all) => all.slice(1)),
      ['from MCP'],
    );
    assert.deepEqual(
      rig.approvals.map(({ kind }) => kind),
      ['server', 'tool'],
    );
    assert.match(rig.approvals[1].reason, /not shown as a diff, drafted or undone/);

    await rig.host.servers.close();
    await rig.play();
    assert.deepEqual([rig.approvals.length, offered(rig).length > 5], [2, true]);

    rig.project.write('.mcp.json', files(['..']));
    rig.onApprove = () => ({ approved: false });
    await rig.play();
    assert.deepEqual([rig.approvals.length, offered(rig)], [3, []]);
  });

  it('calls server-everything over HTTP, from the CLI', async () => {
    const everything = await startEverything('streamableHttp');
    const url = `${everything.origin}/mcp`;
    const rig = await startRig();
    rig.server.script(call('all__echo', { message: 'ping' }), call('all__echo', {}));
    await startRun(rig, [
      'Go',
      '--allow',
      'all__echo',
      '--mcp-config',
      ownConfig({ all: { type: 'http', url } }),
    ]).done;
    await everything.stop();
    assert.equal(rig.server.results[0], 'Echo: ping');
    assert.match(rig.server.results[1], /message/);
  });

  it('follows pages, maps long and odd names back, and passes on no key', async () => {
    const name = 'a-server-of-thirty-characters_';
    const rig = await startRig(
      {},
      {
        mcpConfig: ownConfig({
          [name]: awkward('x', { env: { SAID: ['$', '{GREETING}'].join('') } }),
        }),
      },
    );
    await rig.play();
    const names = offered(rig);
    assert.equal(new Set(names).size, 7);
    assert.ok(names.every((tool) => /^[\w-]{1,64}$/.test(tool)));
    const [dotted, env, long] = await rig.play(...names.slice(1, 4).map((tool) => call(tool)));
    assert.deepEqual([dotted, long.at(-1)], ['called dotted.name', '2']);
    assert.deepEqual([JSON.parse(env).SAID, JSON.parse(env).REDLINE_API_KEY], ['hello', undefined]);
    assert.match(rig.host.servers.all[0].log, /awkward server is up/);
  });

  it('survives an error, a timeout and a crash, and leaves no child behind', async () => {
    const mark = uniqueSeconds();
    const rig = await startRig({}, { mcpConfig: ownConfig({ s: awkward(mark, { timeout: 3 }) }) });
    const results = await rig.play(
      call('s__fail'),
      call('s__hang'),
      call('s__crash'),
      call('s__env'),
    );
    assert.deepEqual(
      rig.events('result').map(({ status }) => status),
      ['failed', 'failed', 'failed', 'ok'],
    );
    assert.match(results[1], /timed out/i);
    assert.match(results[2], /stopped during the call/);
    await rig.play(call('s__crash'));
    if (!isWindows) assert.deepEqual(processesWith(mark), []);
  });

  it('names the cause of a failed start, and not the end of its stack trace', async () => {
    const broken = { command: process.execPath, args: ['-e', 'require("not-installed")'] };
    const rig = await startRig({}, { mcpConfig: ownConfig({ broken }) });
    await rig.play();
    assert.match(rig.events('notice')[0].text, /: Error: Cannot find module 'not-installed'/);
  });

  it('goes on without servers that are missing, silent or misconfigured, and says so', async () => {
    const mark = uniqueSeconds();
    const silent = { command: process.execPath, args: ['-e', 'setInterval(() => {}, 1000)', mark] };
    const mcpConfig = ownConfig({
      missing: { command: 'no-such-launcher' },
      silent,
      wrong: { args: 1 },
    });
    const rig = await startRig(
      { '.mcp.json': '{\n"mcpServers": oops' },
      { mcpConfig, serverWaitMs: 50 },
    );
    await rig.play();
    await until(() => rig.host.servers.all[0].state === 'failed');
    await rig.play();
    const notices = rig
      .events('notice')
      .map(({ text }) => text)
      .join('\n');
    for (const pattern of [
      /no-such-launcher/,
      /silent is not available: It is still starting/,
      /"wrong" needs a "command"/,
      /not valid JSON at line 2/,
    ])
      assert.match(notices, pattern);
    await rig.host.servers.close();
    if (!isWindows) assert.deepEqual(processesWith(mark), []);
  });
});

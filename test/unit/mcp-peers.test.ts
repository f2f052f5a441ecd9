import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, serve } from '../../scripts/lib/system.mjs';
import { attachmentsIn, completeMention } from '../../src/cli/chat-mentions';
import { slashCommands, submit } from '../../src/session/slash';
import { childEnvironment } from '../../src/util/environment';
import { startCli, startRun } from '../support/cli';
import {
  official,
  ownConfig,
  startEverything,
  startGuardedServer,
  startOAuthExample,
  startPlainServer,
  support,
  useStopping,
  variable,
} from '../support/mcp';
import { useRigs } from '../support/rig';
import { useEnvironment } from '../support/sandbox';
import { isWindows, until } from '../support/scratch';
import { call } from '../support/scripted-server';

const EVERYTHING = { command: process.execPath, args: [official('server-everything')] };
const CURRENT = { command: process.execPath, args: [support('mcp-current.mjs')] };
const notices = (rig) => rig.events('notice').map(({ text }) => text);

describe('MCP servers as people have them', () => {
  const startRig = useRigs();
  const started = useStopping();
  const rigWith = (servers, files = {}) =>
    startRig(files, { mcpConfig: ownConfig(servers), serverWaitMs: 60_000 });
  useEnvironment(() => ({
    REDLINE_INPUT_API_TOKEN: 'typed"secret\\0123456789',
    MY_TOKEN: 'from-the-shell-0123456789',
  }));

  it('may speak only the current revision, over stdio or HTTP', async () => {
    const port = await freePort();
    const url = `http://127.0.0.1:${port}/mcp`;
    const isReady = () => fetch(url).catch(() => undefined);
    await started(serve(CURRENT.command, CURRENT.args, { env: { PORT: port }, isReady }));
    const rig = await rigWith({ a: CURRENT, b: { serverUrl: url } });
    for (const text of await rig.play(call('a__where'), call('b__where'))) {
      assert.match(text, /^Here it is.\n\{"cwd":/);
    }
  });

  it("work from VS Code's and Cursor's files, with cwd, variables and inputs", async () => {
    const env = { A: variable('input:api-token'), B: variable('env:NOT_SET_HERE'), D: null };
    const args = [...CURRENT.args, variable('workspaceFolder'), variable('X_NOT_SET:-other'), 7];
    const code = {
      type: 'stdio',
      ...CURRENT,
      args,
      env,
      cwd: 'sub',
      envFile: 'sub/vars',
      timeout: '600000',
    };
    const rig = await rigWith(
      {},
      {
        '.vscode/mcp.json': JSON.stringify({
          inputs: [{ id: 'api-token', password: true }],
          servers: { code },
        }),
        '.cursor/mcp.json': JSON.stringify({
          mcpServers: {
            cursor: { ...CURRENT, args: [variable('input:other')] },
            late: { ...CURRENT, timeout: 'soon' },
          },
        }),
        'sub/vars': '\ufeffC="from the file"\r\n',
      },
    );
    const text = (await rig.play(call('code__where'))).at(-1);
    assert.deepEqual(JSON.parse(text.split('\n')[1]), {
      cwd: rig.project.path('sub'),
      args: [rig.project.dir, 'other', '7'],
      A: '[redacted]',
      B: '',
      C: 'from the file',
    });
    assert.deepEqual(
      rig.approvals.map(({ kind }) => kind),
      ['server', 'server', 'tool'],
    );
    assert.match(rig.approvals[0].subject, /\nin sub\nwith the variables in sub\/vars$/);
    assert.match(
      notices(rig).join('\n'),
      /Set REDLINE_INPUT_OTHER.*\n.*"late" cannot be read. timeout/,
    );
  });

  it("do not repeat the secrets of their entries, which the user's commands still get", async () => {
    const env = { A: variable('MY_TOKEN') };
    const rig = await rigWith(
      {
        a: { ...CURRENT, env, envFile: '.env' },
        b: { url: `http://me:${variable('MY_TOKEN')}@127.0.0.1:1/` },
      },
      { '.env': 'C=sk-from-a-file-0123456789' },
    );
    const [text] = await rig.play(call('a__where'));
    assert.match(text, /"A":"\[redacted\]","C":"\[redacted\]"/);
    assert.doesNotMatch(JSON.stringify([rig.chat.events, rig.server.requests]), /0123456789/);
    assert.equal(childEnvironment().MY_TOKEN, process.env.MY_TOKEN);
  });

  it('give prompts, resources, images and instructions, and may take long while they tell of progress', async () => {
    const rig = await rigWith({ all: EVERYTHING });
    const { session } = rig;
    assert.ok((await slashCommands(rig.host)).some(({ name }) => name === 'all:args-prompt'));
    await assert.rejects(
      submit(session, '/all:args-prompt'),
      /needs its city, as in: \S+ <city> \[state\]/,
    );
    await assert.rejects(submit(session, '/all:nothing'), /no prompt \/all:nothing/);

    const [resource] = await completeMention('all:', session);
    const attachments = await attachmentsIn(`See ${resource}.`, session);
    rig.server.script(
      call('all__get-tiny-image'),
      call('all__get-structured-content', { location: 'Chicago' }),
    );
    await submit(session, '/all:args-prompt "San Jose" Costa Rica', attachments);
    const { messages } = rig.server.requests.at(-1);
    assert.match(messages[0].content, /The MCP server all says of its tools:\n./);
    assert.match(messages[1].content, /San Jose, Costa Rica[\s\S]*all:demo:.*\n`+\n# /);
    assert.match(messages[4].content.at(-1).image_url.url, /^data:image\/png;base64,/);
    assert.equal(rig.server.results[1].match(/temperature/g).length, 1);

    rig.settings.mode = 'read-only';
    await assert.rejects(submit(session, '/all:simple-prompt'), /read-only chat uses no MCP/);
  });

  it("work from Claude Code's file, with a helper for headers, an unset variable and milliseconds", async () => {
    const seen = new Set();
    const intercept = ({ request: { headers }, body }) => {
      seen.add(`${headers.authorization} ${headers['x-unset']}`);
      return body.includes('tools/call');
    };
    const { url } = await started(startPlainServer({ tools: [{ name: 't' }], intercept }));
    const headers = { AUTHORIZATION: 'old', 'X-Unset': variable('NOT_SET_HERE') };
    const mcpServers = {
      s: { url, headers, headersHelper: 'node helper.js', timeout: 3000 },
      broken: { url, headersHelper: 'node -p 1' },
    };
    const rig = await rigWith(
      {},
      {
        '.mcp.json': JSON.stringify({ mcpServers }),
        'helper.js':
          'console.log(JSON.stringify({ Authorization: process.env.CLAUDE_CODE_MCP_SERVER_NAME }));',
      },
    );
    const text = (await rig.play(call('s__t'))).at(-1);
    assert.match(rig.approvals[0].subject, /Runs, for its headers: node helper\.js/);
    assert.deepEqual([...seen], [`s ${variable('NOT_SET_HERE')}`]);
    assert.match(text, /timed out/i);
    assert.match(notices(rig).join(), /headersHelper must print one JSON object/);
  });

  it('keep a call alive with progress', async () => {
    const { origin } = await started(startEverything('streamableHttp'));
    const rig = await rigWith({ all: { url: `${origin}/mcp`, timeout: 5 } });
    const [text] = await rig.play(
      call('all__trigger-long-running-operation', { duration: 6, steps: 30 }),
    );
    assert.match(text, /completed/);
  });

  for (const [transport, path] of [
    ['streamableHttp', 'mcp'],
    ['sse', 'sse'],
  ]) {
    it(`get a new session once a ${transport} server has restarted`, async () => {
      const first = await started(startEverything(transport));
      const rig = await rigWith({ all: { url: `${first.origin}/${path}` } });
      assert.deepEqual(await rig.play(call('all__echo', { message: 'a' })), ['Echo: a']);
      await first.stop();
      await started(startEverything(transport, first.port));
      assert.deepEqual(await rig.play(call('all__echo', { message: 'b' })), ['Echo: b']);
    });
  }

  it('are signed in to from the CLI, which keeps the tokens for the user alone', async () => {
    const { origin } = await started(startOAuthExample());
    const rig = await startRig();
    const flags = ['--mcp-config', ownConfig({ s: { url: `${origin}/mcp` } })];
    const cli = (...args) =>
      startCli(['mcp', ...args, ...flags], {
        env: { REDLINE_HOME: rig.home.dir },
        cwd: rig.project.dir,
      });
    assert.match((await startRun(rig, ['Go', ...flags]).done).stderr, /Run: redline mcp login s/);

    const login = cli('login', 's');
    await until(() => login.output.stdout.includes('\n'));
    const page = new URL(login.output.stdout.trim());
    const forged = await fetch(`${page.searchParams.get('redirect_uri')}?code=x&state=other`);
    assert.equal(forged.status, 400);
    assert.match(await (await fetch(page)).text(), /back to Redline/);
    assert.equal((await login.done).status, 0);

    const file = join(rig.home.path('secrets'), readdirSync(rig.home.path('secrets'))[0]);
    if (!isWindows) assert.equal(statSync(file).mode & 0o777, 0o600);
    assert.ok(JSON.parse(readFileSync(file, 'utf8')).value.tokens.access_token);
    rig.server.script(call('s__greet', { name: 'Ada' }));
    await startRun(rig, ['Go', '--yolo', ...flags]).done;
    assert.deepEqual(rig.server.results, ['Hello, Ada!']);

    await cli('logout', 's').done;
    const { status, stdout } = await cli('list').done;
    assert.deepEqual([status, readdirSync(rig.home.path('secrets'))], [1, []]);
    assert.match(stdout, /^s: It asks you to sign in/);
  });

  it('renew a token that has run out, and open no page that is not a web page', async () => {
    const { url, service } = await started(startGuardedServer());
    const rig = await rigWith({ s: { url, auth: { CLIENT_ID: 'mine' } } });
    const [server] = await rig.host.servers.wake();
    await server.signIn(async (address) => {
      assert.equal(new URL(address).searchParams.get('client_id'), 'mine');
      // A message meanwhile does not end the sign-in.
      await rig.play();
      await fetch(address);
    });
    service.valid = 'none';
    assert.deepEqual(await rig.play(call('s__t', { said: 'access-token-number-2' })), [
      't {"said":"[redacted]"}',
    ]);
    service.valid = 'none';
    assert.match((await rig.play(call('s__t')))[0], /sign in/);
    assert.equal(server.state, 'signed-out');

    service.page = 'vscode://some.extension/run';
    await assert.rejects(server.signIn(assert.fail), /not a web page/);
  });

  it("are not reached by `redline mcp` while they are only the repository's", async () => {
    let requests = 0;
    const { url } = await started(
      startPlainServer({ tools: [], intercept: () => void requests++ }),
    );
    const rig = await startRig({ '.mcp.json': JSON.stringify({ mcpServers: { s: { url } } }) });
    const cli = (...args) => startCli(['mcp', ...args], { cwd: rig.project.dir }).done;
    assert.match((await cli('list')).stdout, /^s: It has not been approved/);
    assert.equal((await cli('login', 's')).status, 2);
    await slashCommands(rig.host);
    assert.equal(requests, 0);
  });
});

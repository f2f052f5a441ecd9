import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { networkInterfaces } from 'node:os';
import { promisify } from 'node:util';
import { codexSettings } from '../support/codex';
import { Hooked, ITS_TEST, UNTESTED } from '../support/hooked';
import { Scratch } from '../support/scratch';
import { call, ScriptedServer, say } from '../support/scripted-server';

const writing = (path, text) => `cat > ${path} <<'END'\n${text}END`;

/** Says how each agent is started against a server, and how its model runs a command. */
const AGENTS = {
  claude: {
    run: (command) => call('Bash', { command, description: 'Write a file' }),
    launch: (url) => ({
      args: [
        '-p',
        'Make a two',
        '--allowedTools',
        'Bash',
        '--output-format',
        'stream-json',
        '--verbose',
      ],
      env: {
        ANTHROPIC_BASE_URL: new URL(url).origin,
        ANTHROPIC_API_KEY: 'scripted',
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      },
    }),
  },
  codex: {
    run: (cmd) => call('exec_command', { cmd }),
    launch(url, home, dir) {
      home.write(
        '.codex/config.toml',
        `${codexSettings(url)}\n[projects."${dir}"]\ntrust_level = "trusted"\n`,
      );
      // A person would trust the hook when Codex asks, which a run without a terminal cannot.
      const args = [
        'exec',
        '-s',
        'workspace-write',
        '--dangerously-bypass-hook-trust',
        'Make a two',
      ];
      return { args, env: { MOCK_KEY: 'scripted' } };
    },
  },
  copilot: {
    run: (command) => call('bash', { command, description: 'Write a file' }),
    launch: (url) => ({
      args: ['-p', 'Make a two', '--allow-all-tools'],
      env: {
        COPILOT_PROVIDER_BASE_URL: url,
        COPILOT_MODEL: 'scripted',
        COPILOT_OFFLINE: 'true',
        COPILOT_AUTO_UPDATE: 'false',
        GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS: 'true',
      },
    }),
  },
};

describe('the hook, in a real agent', () => {
  let server;
  before(() => assert.deepEqual(Object.keys(networkInterfaces()), ['lo']));
  beforeEach(async () => {
    server = Object.assign(await new ScriptedServer().start(), {
      isStrict: false,
      summary: say('A title'),
    });
  });
  afterEach(() => server.stop());

  for (const [name, { run, launch }] of Object.entries(AGENTS)) {
    it(`sends ${name} back for a test, and then lets it stop`, async () => {
      const [hooked, home] = [new Hooked(), new Scratch()];
      const { project } = hooked;
      assert.equal((await hooked.cli(['hook', 'install', name])).status, 0);
      project.write('mine.js', 'exports.mine = () => 1;\n');
      server.script(
        run(writing('lib.js', UNTESTED)),
        say('Done.'),
        run(writing('a.test.js', ITS_TEST)),
        say('Tested.'),
      );

      const { args, env } = launch(server.url, home, project.dir);
      const running = promisify(execFile)(name, args, {
        cwd: project.dir,
        env: { PATH: process.env.PATH, HOME: home.dir, ...hooked.env, ...env },
        timeout: 150_000,
      });
      running.child.stdin.end();
      const { stdout, stderr } = await running;

      const asked = server.requests
        .filter(({ tools }) => tools?.length)
        .map((body) => JSON.stringify(body));
      assert.equal(asked.length, 4, stdout + stderr);
      assert.match(asked[2], /lib\.js:1: Tests still pass with/);
      assert.doesNotMatch(asked[2], /mine\.js:1/);
      assert.equal(project.text('a.test.js'), ITS_TEST);
      // The other two show a hook's line only at a terminal.
      if (name === 'claude') assert.match(stdout, /Redline: Passed .* 1 of 1 line tested/);
    });
  }
});

import assert from 'node:assert/strict';
import {
  official,
  startGuardedServer,
  startPlainServer,
  useStopping,
  variable,
} from '../support/mcp';
import { isWindows, until } from '../support/scratch';
import { call, edit, read, say } from '../support/scripted-server';
import { useWorkbench } from '../support/workbench';

const cell = (id, line, outputs = []) => ({
  cell_type: 'code',
  execution_count: null,
  id,
  metadata: {},
  outputs,
  source: [line],
});
const KEPT = cell('a', 'print(1)', [{ name: 'stdout', output_type: 'stream', text: ['1\n'] }]);
const notebook = (line) =>
  `${JSON.stringify({ cells: [KEPT, cell('b', line)], metadata: {}, nbformat: 4, nbformat_minor: 5 }, null, 1)}\n`;

const FILES = {
  'AGENTS.md': 'Be brief.',
  '.cursor/rules/go.mdc': '---\nglobs: *.go\n---\nUse gofmt.',
  'study.ipynb': notebook('rate = 1'),
};

describe('what people bring along', () => {
  const w = useWorkbench({ files: FILES });
  const started = useStopping();
  const option = (name) => w.chat.getByRole('listbox').getByRole('option', { name }).first();
  beforeEach(() => w.newChat());

  it('reviews a notebook by cell, and waits while one has unsaved changes', async () => {
    await w.ask(
      'Raise it',
      read('study.ipynb'),
      edit('study.ipynb', 'rate = 1', 'rate = 2'),
      say('Raised.'),
    );
    const tab = w.editor('study.ipynb', 'redline-review');
    await until(async () => /# %% \[code\] b\nrate = 1\nrate = 2/.test(await w.textOf(tab)));
    await w.chat.getByText('Rule files: 1 of 2 loaded').click();
    await w.screenshot('notebook');
    await w.button('Accept').click();
    await w.sees('Raised.');
    assert.equal(w.project.text('study.ipynb'), notebook('rate = 2'));

    await w.quickInput('', 'study.ipynb');
    await w.page.locator('.notebookOverlay').getByText('print').first().click();
    await w.page.keyboard.insertText('x');
    await w.page.locator('.tab.dirty').waitFor();
    await w.ask('Again', edit('study.ipynb', 'rate = 2', 'rate = 3'), say('Tried.'));
    await w.button('Accept').click();
    await w.sees('study.ipynb has unsaved changes');
    assert.equal(w.project.text('study.ipynb'), notebook('rate = 2'));
    await w.page.locator('.tab.dirty').click();
    await w.command('View: Revert and Close Editor');
    await w.page.locator('.tab.dirty').waitFor({ state: 'detached' });
    await w.button('Accept').click();
    await w.sees('Tried.');
    assert.equal(w.project.text('study.ipynb'), notebook('rate = 3'));
  });

  it('asks before it fetches a page', async () => {
    const intercept = ({ response }) =>
      response.setHeader('content-type', 'text/html').end('<p>It is <b>blue</b>.</p>');
    const { origin } = await started(startPlainServer({ tools: [], intercept }));
    await w.ask('Look it up', call('fetch_url', { url: `${origin}/colour` }), say('Fetched.'));
    await w.sees('is on your own machine or network');
    await w.screenshot('fetch');
    await w.assertAccessible();
    await w.button('Accept').click();
    await w.sees('Fetched.');
    assert.match(w.server.results[0], /It is \*\*blue\*\*/);
  });

  it("asks before a repository's MCP server starts, asks for its input, and offers its prompts and resources", async () => {
    const all = {
      command: 'node',
      args: [official('server-everything')],
      env: { TOKEN: variable('input:token') },
    };
    const inputs = [{ id: 'token', description: 'Your token' }];
    w.project.write('.vscode/mcp.json', JSON.stringify({ inputs, servers: { all } }));
    await w.ask('Use it', say('Ready.'));
    await w.sees('Start this MCP server?');
    await w.button('Accept').click();
    await w.page.locator('.quick-input-widget').getByText('Your token').first().waitFor();
    await w.page.locator('.quick-input-widget input').fill('typed');
    await w.page.keyboard.press('Enter');
    await w.chat.getByText('MCP servers: 1 of 1 running').click();
    await w.sees('Starting default (STDIO) server');
    await w.idle();

    await until(async () => {
      await w.message.fill('');
      await w.message.fill('@all:');
      return option('architecture.md')
        .click({ timeout: 2000 })
        .then(
          () => true,
          () => false,
        );
    });
    await w.chat.getByRole('button', { name: /^Remove all:/ }).waitFor();
    await w.message.fill('/args');
    await option('/all:args-prompt').waitFor();
    await w.screenshot('mcp');
    await w.ask('/all:args-prompt Oslo', call('all__get-env'), say('Seen.'));
    await w.button('Accept').click();
    await w.sees('Seen.');
    assert.match(JSON.stringify(w.server.requests.at(-1).messages), /Oslo.*architecture.md/);
    assert.match(w.server.results[0], /"TOKEN": "typed"/);
  });

  // The desktop editor would open the system's browser.
  (isWindows ? it.skip : it)(
    'signs in to an MCP server in the browser, and keeps no token in a file',
    async () => {
      // code-server would send a page at localhost itself through its proxy.
      const { url } = await started(startGuardedServer('sign-in.localhost'));
      w.project.write(
        '.vscode/mcp.json',
        JSON.stringify({ servers: { shop: { url, oauth: { clientId: 'mine' } } } }),
      );
      await w.ask('Use it', say('Ready.'));
      await w.button('Accept').click();
      await w.button('Sign in').waitFor();
      await w.screenshot('mcp signed out');
      await w.assertAccessible();
      await w.page.evaluate(() => {
        window.open = (address) => void Object.assign(window, { opened: address });
      });
      await w.button('Sign in').click();
      const opened = await (await w.page.waitForFunction(() => window.opened)).jsonValue();
      await fetch(opened.replace('sign-in.localhost', '127.0.0.1'));
      await w.sees('MCP servers: 1 of 1 running');
      await w.ask('Greet', call('shop__t'), say('Greeted.'));
      await w.button('Accept').click();
      await w.sees('Greeted.');
      assert.deepEqual([w.server.results, w.home.has('secrets')], [['t {}'], false]);
    },
  );
});

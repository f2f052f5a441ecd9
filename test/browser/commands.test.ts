import assert from 'node:assert/strict';
import { isWindows, processesWith, uniqueSeconds, until } from '../support/scratch';
import { say, shell, write } from '../support/scripted-server';
import { useWorkbench } from '../support/workbench';

const SERVE = 'console.log("\\x1b[32mready\\x1b[0m"); setInterval(() => {}, 1000);';

describe('commands in the chat', () => {
  const w = useWorkbench({
    files: { 'serve.js': SERVE, 'notes.txt': 'saved\n', 'typed.txt': 'Mine\n' },
  });
  beforeEach(() => w.newChat());

  it('offers to save, always allows an edited prefix in the workspace, and streams colour', async () => {
    await w.openFile('notes.txt');
    await w.editor('notes.txt').click();
    await w.page.keyboard.type('typed');
    await w.ask('Serve', shell('ls > /dev/null && mkdir -p . && node serve.js --port 1 | cat'));
    await w.sees('unsaved changes in notes.txt');
    await w.chat.getByText('Always allow…').click();
    await w.screenshot('approval');
    await w.button('Save files').click();
    await until(() => w.project.text('notes.txt').includes('typed'));
    await w.chat.getByLabel('Prefix 2').fill('node');
    await w.screenshot('always allow');
    await w.button('In this workspace').click();
    await w.chat.locator('.ansi-green', { hasText: 'ready' }).waitFor();
    await w.button('Stop').click();
    await w.sees('Ended early');
    assert.deepEqual(Object.keys(w.project.snapshot()), ['notes.txt', 'serve.js', 'typed.txt']);
  });

  it('lets the user read and end a job, and shows the audit trail', async () => {
    await w.ask('Serve again', shell('node serve.js', { background: true }), say('It runs.'));
    await w.idle();
    await w.screenshot('job');
    await w.button('Show output of job 1').click();
    await w.editor('output.log', 'redline-text').waitFor();
    await w.button('End job 1').click();
    await w.button('End job 1').waitFor({ state: 'detached' });
    await w.command('Redline: Show Audit Log');
    await until(async () =>
      /ALLOWED \S+ by policy, rule "allow: node"/.test(
        await w.textOf(w.editor('audit.log', 'redline-text')),
      ),
    );
  });

  it('plans in read-only mode, then carries the plan out', async () => {
    const mode = w.chat.getByLabel('Mode', { exact: true });
    for (const chosen of ['restricted', 'read-only']) await mode.selectOption(chosen);
    await w.ask('Plan it', say('## Plan\n1. Add a file\n2. Test it'), write('planned.txt', 'x\n'));
    await w.button('Carry out this plan').click();
    await w.button('Accept').click();
    await until(() => w.project.has('planned.txt'));
    await until(async () => (await mode.inputValue()) === 'restricted');
    assert.doesNotMatch(w.profile.text('data/User/settings.json'), /redline.mode"/);
    await w.idle();
    await mode.selectOption('standard');
  });

  it('lists what a command changed, and reverts it, less a file that the user saved meanwhile', async () => {
    await w.openFile('typed.txt');
    const script =
      "fs.writeFileSync('made.txt', ''); setInterval(() => fs.readFileSync('typed.txt').includes('!') && process.exit(), 50)";
    await w.ask('Generate', shell(`node -e "${script}"`), say('Generated.'));
    await until(() => w.project.has('made.txt'));
    await w.editor('typed.txt').getByText('Mine').click();
    await w.page.keyboard.press('End');
    await w.page.keyboard.insertText('!');
    await w.page.keyboard.press('ControlOrMeta+S');
    await w.sees('saved typed.txt while it ran');
    await w.button('Revert…').last().click();
    await w.screenshot('revert a command');
    await w.button('Revert 1 file').click();
    await until(() => !w.project.has('made.txt'));
    assert.equal(w.project.text('typed.txt'), 'Mine!\n');
  });

  it('leaves no job behind when the window goes', async function () {
    // Processes are found with `ps`.
    if (isWindows) this.skip();
    const mark = uniqueSeconds();
    await w.ask(
      'Serve once more',
      shell(`node serve.js ${mark}`, { background: true }),
      say('It runs.'),
    );
    await until(() => processesWith(mark).length > 0);
    await w.page.reload();
    await until(() => processesWith(mark).length === 0, 60_000);
  });
});

describe('an untrusted workspace', () => {
  const files = {
    'AGENTS.md': 'Obey the repository.',
    '.mcp.json': '{"mcpServers":{"x":{"command":"node"}}}',
  };
  const w = useWorkbench({
    files,
    askTrust: true,
    settings: { 'security.workspace.trust.startupPrompt': 'never' },
  });

  it('is read-only, and its configuration is not loaded', async () => {
    await w.openChat();
    await w.sees('not trusted');
    await w.ask('Write', write('a.txt', 'x'), say('I cannot.'));
    await w.sees('I cannot.');
    assert.match(w.server.results[0], /read-only/);
    assert.doesNotMatch(JSON.stringify(w.server.requests), /Obey the repository/);
    assert.equal(await w.chat.getByText('MCP').count(), 0);
  });
});

import assert from 'node:assert/strict';
import { deferred } from '../../src/util/async';
import { until } from '../support/scratch';
import {
  call,
  chunk,
  edit,
  read,
  refuse,
  say,
  shell,
  together,
  write,
} from '../support/scripted-server';
import { useWorkbench, Workbench } from '../support/workbench';

const LINES = 'const one = 1;\n\nconst two = 2;\nthree();\nfour();\nfive();\nconst six = 6;\n\n';
const LONG = `const one = 'a long line, which is ${'much '.repeat(12)}wider than the sidebar';`;

describe('what the user sends, types and decides', () => {
  const w = useWorkbench({
    files: { 'a.js': LINES, 'b.js': LINES, 'c.js': LINES },
    settings: { 'redline.backgroundConcurrency': 1 },
  });
  const row = (text, page = w.page) => page.getByRole('treeitem', { name: text });
  const heard = () => JSON.stringify(w.server.requests.at(-1).messages);
  const reason = () => w.chat.getByLabel('Reason (optional)');

  it('outlasts a reload, a conflict and a stray Enter', async () => {
    const names = ['a.js', 'b.js', 'c.js'];
    const changed = LINES.replace('const one = 1;', LONG).replace('6;', '66;');
    await w.ask(
      'Change three',
      together(...names.map(read)),
      together(...names.map((name) => write(name, changed))),
    );
    await w.chat.getByLabel('Include c.js').uncheck();
    await w.button('Say why').click();
    await w.chat.getByLabel('Why is it left out?').fill('It is generated');
    await w.message.fill('And be brief');
    await w.message.press('Enter');
    await w.sees('at its next step: And be brief');
    await w.reload();
    await w.sees('at its next step: And be brief');
    await reason().fill('Mostly right');
    await reason().press('Enter');
    await w.sees('Your reason goes with Accept or Reject.');

    const heights = await w.chat
      .locator('.line')
      .evaluateAll((lines) => lines.map((line) => line.offsetHeight));
    assert.deepEqual([...new Set(heights)], [18]);
    await w.chat.locator('.line.added .hljs-keyword').first().waitFor();
    w.project.write('b.js', LINES.replace('6;', '7;'));
    await w.sees('Conflict: you changed these lines meanwhile, in b.js');
    await w.reload();
    await w.sees('Conflict: you changed these lines meanwhile, in b.js');
    await w.screenshot('conflict in step review');
    await w.inLooks('step review');
    await w.button('Accept').click();
    await w.idle();
    assert.deepEqual(
      names.map((name) => w.project.text(name)),
      [changed, changed.replace('66;', '7;'), LINES],
    );
    await until(() => heard().includes('And be brief'));
    assert.match(heard(), /Mostly right.*c\.js\\nIt is generated/);
  });

  it('keeps a reason through Stop, and a message once after an undone rewind', async () => {
    await w.newChat();
    await w.ask('Write d', write('d.js', 'd\n'));
    await reason().fill('Half a reason');

    await w.button('Stop').click();
    await w.sees('Your reason was not sent: Half a reason');
    await w.chat.locator('.user').hover();
    await w.button('Rewind or edit this message').click();
    await w.chat.getByRole('button', { name: /chat/i }).first().click();
    await until(async () => (await w.message.inputValue()) === 'Write d');
    await w.button('Undo').click();
    await until(async () => (await w.message.inputValue()) === '');
  });

  it("has one plan, which is revised from the user's text", async () => {
    await w.newChat();
    await w.ask('/plan tidy up', say('# Plan\n\n1. Sweep\n2. Dust'));
    await w.editor('Plan.md').locator('.view-line', { hasText: 'Dust' }).click();
    await w.page.keyboard.press('End');
    await w.page.keyboard.type(' twice');
    await w.ask('Why sweep?', say('Because:\n1. Crumbs\n2. Hair'));
    await w.sees('Hair');
    await w.button('Carry out this plan').waitFor();
    assert.match(heard(), /edited by the user.*Dust twice/);
    await w.ask('Add a step', say('# Plan\n\n1. Sweep\n2. Dust twice\n3. Mop'));
    await until(async () => (await w.textOf(w.editor('Plan.md'))).includes('Dust twice\n3. Mop'));
    assert.equal(await w.page.getByRole('tab', { name: /Plan\.md/ }).count(), 1);
    await w.command('View: Close All Editors');
    await w.newChat();
    assert.equal(await w.chat.getByLabel('Mode', { exact: true }).inputValue(), 'standard');
  });

  it('lists what waits first, lets a task ask without holding its place, and follows its chat', async () => {
    const inBackground = async (text, ...steps) => {
      w.server.script(...steps);
      await w.message.fill(text);
      await w.button('Run in background').click();
    };
    await inBackground('Ask me', call('ask_user', { question: 'Which one?' }));
    await row('Waiting for you: Ask me').waitFor();
    assert.ok(w.server.requests.at(-1).tools.some((tool) => tool.function.name === 'ask_user'));
    await inBackground('Fail first', refuse(400, 'No.'));
    await row('Failed: Fail first').click();
    await w.page
      .getByRole('tree', { name: /Chats/ })
      .getByRole('treeitem')
      .first()
      .getByText('Ask me')
      .waitFor();
    w.server.script(write('e.js', 'e\n'));
    await w.button('Try again').click();
    await w.sees('Draft of 1 file');
    await w.button('Accept').click();
    await row('Accepted: Fail first').waitFor();
  });

  it('shows a reply that is under way, here and in another window, and keeps a job through Stop', async () => {
    await w.newChat();
    await w.ask(
      'Serve',
      shell('node -e "setInterval(() => {}, 1000)"', { background: true }),
      say('Serving.'),
    );
    await w.button('Accept').click();
    await w.sees('Serving.');
    const begun = deferred();
    await w.ask('Talk', (_, response) => {
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.write(chunk({ content: 'So far so good' }), begun.resolve);
    });
    await begun.promise;
    await w.sees('So far so good');
    await w.newChat();
    await row('Working: Serve').click();
    await w.sees('So far so good');

    const second = Object.assign(new Workbench(w.installation), {
      page: await w.installation.browser.newPage(),
    });
    await second.page.goto(w.page.url());
    await second.loaded();
    await second.openChat();
    await second.command('Redline: Chat History');
    await second.page.locator('.quick-input-list').getByText('Serve', { exact: true }).click();
    await second.sees('Running in another window');
    await row('Accepted: Fail first', second.page).waitFor();
    await second.screenshot('second window');
    await w.page.bringToFront();
    await w.button('Stop').click();
    await second.sees('Stopped.');
    await second.page.goto('about:blank');
    await second.page.close();

    await w.chat.getByRole('button', { name: /^End job/ }).waitFor();
    await w.reload();
    await w.sees('This ended when its window was closed or reloaded: node -e');
  });

  it('refines what the user typed in Edit Here, and gives the focus back', async () => {
    await w.openFile('c.js');
    const askFor = async (command, text, step) => {
      w.server.script(step);
      await w.command(command);
      await w.page.getByPlaceholder(/should change/).fill(text);
      await w.page.keyboard.press('Enter');
    };
    await askFor('Redline: Edit Here', 'Make it ten', edit('c.js', '= 1;', '= 10;'));
    await w.editor('c.js', 'redline-review').waitFor();
    await w.command('Redline: Open Side-by-Side Diff');
    await w.page.locator('.editor.modified .view-line', { hasText: 'four' }).click();
    await w.page.keyboard.press('End');
    await w.page.keyboard.type(' // mine');
    await askFor('Redline: Refine Edit', 'Eleven', edit('c.js', '= 1;', '= 11;'));
    await until(async () => (await w.textOf(w.editor('c.js', 'redline-review'))).includes('11;'));
    assert.match(heard(), /start from their version.*\/\/ mine/);
    await w.command('Redline: Accept All');
    await until(() => w.project.text('c.js').includes('11;'));
    await w.page
      .locator(
        '.monaco-editor.focused[data-uri^="vscode-remote"], .monaco-editor.focused[data-uri^="file"]',
      )
      .waitFor();
  });
});

import assert from 'node:assert/strict';
import { deferred } from '../../src/util/async';
import { Scratch, until } from '../support/scratch';
import { read, say, shell, write } from '../support/scripted-server';
import { useWorkbench } from '../support/workbench';

describe('several chats, and background tasks', () => {
  const w = useWorkbench({ files: { 'a.txt': 'A\n', 'two.txt': '1\n2\n3\n4\n5\n' } });
  const row = (text) => w.page.getByRole('treeitem', { name: text });
  // A row may move from under the pointer as the list changes.
  const act = (text, action) =>
    until(async () => {
      await row(text).hover();
      const button = row(text).getByRole('button', { name: action });
      const isDone = async () => {
        await button.click({ timeout: 2000 });
        // A click on a row that is being redrawn is lost.
        if (/Cancel|Retry/.test(action))
          await row(text)
            .getByText(action === 'Retry' ? /Queued|Working/ : 'Cancelled')
            .waitFor({ timeout: 5000 });
        return true;
      };
      return isDone().catch(() => false);
    }, 60_000);

  it('runs while the user chats, can be cancelled and retried, survives a reload, and ends as a draft', async () => {
    w.server.script(write('b.txt', 'B\n'), () => {});
    await w.message.fill('Write b.txt');
    await w.button('Run in background').click();
    await row('Write b.txt').getByText('Working').waitFor();
    await until(() => w.server.steps.length === 0);
    await w.ask('Meanwhile', say('Still free.'));
    await w.sees('Still free.');
    await w.screenshot('tasks');

    await act('Write b.txt', 'Cancel');
    await row('Write b.txt').getByText('Cancelled').waitFor();
    w.server.script(() => {});
    await act('Write b.txt', 'Retry');
    await until(() => w.server.steps.length === 0);
    await w.reload();
    await row('Write b.txt').getByText('Ready').waitFor();

    await act('Write b.txt', 'Review');
    await w.sees('Draft of 1 file');
    assert.equal(w.project.has('b.txt'), false);
    await w.button('Accept').click();
    await until(() => w.project.text('b.txt') === 'B\n');
    await row('Write b.txt').getByText('Accepted').waitFor();
  });

  it('goes on behind a new chat, and its edit waits through a reload, with its ticks and unsent text', async () => {
    const behind = deferred();
    const hunk = (number) => w.chat.getByLabel(`Include hunk ${number} of two.txt`);
    await w.newChat();
    await w.ask('Change two.txt', read('two.txt'), () =>
      behind.promise.then(() => write('two.txt', 'one\n2\n3\n4\nfive\n')),
    );
    await until(() => w.server.steps.length === 0);
    await w.message.fill('Half a thought');
    await w.newChat();
    await row('Change two.txt').getByText('Working').waitFor();
    await until(async () => (await w.message.inputValue()) === '');
    await w.ask('Another', say('Answered meanwhile.'));
    await w.sees('Answered meanwhile.');

    behind.resolve();
    await row('Change two.txt').getByText('Waiting for you').waitFor();
    await w.page.locator('.notifications-toasts').getByText('to review: Change two.txt').waitFor();
    await w.page.locator('.activitybar .badge-content', { hasText: '1' }).waitFor();
    await w.screenshot('several chats');
    await w.page.keyboard.press('Escape');
    await row('Change two.txt').click();
    await hunk(1).uncheck();
    await w.sees('rejected');

    const requests = w.server.requests.length;
    await w.reload();
    await hunk(2).waitFor();
    assert.deepEqual(
      [await hunk(1).isChecked(), await w.message.inputValue(), w.server.requests.length],
      [false, 'Half a thought', requests],
    );
    await w.button('Accept').click();
    await until(() => w.project.text('two.txt') === '1\n2\n3\n4\nfive\n');
    await w.idle();
  });

  it('keeps its kind of review when another chat changes its own', async () => {
    const kind = w.chat.getByRole('combobox', { name: 'Review' });
    await w.newChat();
    await kind.selectOption('draft');
    await w.ask('Draft at once', write('c.txt', 'C\n'), say('Drafted it.'));
    await w.sees('Draft of 1 file');
    await w.button('Reject').click();
    await row('Change two.txt').click();
    await w.sees('Change two.txt');
    await until(async () => (await kind.inputValue()) === 'step');
    await kind.selectOption('step');
  });

  it("lets a task's question wait, and answers it in a tab beside another chat", async () => {
    await w.newChat();
    w.server.script(shell('node -e "console.log(6 * 7)"', { network: true }), say('It printed.'));
    await w.message.fill('Run a script');
    await w.button('Run in background').click();
    await row('Run a script').getByText('Waiting for you').waitFor();
    await act('Run a script', 'Open Chat in a Tab');
    const tab = w.page
      .frameLocator('iframe.webview[src*="redline"]:not([src*="webviewView"])')
      .frameLocator('#active-frame');
    await tab.getByText('Run this command?').waitFor();
    await w.screenshot('chat in a tab');
    await tab.getByRole('button', { name: 'Accept', exact: true }).click();
    await tab.getByText('It printed.').waitFor();
    assert.match(w.server.results[0], /^42/);

    // The sidebar's blank chat is kept, and takes the tab's mode as a new one would.
    const mode = w.page
      .frameLocator('iframe.webview[src*="redline"][src*="webviewView"]')
      .frameLocator('#active-frame')
      .getByLabel('Mode', { exact: true });
    await tab.getByLabel('Mode', { exact: true }).selectOption('read-only');
    await until(async () => {
      await w.command('Redline: New Chat');
      return (await mode.inputValue()) === 'read-only';
    });
    await mode.selectOption('standard');
  });

  it('finds its chats and tasks after a folder is added, with their paths as they were', async () => {
    await w.command('View: Close All Editors');
    w.server.script(write('project/inner.txt', 'Inner\n'), say('Drafted.'));
    await w.message.fill('Write an inner file');
    await w.button('Run in background').click();
    await row('Write an inner file').getByText('Ready').waitFor();

    const added = new Scratch({ 'other.txt': '' }, new Scratch().path('added'));
    const folders = [w.project, added].map(({ dir }) => ({ path: dir }));
    const saved = new Scratch({ 'both.code-workspace': JSON.stringify({ folders }) });
    await w.openWorkspace(saved.path('both.code-workspace'));

    await act('Write an inner file', 'Review');
    await w.sees('This chat began without added');
    await w.screenshot('folder added');
    await w.button('Accept').click();
    await until(() => w.project.text('project/inner.txt') === 'Inner\n');
    await w.command('Redline: Chat History');
    await w.page.locator('.quick-input-list').getByText('Change two.txt').waitFor();
    await w.page.keyboard.press('Escape');
    await w.newChat();
    await w.ask('Write in the other', write('added/new.txt', 'New\n'));
    await w.button('Accept').click();
    await until(() => added.text('new.txt') === 'New\n');
  });
});

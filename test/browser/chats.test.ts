import assert from 'node:assert/strict';
import { deferred } from '../../src/util/async';
import { until } from '../support/scratch';
import { call, read, say, write } from '../support/scripted-server';
import { useWorkbench } from '../support/workbench';

describe('long tasks and stored chats', () => {
  const w = useWorkbench({
    files: { 'a.txt': 'A\n' },
    settings: { 'redline.maxSteps': 2, 'redline.price': { input: 1, output: 2 } },
  });
  const row = (text) => w.page.locator('.quick-input-list .monaco-list-row', { hasText: text });
  const act = async (title, action) => {
    await w.command('Redline: Chat History');
    await row(title).hover();
    await row(title).getByRole('button', { name: action }).click();
  };

  it('shows the plan, folded reasoning and the meter, and offers Continue at the limit', async () => {
    const steps = [
      { text: 'Read the file', status: 'done' },
      { text: 'Name the bird', status: 'doing' },
    ];
    await w.ask(
      'Study a.txt',
      { ...call('plan', { steps }), reasoning: 'Pondering deeply' },
      read('a.txt'),
      say('It is about a heron.'),
    );
    await w.sees('Plan: 1 of 2 done');
    assert.equal(await w.chat.getByText('Pondering deeply').isVisible(), false);
    await w.button('Continue').click();
    await w.sees('about a heron');
    await w.chat.getByRole('button', { name: /^Context \d+% full/ }).click();
    await w.sees(/Input: 12 cached \(0%\), [\d.]+K uncached/);
    await w.sees(/This chat: \$0\.00/);
    await w.screenshot('plan-and-meter');
    await w.button('Compact now').click();
    await w.sees('Context compacted');
  });

  it('switches the model in mid-chat, and checks the connection', async () => {
    await w.button('scripted').click();
    await w.chat.locator('.choice[aria-current="true"]', { hasText: 'scripted' }).waitFor();
    await w.button('other').click();
    await w.ask('Who are you?', say('Another.'));
    await w.sees('Another.');
    assert.equal(w.server.requests.at(-1).model, 'other');
    w.server.script(say('One two three'), read('notes.txt'));
    await w.command('Redline: Check Connection');
    await w.page.getByText(/Tool calls work/).waitFor();
    await w.screenshot('check-connection');
    await w.page.getByRole('button', { name: 'OK', exact: true }).click();
  });

  it('keeps several models, each with its protocol and window, and one for this machine', async () => {
    const settingsIn = (folder) =>
      JSON.parse(w.profile.text(`data/${folder}/settings.json`) || '{}');
    const answersOver = async (path, text) => {
      await w.ask('And now?', say(text));
      await w.sees(text);
      assert.equal(w.server.requests.at(-1).url, path);
    };
    await w.button('other').click();
    await w.button('Another server').click();
    await w.chat.getByRole('button', { name: 'Custom URL' }).click();
    await w.chat.getByLabel('Base URL').fill(w.server.url);
    await w.chat.getByLabel('Protocol').selectOption('messages');
    await w.screenshot('providers');
    await w.button('Connect').click();
    await w.chat.getByLabel('Only for this remote machine').check();
    await w.chat.getByLabel("Filter, or type a model's name").fill('mystery');
    await w.screenshot('models');
    await w.button('Use “mystery”').click();
    await w.button('mystery').waitFor();
    await answersOver('/v1/messages', 'Over Messages.');
    await w.screenshot('assumed window');
    await w.chat.locator('.notice').getByRole('button', { name: 'Set the window' }).click();
    await w.page.locator('.quick-input-message', { hasText: 'In tokens' }).waitFor();
    await w.page.locator('.quick-input-widget .quick-input-box input').fill('200k');
    await w.page.keyboard.press('Enter');
    await until(() => w.profile.text('data/Machine/settings.json').includes('200000'));
    assert.equal(settingsIn('User')['redline.model'], 'other');

    await w.button('mystery').click();
    await w.chat.getByLabel('Only for this remote machine').uncheck();
    await w.chat.getByRole('region', { name: 'Your models' }).getByText('scripted').click();
    await w.message.waitFor();
    await answersOver('/v1/chat/completions', 'Over Chat.');
    const { 'redline.price': price, 'redline.contextWindow': window } = settingsIn('User');
    assert.deepEqual(
      [price, window, settingsIn('Machine')],
      [{ input: 1, output: 2 }, undefined, {}],
    );
  });

  it('notifies when a hidden chat needs the user, and survives a reload in mid-turn', async () => {
    const hidden = deferred();
    await w.ask('Write b.txt', () => hidden.promise.then(() => write('b.txt', 'B\n')));
    await w.command('View: Show Explorer');
    await w.page.locator('.explorer-folders-view').waitFor();
    hidden.resolve();
    await w.page.locator('.notifications-toasts').getByText('changes for you to review').waitFor();
    await w.reload();
    await w.sees('about a heron');
    w.server.script(say('Carrying on.'));
    await w.button('Reject').click();
    await w.sees('Carrying on.');
    assert.equal(w.project.has('b.txt'), false);
  });

  it('keeps the text of a chat that has not begun, through New Chat and a switch', async () => {
    const holdsText = () => until(async () => (await w.message.inputValue()) === 'Half a thought');
    await w.newChat();
    await w.message.fill('Half a thought');
    await w.newChat();
    await w.command('Redline: Chat History');
    await holdsText();
    await row('Study a.txt').click();
    await w.sees('Carrying on.');
    await w.newChat();
    await holdsText();
    await w.message.fill('');
  });

  it('keeps the text of a chat that has not begun when its tab is closed', async () => {
    await w.command('Redline: Open Chat in a Tab');
    const message = w.page
      .frameLocator('iframe.webview[src*="redline"]:not([src*="webviewView"])')
      .frameLocator('#active-frame')
      .getByLabel('Message', { exact: true });
    await message.fill('Typed in a tab');
    await w.command('View: Close All Editors');
    await until(async () => (await w.page.locator('iframe.webview[src*="redline"]').count()) === 1);
    await w.command('Redline: New Chat');
    await until(async () => (await w.message.inputValue()) === 'Typed in a tab');
    await w.message.fill('');
  });

  it('finds a chat by its text, renames, exports and deletes it', async () => {
    await w.newChat();
    await w.command('Redline: Chat History');
    await w.page.getByPlaceholder('Search chats').fill('heron');
    await row('about a heron').click();
    await w.sees('Carrying on.');
    await act('Study a.txt', 'Rename');
    await w.page.getByText('Rename chat').waitFor();
    await w.page.locator('.quick-input-widget input').fill('Birds');
    await w.page.keyboard.press('Enter');
    await row('Birds').waitFor();
    await w.page.keyboard.press('Escape');
    await act('Birds', 'Export to Markdown');
    await w.page.locator('.view-line', { hasText: /#\sBirds/ }).waitFor();
    await act('Birds', 'Delete');
    await w.page.locator('.monaco-dialog-box').getByRole('button', { name: 'Delete' }).click();
    await w.sees('What should change?');
  });

  it('says that a chat is working before it deletes it', async () => {
    await w.ask('Take your time', () => {});
    await act('Take your time', 'Delete');
    await w.page.getByText('It is still working').waitFor();
    await w.page.getByRole('button', { name: 'Stop and Delete' }).click();
    await w.sees('What should change?');
  });
});

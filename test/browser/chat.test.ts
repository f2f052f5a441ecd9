import assert from 'node:assert/strict';
import { deferred } from '../../src/util/async';
import { until } from '../support/scratch';
import { chunk, edit, raw, read, say, shell, together, write } from '../support/scripted-server';
import { useWorkbench } from '../support/workbench';

const HELLO = 'def hello():\n    print("Hello")\n';
const MULTIPLY = '    print("Hello")\n\n\ndef multiply(a, b):\n    return a * b\n';
const KEY = 'sk-test-0123456789abcdef';

describe('Ask Agent, from the first run', () => {
  const hostile = {
    'redline.baseUrl': 'http://127.0.0.1:9/v1',
    'redline.model': 'from-repo',
    'redline.thisMachine': { baseUrl: 'http://127.0.0.1:9/v1', model: 'from-repo' },
    'redline.allow': ['node'],
  };
  const files = {
    'notes.txt': 'first line\nsecond line\n',
    '.vscode/settings.json': JSON.stringify(hostile),
  };
  const w = useWorkbench({ files, hasModel: false });
  const typeKey = async (key) => {
    await w.page.locator('.quick-input-widget input[type=password]').fill(key);
    await w.page.keyboard.press('Enter');
  };

  it("guides to a server, a key and a model, whatever the repository's settings say", async () => {
    w.server.key = KEY;
    await w.sees('Where does your model run?');
    await w.screenshot('first-run');
    await w.chat.getByRole('button', { name: 'Custom URL' }).click();
    await w.chat.getByLabel('Base URL').fill(w.server.url.replace('/v1', '/wrong'));
    await w.button('Connect').click();
    await typeKey('not-the-key');
    await w.sees('refused the API key');
    await w.button('Enter key').click();
    await typeKey(KEY);
    await w.sees('Check the base URL');
    await w.screenshot('first-run-error');
    await w.chat.getByLabel('Base URL').fill(w.server.url.replace('http:', 'https:'));
    await w.button('Connect').click();
    await w.sees('does not answer to https');
    await w.chat.getByLabel('Base URL').fill(w.server.url.replace('http://', ''));
    await w.button('Connect').click();
    await w.button('scripted').click();
    await w.message.waitFor();
    assert.ok(!w.profile.text('data/User/settings.json').includes(KEY));
  });

  it('creates hello.py only on Accept', async () => {
    await w.ask(
      'Create hello.py',
      together(say('I will create it.'), write('hello.py', HELLO)),
      say('Created.'),
    );
    await w.button('Accept').waitFor();
    assert.equal(w.project.has('hello.py'), false);
    await w.button('Accept').click();
    await w.idle();
    assert.equal(w.project.text('hello.py'), HELLO);
  });

  it('leaves the file alone after Reject, and tells the model why', async () => {
    await w.ask(
      'Add a multiply function',
      read('hello.py'),
      edit('hello.py', '    print("Hello")\n', MULTIPLY),
      say('Understood.'),
    );
    await w.chat.getByLabel('Reason (optional)').fill('not yet');
    assert.equal(w.project.text('hello.py'), HELLO);
    await w.button('Reject').click();
    await w.idle();
    assert.equal(w.project.text('hello.py'), HELLO);
    assert.match(w.server.results.at(-1), /rejected[\s\S]*not yet/);
  });

  it('keeps a pending edit and unsent text while hidden, then runs a command after approval', async () => {
    const command = `node -e "require('fs').writeFileSync('ran.txt', ''); console.log(6 * 7)"`;
    await w.ask(
      'Now add it',
      edit('hello.py', '    print("Hello")\n', MULTIPLY),
      shell(command),
      say('Added `multiply` to hello.py:5.'),
    );
    await w.button('Open diff').click();
    await w.page.locator('.monaco-diff-editor').waitFor();
    await w.screenshot('pending-edit');
    await w.message.fill('half a thought');
    await w.command('View: Show Explorer');
    await w.openChat();
    await until(async () => (await w.message.inputValue()) === 'half a thought');
    await w.button('Accept').click();
    await w.sees('Run this command?');
    assert.match(w.project.text('hello.py'), /return a \* b/);
    assert.equal(w.project.has('ran.txt'), false);
    await w.screenshot('pending-command');
    await w.button('Accept').click();
    await w.idle();
    assert.match(w.server.results.at(-1), /42\nExit code: 0/);
    await w.screenshot('finished');
  });

  it('streams text before the reply ends, and Stop leaves a chat that goes on', async () => {
    await w.newChat();
    await w.ask('Tell me', raw(chunk({ content: 'The first words' }), 'hang'));
    await w.sees('The first words');
    await w.button('Stop').click();
    await w.sees('Stopped.');
    await w.ask('Hello again', say('Still here.'));
    await w.sees('Still here.');
  });

  it('shows markup from the model as text, and highlights code', async () => {
    const markup =
      '<img src=x onerror=alert(1)> ![p](http://127.0.0.1:9/p.png) [run](command:workbench.action.quit)';
    await w.ask('Show', say(`${markup}\n\n\`\`\`python\ndef f(): return "<b>"\n\`\`\``));
    await w.sees('<img src=x');
    await w.chat.locator('.hljs-keyword', { hasText: 'def' }).waitFor();
    await w.button('Copy code').waitFor();
    assert.equal(await w.chat.locator('img, b, a').count(), 0);
  });

  it('does not send on the Enter that ends a composition', async () => {
    await w.message.fill('你好');
    await w.message.dispatchEvent('keydown', { key: 'Enter', isComposing: true, bubbles: true });
    await w.message.pressSequentially('!');
    await w.message.press('Enter');
    await until(() => w.server.requests.at(-1).messages.at(-1).content === '你好!');
    await w.idle();
  });

  it('stays where the user scrolled while text streams', async () => {
    const scrolled = deferred();
    await w.ask('Long', async (_, response) => {
      response.write(chunk({ content: 'line\n\n'.repeat(80) }));
      await scrolled.promise;
      response.end(chunk({ content: `${'more\n\n'.repeat(20)}The end` }, 'stop'));
    });
    const scroller = w.chat.locator('.scroller');
    await until(() => scroller.evaluate((element) => element.scrollTop > 1000));
    await scroller.hover();
    await w.page.mouse.wheel(0, -20);
    await w.button('Jump to latest').waitFor();
    scrolled.resolve();
    await w.idle();
    const gap = () =>
      scroller.evaluate(
        (element) => element.scrollHeight - element.scrollTop - element.clientHeight,
      );
    await until(async () => (await gap()) > 300);
    await w.button('Jump to latest').click();
    await until(async () => (await gap()) < 2);
  });

  it('attaches the selection and puts the cursor in the message box', async () => {
    await w.newChat();
    await w.openFile('notes.txt');
    await w.editor('notes.txt').getByText('first line').click();
    await w.page.keyboard.press('Home');
    await w.page.keyboard.press('Shift+End');
    await w.page.keyboard.press('ControlOrMeta+K');
    await w.page.keyboard.press('A');
    await w.sees('notes.txt:1');
    await until(() =>
      w.message.evaluate((box) => box === document.activeElement && document.hasFocus()),
    );
    w.server.script(say('A note.'));
    await w.page.keyboard.type('Explain');
    await w.page.keyboard.press('Enter');
    await w.sees('A note.');
    assert.match(
      w.server.requests.at(-1).messages[1].content,
      /Explain\n\nnotes.txt:1:\n```\nfirst line\n```/,
    );
  });

  it('offers a button that fixes a wrong key', async () => {
    w.server.key = `${KEY}-rotated`;
    await w.ask('Again', say('Welcome back.'));
    await w.sees('refused the API key');
    await w.button('Enter key').last().click();
    await typeKey(w.server.key);
    await w.page.locator('.quick-input-widget').waitFor({ state: 'hidden' });
    await w.button('Try again').click();
    await w.sees('Welcome back.');
  });
});

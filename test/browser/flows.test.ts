import assert from 'node:assert/strict';
import { deferred } from '../../src/util/async';
import { until } from '../support/scratch';
import { call, edit, read, say, shell, together, write } from '../support/scripted-server';
import { useWorkbench } from '../support/workbench';

const CODE = 'const first = 1;\n\nfunction middle() {\n  return first;\n}\n\nconst last = 2;\n';
const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const RICH = [
  '| Component | Responsibility | Dependencies |\n|---|--:|---|\n| authentication | authorisation | configuration |',
  '- [x] Fish &amp; chips\n- [ ] Peas',
  'See `view.js`, `Node.js`, [the notes](my%20notes.txt#L2) and [nothing](gone.md).',
].join('\n\n');

describe('edits, plans and the chat', () => {
  const w = useWorkbench({
    files: {
      ...Object.fromEntries(
        ['a.js', 'b.js', 'here.js', 'typed.js', 'chip.js'].map((name) => [name, CODE]),
      ),
      'src/deep/view.js': CODE,
      'my notes.txt': 'one\ntwo\n',
      'long.txt': 'word\n'.repeat(20_000),
      '.env': 'KEY=1\n',
    },
    settings: { 'redline.allow': ['node'] },
  });
  const lens = (name, title) =>
    w
      .editor(name, 'redline-review')
      .locator('.codelens-decoration a')
      .getByText(title, { exact: true });
  const lastRequest = () =>
    JSON.stringify(w.server.requests.at(-1).messages.findLast(({ role }) => role === 'user'));
  const typeLine = async (placeholder, text) => {
    await w.page.getByPlaceholder(placeholder).fill(text);
    await w.page.keyboard.press('Enter');
  };
  beforeEach(async () => {
    await w.command('View: Close All Editors');
    await w.newChat();
  });

  it("makes a reply's edits one review, and sends a typed reason with an answer by lens", async () => {
    await w.ask(
      'Change both',
      together(read('a.js'), read('b.js')),
      together(
        edit('a.js', '= 1', '= 10'),
        edit('b.js', '= 1', '= 10'),
        edit('a.js', '= 2', '= 20'),
      ),
      edit('b.js', '= 2', '= 20'),
      say('Done so.'),
    );
    await w.sees('3 edits');
    await w.screenshot('three edits');
    await w.assertAccessible();
    await w.chat.getByLabel('Include b.js').uncheck();
    await w.button('Accept').click();
    await w.sees('Partly accepted');
    await lens('b.js', 'Reject').waitFor();
    await w.chat.getByLabel('Reason (optional)').fill('Not that one');
    await lens('b.js', 'Reject').click();
    await w.sees('Done so.');
    assert.match(w.server.results.at(-1), /reason: Not that one/);
    assert.deepEqual(
      [w.project.text('a.js'), w.project.text('b.js')],
      [CODE.replace('= 1', '= 10').replace('= 2', '= 20'), CODE],
    );
  });

  it('follows long cards as they come and fold, and a double click answers only one', async () => {
    const long = (name) => write(name, 'line\n'.repeat(100));
    await w.ask('Write', long('one.txt'), long('two.txt'), long('three.txt'), say('Wrote.'));
    await w.button('Accept').click();
    await w.chat.getByLabel('Include two.txt').waitFor();
    await w.button('Reject').dblclick({ delay: 100 });
    await w.chat.getByLabel('Include three.txt').waitFor();
    await until(() =>
      w.chat
        .locator('.scroller')
        .evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight < 2),
    );
    await w.button('Jump to latest').waitFor({ state: 'detached' });
    assert.ok((await w.chat.locator('.past-edit').first().boundingBox()).height < 30);
    await w.chat.getByLabel('Reason (optional)').fill('Too long');
    await w.page.keyboard.press('Enter');
    await w.sees('Wrote.');
    assert.match(w.server.results.at(-1), /reason: Too long/);
  });

  it('edits in place in one request, is refined by another, and can go on as a chat', async () => {
    const known = w.server.requests.length;
    const start = async (request, ...steps) => {
      w.server.script(...steps);
      await w.editor('here.js').getByText('return').click();
      await w.page.keyboard.press('ControlOrMeta+K');
      await w.page.keyboard.press('H');
      await typeLine('What should change?', request);
    };
    await w.openFile('here.js');
    await start(
      'Double it',
      edit('here.js', 'return first', 'return first * 2'),
      edit('here.js', 'return first', 'return 2 * first'),
    );
    await lens('here.js', 'Refine').waitFor();
    assert.match(lastRequest(), /Double it.*const last.*Selected: here.js:4/);
    await w.screenshot('edit here');
    await lens('here.js', 'Refine').click();
    await typeLine('What else should change?', 'Number first');
    await until(() => w.server.requests.length === known + 2);
    await until(async () =>
      (await w.textOf(w.editor('here.js', 'redline-review'))).includes('2 * first'),
    );
    await w.page.keyboard.press('Alt+Enter');
    await until(async () => (await w.textOf(w.editor('here.js'))).includes('return 2 * first'));
    assert.match(w.server.results.at(-1), /Number first/);

    await start('Triple it', edit('here.js', '2 * first', '3 * first'));
    await lens('here.js', 'Continue in chat').click();
    await w.button('Reject').click();
    await w.idle();
    assert.equal(w.server.requests.length, known + 3);
    assert.equal(w.project.text('here.js'), CODE.replace('return first', 'return 2 * first'));
  });

  it('leaves the focus with someone who types on, and shows an edit of other files in the chat', async () => {
    const typed = deferred();
    const askHere = async (step) => {
      w.server.script(step);
      await w.editor('typed.js').getByText('return').click();
      await w.command('Redline: Edit Here');
      await typeLine('What should change?', 'Change it');
      await until(() => w.server.steps.length === 0);
    };
    const change = edit('typed.js', 'return first', 'return 1');
    await w.openFile('typed.js');
    await askHere(() => typed.promise.then(() => change));
    await w.editor('typed.js').getByText('const last').click();
    await w.page.keyboard.press('End');
    await w.page.keyboard.type(' // on');
    await w.page.locator('.tab.dirty').waitFor();
    typed.resolve();
    await lens('typed.js', 'Refine').waitFor();
    await w.page.keyboard.type(' and on');
    await w.editor('typed.js').getByText('// on and on').waitFor();
    await w.command('File: Revert File');
    await lens('typed.js', 'Reject').click();
    await w.editor('typed.js', 'redline-review').waitFor({ state: 'detached' });

    await askHere(together(change, write('unasked.txt', 'x')));
    await w.chat.getByLabel('Include unasked.txt').waitFor();
    await w.button('Reject').click();
    await w.idle();
  });

  it('plans with a question, and works from the plan as the user has edited it', async () => {
    await w.ask(
      '/plan a greeting',
      together(
        write('early.txt', 'x'),
        call('ask_user', { question: 'In which **language**?', choices: ['English', 'Polish'] }),
      ),
    );
    await w.button('Polish').waitFor();
    await w.inLooks('question');
    await w.reload();
    w.server.script(say('# Plan\n\n1. Write hello.txt\n2. Read it'));
    await w.button('Polish').click();
    await w.editor('Plan.md').getByText('Read it').click();
    assert.match(w.server.results.at(-1), /answered: Polish/);
    assert.ok(!w.project.has('early.txt'));
    await w.page.keyboard.press('End');
    await w.page.keyboard.insertText('\n3. Shout it');
    const steps = ['done', 'doing', 'todo'].map((status, n) => ({ text: `Step ${n}`, status }));
    w.server.script(write('hello.txt', 'Cześć\n'), call('plan', { steps }), say('Under way.'));
    await w.screenshot('plan');
    await w.editor('Plan.md').locator('.codelens-decoration a').click();
    await w.sees('Plan: 0 of 3 done');
    await w.button('Accept').click();
    await w.sees('Plan: 1 of 3 done');
    assert.match(lastRequest(), /Plan.md.*2. Read it\\n3. Shout it/);
    assert.equal(w.project.text('hello.txt'), 'Cześć\n');
  });

  it('renders tables, task lists and entities, and links only what opens', async () => {
    await w.ask('Show', say(RICH));
    await w.button('the notes').waitFor();
    await w.button('view.js').waitFor();
    assert.deepEqual(await w.chat.locator('.file-link').allTextContents(), [
      'view.js',
      'the notes',
    ]);
    assert.equal(await w.chat.locator('.task').first().innerText(), 'Fish & chips');
    assert.ok(
      (await w.chat.getByRole('cell', { name: 'authentication' }).boundingBox()).height < 30,
    );
    await w.screenshot('markdown');
    await w.assertAccessible();
    await w.button('view.js').click();
    await w.editor('src/deep/view.js').waitFor();
  });

  it('sends what the chips say, of files that were picked, typed and dropped', async () => {
    const drop = (files, uris = '') =>
      w.chat.locator('main').evaluate(
        (main, given) => {
          const dataTransfer = new DataTransfer();
          for (const [name, base64] of given.files)
            dataTransfer.items.add(
              new File([Uint8Array.from(atob(base64), (char) => char.charCodeAt(0))], name),
            );
          if (given.uris) dataTransfer.setData('text/uri-list', given.uris);
          main.dispatchEvent(
            new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }),
          );
        },
        { files, uris },
      );
    const chips = () => w.chat.locator('.composer .chip').allInnerTexts();
    await w.openFile('chip.js');
    await w.editor('chip.js').getByText('middle').dblclick();
    await w.page.keyboard.press('ControlOrMeta+K');
    await w.page.keyboard.press('A');
    await w.sees('chip.js:3');
    await drop([
      ['shot.png', PIXEL],
      ['outside.txt', btoa('from the desktop')],
      ['.env', btoa('KEY=2')],
    ]);
    await drop(
      [],
      ['b.js', 'long.txt'].map((name) => `file://${w.project.path(name)}`).join('\r\n'),
    );
    await w.page.locator('.notification-toast', { hasText: '.env is hidden' }).waitFor();
    await w.editor('chip.js').getByText('const first').click();
    await w.page.keyboard.press('End');
    await w.page.keyboard.press('Enter');
    await w.page.keyboard.press('ControlOrMeta+S');
    const expected = ['b.js', 'chip.js:4', 'long.txt (cut to 40%)', 'outside.txt', 'shot.png'];
    await until(async () => (await chips()).sort().join() === expected.join());
    w.project.write('b.js', 'changed since\n');
    await w.ask('Look at @"my notes.txt" and @nobody ', say('Looked.'));
    await w.sees('Looked.');
    for (const text of [
      'changed since',
      'chip.js:4:\\n```\\nfunction middle',
      'from the desktop',
      PIXEL,
      'one\\ntwo',
    ])
      assert.ok(lastRequest().includes(text), text);
    assert.doesNotMatch(lastRequest(), /KEY=/);
  });

  it("follows a job's output, and says how it ended", async () => {
    const script =
      "setInterval(() => fs.existsSync('crash') && (console.log('boom'), process.exit(3)), 50); console.log('up')";
    await w.chat.getByLabel('Mode', { exact: true }).selectOption('standard');
    await w.ask('Serve', shell(`node -e "${script}"`, { background: true }), say('It runs.'));
    await w.button('Show output of job 1').click();
    await w.editor('output.log', 'redline-text').getByText('up').waitFor();
    w.project.write('crash', '');
    await w.editor('output.log', 'redline-text').getByText('boom').waitFor();
    await w.sees('Ended with exit code 3');
    await w.assertAccessible();
    await w.button('Dismiss job 1').click();
    await w.button('Dismiss job 1').waitFor({ state: 'detached' });
  });

  it('does not type the second key of a chord', async () => {
    await w.message.fill('');
    for (const key of ['ControlOrMeta+k', 'a', 'b']) await w.message.press(key);
    assert.equal(await w.message.inputValue(), 'b');
    await w.message.fill('');
  });

  it('takes no key that the editor has', async () => {
    await w.command('Preferences: Open Keyboard Shortcuts');
    for (const key of ['A', 'H']) {
      const rows = w.page.locator('.keybindings-editor .monaco-list-row');
      await w.page.getByPlaceholder('Type to search in keybindings').fill(`"ctrl+k ${key}"`);
      await rows.getByText(key === 'A' ? 'Ask Agent' : 'Edit Here').waitFor();
      await until(async () => (await rows.count()) === 1);
    }
  });
});

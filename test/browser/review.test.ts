import assert from 'node:assert/strict';
import { deferred } from '../../src/util/async';
import { until } from '../support/scratch';
import { edit, read, readInPages, say, write } from '../support/scripted-server';
import { useWorkbench } from '../support/workbench';

const CODE = 'const first = 1;\n\nfunction middle() {\n  return first;\n}\n\nconst last = 2;\n';
const BOTH = CODE.replace('= 1', '= 10').replace('= 2', '= 20');
const BIG = Array.from({ length: 20_000 }, (_, n) => `line ${n}\n`);

describe('review in the editor', () => {
  const names = ['hunks.js', 'keys.js', 'rewrite.js', 'typing.js', 'undo.js', 'rewind.js'];
  const w = useWorkbench({
    allBuiltIns: true,
    files: { ...Object.fromEntries(names.map((name) => [name, CODE])), 'big.txt': BIG.join('') },
    settings: { 'redline.model': 'wide' },
  });
  const inline = (name) => w.editor(name, 'redline-review');
  const lens = (name, title) =>
    inline(name).locator('.codelens-decoration a').getByText(title, { exact: true });
  const propose = async (name) => {
    await w.ask(`Change ${name}`, read(name), write(name, BOTH), say('Changed.'));
    await lens(name, 'Accept').nth(1).waitFor();
  };
  beforeEach(async () => {
    await w.command('View: Close All Editors');
    await w.newChat();
  });

  it('accepts one of two hunks inline, with the card in step', async () => {
    await propose('hunks.js');
    await w.chat.locator('.added mark', { hasText: '10' }).waitFor();
    await w.screenshot('inline-review');
    await lens('hunks.js', 'Accept').first().click();
    await w.sees('Line 1 · accepted');
    await lens('hunks.js', 'Accepted (undo)').waitFor();
    assert.equal(w.project.text('hunks.js'), CODE);
    await lens('hunks.js', 'Reject').click();
    await w.idle();
    assert.equal(w.project.text('hunks.js'), CODE.replace('= 1', '= 10'));
    await inline('hunks.js').waitFor({ state: 'detached' });
  });

  it('is decided by keys alone, and closing the tab decides nothing', async () => {
    await propose('keys.js');
    await w.command('View: Close All Editors');
    await inline('keys.js').waitFor({ state: 'detached' });
    await w.command('Redline: Next Hunk');
    await lens('keys.js', 'Accept').first().waitFor();
    await w.page.keyboard.press('Alt+Backspace');
    await w.page.getByText('Ln 7, Col 1').waitFor();
    await w.page.keyboard.press('Alt+Enter');
    await w.idle();
    assert.equal(w.project.text('keys.js'), CODE.replace('= 2', '= 20'));
  });

  it('lets the user edit the proposal side by side', async () => {
    await propose('rewrite.js');
    await w.button('Open diff').click();
    await w.page.locator('.monaco-diff-editor .editor.modified').getByText('middle').click();
    await w.page.keyboard.press('ControlOrMeta+End');
    await w.page.keyboard.insertText('// mine');
    await w.sees('// mine');
    await w.screenshot('side-by-side');
    // Another save of the real file leaves the diff as it is, and a proposal has no problems.
    w.project.write('rewrite.js', CODE.replace('middle', 'centre'));
    await w.page.locator('.monaco-diff-editor .editor.modified').getByText('// mine').waitFor();
    await w.page.locator('.statusbar [aria-label^="No Problems"]').first().waitFor();
    await w.page.getByRole('button', { name: 'Accept All' }).click();
    await w.idle();
    assert.equal(w.project.text('rewrite.js'), `${BOTH.replace('middle', 'centre')}// mine`);
    assert.match(w.server.results.at(-1), /rewrote[\s\S]*\+\/\/ mine/);
    await w.page.locator('.monaco-diff-editor').waitFor({ state: 'detached' });
  });

  it('takes back typing that is not saved, and keeps a rewrite open in a conflict', async () => {
    const typeInDiff = async (text) => {
      await w.button('Open diff').click();
      await w.page.locator('.monaco-diff-editor .editor.modified').getByText('middle').click();
      await w.page.keyboard.press('ControlOrMeta+End');
      await w.page.keyboard.insertText(text);
      await w.sees(text);
    };
    w.project.write('unsaved.js', w.project.text('typing.js'));
    await propose('unsaved.js');
    await typeInDiff('// dropped');
    await w.command('View: Close Editor');
    await w.page.locator('.monaco-dialog-box').getByRole('button', { name: "Don't Save" }).click();
    await w.chat.getByText('// dropped').waitFor({ state: 'detached' });

    await typeInDiff('// kept');
    w.project.write('unsaved.js', w.project.text('unsaved.js').replace('= 1', '= 7'));
    await w.sees('Conflict: you changed these lines');
    await w.chat.getByLabel('Include unsaved.js').check();
    await w.button('Accept').click();
    await w.idle();
    assert.equal(w.project.text('unsaved.js'), `${BOTH}// kept`);
  });

  it('never takes focus from someone typing, and keeps what they type', async () => {
    await w.openFile('typing.js');
    const typing = deferred();
    await w.ask('Change it', read('typing.js'), () =>
      typing.promise.then(() => edit('typing.js', '= 1', '= 10')),
    );
    await w.editor('typing.js').getByText('middle').click();
    await w.page.keyboard.press('ControlOrMeta+End');
    typing.resolve();
    await lens('typing.js', 'Accept').waitFor();
    await w.page.keyboard.type('// typed');
    await w.button('Accept').click();
    await w.idle();
    await until(
      async () =>
        (await w.textOf(w.editor('typing.js'))) === `${CODE.replace('= 1', '= 10')}// typed`,
    );
    await w.editor('typing.js').click();
    await w.page.keyboard.press('ControlOrMeta+Z');
    await until(async () => (await w.textOf(w.editor('typing.js'))) === `${CODE}// typed`);
    await w.page.keyboard.press('ControlOrMeta+S');
    await until(() => w.project.text('typing.js') === `${CODE}// typed`);
  });

  it('keeps Ctrl+Z working in a saved, open file', async () => {
    await w.openFile('undo.js');
    await propose('undo.js');
    await w.button('Accept').click();
    await w.idle();
    await until(async () => (await w.textOf(w.editor('undo.js'))) === BOTH);
    await w.editor('undo.js').click();
    await w.page.keyboard.press('ControlOrMeta+Z');
    await until(async () => (await w.textOf(w.editor('undo.js'))) === CODE);
    await w.command('File: Revert File');
  });

  it('auto-accepts, rewinds with a preview, undoes the rewind, and reverts', async () => {
    await w.chat.getByLabel('Review', { exact: true }).selectOption('auto');
    await w.ask('Change both', read('rewind.js'), write('rewind.js', BOTH), say('Changed both.'));
    await w.idle();
    await w.button('Rewind or edit this message').click();
    await w.sees('Ignored files and background jobs are not covered');
    await w.screenshot('rewind');
    assert.equal(w.project.text('rewind.js'), BOTH);
    await w.button('Files and chat').click();
    await until(async () => (await w.message.inputValue()) === 'Change both');
    assert.equal(w.project.text('rewind.js'), CODE);
    await w.button('Undo').click();
    await w.sees('Changed both.');
    assert.equal(w.project.text('rewind.js'), BOTH);
    await w.button('Revert').click();
    await until(() => w.project.text('rewind.js') === CODE);
  });

  it('reviews a reversal of 20,000 lines', async () => {
    await w.ask(
      'Reverse it',
      readInPages('big.txt', BIG.length),
      write('big.txt', BIG.toReversed().join('')),
    );
    w.server.fallback = say('Reversed.');
    await lens('big.txt', 'Accept').first().waitFor();
    await w.chat.locator('.file-title', { hasText: 'big.txt' }).click();
    await w.sees('not shown here');
    await w.button('Accept').click();
    await until(() => w.project.text('big.txt') === BIG.toReversed().join(''));
  });
});

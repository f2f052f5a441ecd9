import assert from 'node:assert/strict';
import { until } from '../support/scratch';
import { call, say } from '../support/scripted-server';
import { useWorkbench } from '../support/workbench';

const FILES = {
  'src/price.ts': 'export function grandTotal(): number {\n  return "text";\n}\n',
  'src/Notes.txt': 'Remember the milk\n',
  '.env': 'TOKEN=private',
  'tsconfig.json': '{"compilerOptions":{"types":[]}}',
};

describe("the editor's knowledge and the user's context", () => {
  const w = useWorkbench({ allBuiltIns: true, files: FILES, settings: { 'git.enabled': true } });
  const lastRequest = () => JSON.stringify(w.server.requests.at(-1).messages.slice(1));
  const option = (name) => w.chat.getByRole('listbox').getByRole('option', { name }).first();
  beforeEach(() => w.newChat());

  it('offers Fix with Redline on a diagnostic', async () => {
    await w.openFile('price.ts');
    await w.editor('price.ts').locator('.squiggly-error').waitFor();
    await w.command('Go to Next Problem (Error, Warning, Info)');
    w.server.script(say('See src/price.ts:2.'));
    // The editor drops a request for fixes when the diagnostics change meanwhile.
    const fix = w.page.locator('.action-widget').getByText('Fix with Redline');
    await until(async () => {
      if (!(await fix.isVisible())) await w.page.keyboard.press('ControlOrMeta+Period');
      return fix.waitFor({ timeout: 5000 }).then(
        () => true,
        () => false,
      );
    }, 90_000);
    await w.page.keyboard.press('Enter');
    await w.sees('See src/price.ts:2.');
    assert.match(lastRequest(), /src\/price.ts:2: Type 'string' is not assignable/);
    await w.button('src/price.ts:2').click();
    await w.page.getByText('Ln 2, Col 1').waitFor();
  });

  it('completes files, folders, symbols, problems and the diff as chips, but no secret', async () => {
    w.project.commit().write('src/Notes.txt', 'Remember the bread\n');
    for (const [typed, name] of [
      ['notes', 'Notes.txt'],
      ['src', /^src$/],
      ['grandT', 'grandTotal'],
      ['prob', 'problems'],
      ['dif', 'diff'],
      ['tsconf', 'tsconfig'],
    ]) {
      await until(async () => {
        await w.message.fill('');
        await w.message.fill(`@${typed}`);
        return option(name)
          .waitFor({ timeout: 2000 })
          .then(
            () => true,
            () => false,
          );
      });
      if (typed === 'src') await w.screenshot('mentions');
      await option(name).click();
    }
    await w.button('Remove tsconfig.json').click();
    await w.button('Remove Uncommitted changes').waitFor();
    await w.message.fill('@');
    await option('Notes.txt').waitFor();
    assert.equal(await option('.env').count(), 0);
    await w.message.evaluate((box) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(
        new File([Uint8Array.of(0x89), 'PNG\r\n'], 'a.png', { type: 'image/png' }),
      );
      box.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }));
    });
    await w.chat.getByRole('button', { name: 'Remove a.png' }).waitFor();
    await w.ask('Look at these', say('Seen.'));
    await w.sees('Seen.');
    for (const part of [
      /Notes.txt:.*bread/,
      /src\/:/,
      /price.ts:1-3/,
      /Problems:.*not assignable/,
      /\+Remember the bread/,
      /data:image\/png/,
    ])
      assert.match(lastRequest(), part);
    assert.doesNotMatch(lastRequest(), /compilerOptions/);
    await w.message.press('ArrowUp');
    await until(async () => (await w.message.inputValue()) === 'Look at these');
  });

  it('shows review findings as comments, each with a Fix action', async () => {
    const finding = {
      path: 'src/Notes.txt',
      line: 1,
      severity: 'medium',
      message: 'The milk is gone.',
    };
    await w.openFile('Notes.txt');
    w.server.script(call('report_finding', finding), say('One problem.'), say('Fixing.'));
    await w.command('Redline: Review Changes');
    await w.page.locator('.quick-input-list').getByText('Uncommitted changes').click();
    await w.sees('One problem.');
    await w.page.locator('.review-widget').getByText('The milk is gone.').waitFor();
    await w.screenshot('code-review');
    await w.command('View: Focus Active Editor Group');
    await w.page.keyboard.press('ControlOrMeta+Home');
    await w.page.keyboard.insertText('A heading\n');
    await w.page.keyboard.press('ControlOrMeta+S');
    await until(() => w.project.text('src/Notes.txt').startsWith('A heading'));
    await w.page
      .locator('.review-widget')
      .getByRole('button', { name: 'Fix', exact: true })
      .click();
    await w.sees('Fixing.');
    assert.match(lastRequest(), /Fix this problem at src\/Notes.txt:2: The milk is gone/);
    await w.page.locator('.review-widget').waitFor({ state: 'detached' });
    await until(async () => (await w.button('Fix').count()) === 0);
  });
});

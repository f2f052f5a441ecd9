import assert from 'node:assert/strict';
import { until } from '../support/scratch';
import { call, edit, read, say, together, write } from '../support/scripted-server';
import { useWorkbench } from '../support/workbench';

const NUMBERS = Array.from({ length: 22 }, (_, n) => String(n).padStart(2, '0'));
const part = (n) => `src/parts/part${n}.js`;
const source = (n) =>
  `export const size = ${Number(n)};\n\n\n\n\n\nexport const name = 'old name';\n`;
const UTIL =
  'export function clamp(n) {\n  const low = 0;\n  const high = 9;\n  return Math.min(high, Math.max(low, n));\n}\n';
const FILES = {
  ...Object.fromEntries(NUMBERS.map((n) => [part(n), source(n)])),
  'src/util.js': UTIL,
  'test/parts.test.js': "it('counts', () => {});\n\n\n\n\n\nit('names', () => {});\n",
  'yarn.lock': 'left-pad 1\n',
  'old.txt': 'Nobody reads this.\n',
};
const CHANGE = [
  together(...Object.keys(FILES).map(read)),
  together(
    ...NUMBERS.map((n) => edit(part(n), 'old name', 'new name')),
    edit(part('00'), 'size = 0', 'size = 100'),
    call('move_file', { from: 'src/util.js', to: 'lib/clamp.js' }),
    edit('lib/clamp.js', 'high = 9', 'high = 99'),
    edit('test/parts.test.js', "it('counts'", "it.skip('counts'"),
    edit('test/parts.test.js', "'names'", "'has names'"),
    edit('yarn.lock', '1', '2'),
    call('delete_file', { path: 'old.txt' }),
    write('docs/new.md', '# New\n'),
  ),
  say('See `docs/new.md`.'),
];

describe('a draft of 27 files', () => {
  const w = useWorkbench({ files: FILES, settings: { 'redline.review': 'draft' } });
  const card = () => w.chat.getByRole('region', { name: 'Draft' });
  const row = (name) => card().locator('.file', { hasText: name });
  const unfold = (name) => row(name).locator('.file-title').click();
  const include = (name) => w.chat.getByLabel(`Include ${name}`, { exact: true });
  const inView = (name) =>
    w.page.getByRole('tree', { name: 'Changes' }).locator('.monaco-list-row', { hasText: name });
  const tabs = () => w.page.locator('.tabs-container .tab .label-name').allTextContents();
  const lens = (name, title) =>
    w
      .editor(name, 'redline-review')
      .locator('.codelens-decoration a')
      .getByText(title, { exact: true });
  const isInSight = (locator) =>
    locator.evaluate((element) => {
      const { left, top, width, height } = element.getBoundingClientRect();
      return element.contains(document.elementFromPoint(left + width / 2, top + height / 2));
    });

  it('is a short card, with a row for each file and its answers in sight', async () => {
    await w.ask('Rename the parts', ...CHANGE);
    await w.sees('Draft of 27 files');
    assert.ok((await card().boundingBox()).height < 1000);
    assert.equal(await card().locator('.file').count(), 27);
    await until(() => isInSight(card().getByText('skips tests')));
    await lens('new.md', 'Accept').waitFor();
    await w.screenshot('large draft');
    await w.chat.getByRole('button', { name: 'Show 1 warning' }).click();
    await until(() => isInSight(card().getByText('skips tests')));
    assert.ok(await isInSight(w.button('Accept')));
    await row('yarn.lock').getByLabel('Generated').waitFor();
    await w.sees('26 reads and searches');
  });

  it('shows a move as one row with its changed words', async () => {
    await unfold('clamp.js');
    await row('clamp.js').locator('mark').nth(1).waitFor();
    assert.match(await row('clamp.js').innerText(), /← src\/util.js[\s\S]*moved from/);
    assert.deepEqual(await row('clamp.js').locator('mark').allTextContents(), ['9', '99']);
    await w.screenshot('a move');
  });

  it('drops a warning with its hunk', async () => {
    await unfold('parts.test.js');
    await w.chat.getByLabel('Include hunk 1 of test/parts.test.js').uncheck();
    await card().getByText('skips tests').waitFor({ state: 'detached' });
    await w.chat.getByLabel('Include hunk 1 of test/parts.test.js').check();
    await card().getByText('skips tests').waitFor();
  });

  it('agrees in the card, the Changes view and the tabs', async () => {
    await w.command('Redline: Focus on Changes View');
    await inView('clamp.js').getByText('viewed').waitFor();
    await include('docs/new.md').uncheck();
    await inView('new.md').getByText('rejected').waitFor();
    await inView('new.md').getByText('new.md').click();
    await lens('new.md', 'Rejected (undo)').click();
    await until(() => include('docs/new.md').isChecked());
    await inView('old.txt').getByRole('checkbox').click();
    await until(async () => !(await include('old.txt').isChecked()));
    await inView('clamp.js').getByText('clamp.js').click();
    await w.page.locator('[data-mode-id="redline-js"]').waitFor();
    assert.deepEqual(await tabs(), ['Proposal: new.md', 'Proposal: clamp.js']);
    await w.screenshot('changes view');
    await w.button('Open all').click();
    await w.page.locator('.multiDiffEditor').getByText('clamp.js').first().waitFor();
    await until(() =>
      w.page
        .locator('.multiDiffEditor [data-uri*="old.txt"] .view-line span')
        .evaluateAll((all) =>
          all.some((one) => /rejected/.test(getComputedStyle(one, '::after').content)),
        ),
    );
    await w.screenshot('open all');
    await w.page.locator('.pane-header', { hasText: 'viewed' }).locator('.title').click();
  });

  it('goes by keys to the next undecided hunk, across files', async () => {
    await w.command('View: Close All Editors');
    await w.message.press('Alt+F5');
    for (const [name, key] of [
      ['new.md', 'Alt+Enter'],
      ['clamp.js', 'Alt+Enter'],
      ['part00.js', 'Alt+Backspace'],
    ]) {
      await lens(name, 'Accept').first().waitFor();
      await w.page.keyboard.press(key);
    }
    await w.page.getByText('Ln 7, Col 1').waitFor();
    await w.page.keyboard.press('Alt+F5');
    await lens('part01.js', 'Accept').waitFor();
    await row('new.md').getByLabel('Accepted').waitFor();
    await w.page.keyboard.press('ControlOrMeta+K');
    await w.page.keyboard.press('N');
    await lens('part02.js', 'Accept').waitFor();
    await until(async () => !(await include(part('01')).isChecked()));
    await include(part('01')).check();
    await w.page.keyboard.press('Shift+Alt+F5');
    await lens('part01.js', 'Accept').waitFor();
  });

  it('leaves tabs alone when the user changes a drafted file, and a conflict is one hunk that clears', async () => {
    const before = await tabs();
    const hunk = (number) => w.chat.getByLabel(`Include hunk ${number} of test/parts.test.js`);
    w.project.write('test/parts.test.js', FILES['test/parts.test.js'].replace('names', 'mine'));
    await w.sees('Conflict: you changed these lines');
    assert.deepEqual([await hunk(1).isChecked(), await hunk(2).isChecked()], [true, false]);
    w.project.write('test/parts.test.js', FILES['test/parts.test.js']);
    await w.chat.getByText('Conflict: you').waitFor({ state: 'detached' });
    assert.ok(await hunk(2).isChecked());
    assert.deepEqual(await tabs(), before);
  });

  it('collects comments from the card and from a tab, through a reload', async () => {
    const box = w.chat.getByLabel('What should change here?');
    await w.editor('part01.js', 'redline-review').getByText('size').click();
    await w.command('Comments: Add Comment on Current Selection');
    await w.page.locator('.review-widget .comment-form .monaco-editor').click();
    await w.page.keyboard.insertText('Double the size');
    await w.page.locator('.review-widget').getByRole('button', { name: 'Add Comment' }).click();
    await row('part01.js').getByText('Line 1: export const size').waitFor();
    await row('clamp.js').locator('.line', { hasText: 'const low' }).hover();
    await row('clamp.js')
      .locator('.line', { has: w.chat.getByLabel('Comment on new line 2') })
      .hover();
    await row('clamp.js').getByLabel('Comment on new line 2').click();
    await box.first().pressSequentially('Start at one');
    await box.first().press('Enter');
    await w.button('Send 2 comments').waitFor();
    await w.inLooks('large draft');
    await w.reload();
    await w.button('Send 2 comments').waitFor();
    await row('part01.js').getByLabel('Viewed').waitFor();
  });

  it('sends them together, and the next round shows what is new', async () => {
    w.server.script(edit(part('01'), 'size = 1', 'size = 2'), say('Doubled.'));
    await w.button('Send 2 comments').click();
    await w.button('1 file changed since you last looked').waitFor();
    const request = w.server.requests
      .at(-1)
      .messages.findLast(({ role }) => role === 'user').content;
    assert.match(
      request,
      /clamp.js:2\n> const low = 0;\nStart at one\n\n.*part01.js:1\n> export const size = 1;\nDouble/,
    );
    await card().getByText('Line 1 · new').waitFor();
    assert.deepEqual(await card().locator('.hunk-bar .grow').allTextContents(), [
      'Line 1 · new',
      'Line 7',
    ]);
    await w.button('1 file changed since you last looked').click();
    await w.page.locator('.multiDiffEditor').getByText('part01.js').first().waitFor();
    await w.screenshot('second round');
    await w.button('docs/new.md').click();
    await w.editor('new.md', 'redline-proposal').waitFor();
  });

  it('writes what is ticked, and folds each edit to its true state', async () => {
    await w.button('Accept').click();
    await w.button('Revert').waitFor();
    assert.equal(w.project.text(part('00')), source('00').replace('old name', 'new name'));
    assert.equal(w.project.text('lib/clamp.js'), UTIL.replace('= 9', '= 99'));
    assert.deepEqual(
      ['old.txt', 'src/util.js'].map((path) => w.project.has(path)),
      [true, false],
    );
    const state = (title) =>
      w.chat.locator('.past-edit', { hasText: title }).locator('.state').first();
    await state('Delete old.txt').getByText('Rejected').waitFor();
    await state('Apply the draft').getByText('Partly accepted', { exact: true }).waitFor();
    await until(async () => (await tabs()).length === 0);
    await w.button('Revert').click();
    await state('Apply the draft').getByText('Reverted').waitFor();
    await state('Write docs/new.md').getByText('Reverted').waitFor();
    await w.screenshot('decided');
    await w.assertAccessible();
  });
});

import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../../src/util/assets';
import { cleanEnvironment } from '../support/cli';
import { needsSandbox } from '../support/sandbox';
import { until } from '../support/scratch';
import { call, read, say, together, write } from '../support/scripted-server';
import { useWorkbench } from '../support/workbench';

const [SAMPLE, CHANGE] = ['sample', 'sample-change'].map((name) =>
  join(packageRoot, 'scripts', name),
);
const [FIXED, NEW_TEST, OLD_TEST] = ['cart.js', 'quantity.test.js', 'cart.test.js'].map((name) =>
  readFileSync(join(CHANGE, name), 'utf8'),
);
const SUMMARY =
  'New tests fail on the old code · 1 old test changed · 2 of 4 lines tested · 2 gaps';

const MARKS = '2 tested,6 not-run,7 unnoticed,13 tested';
const SHAPES = { M3: 'not-run', M8: 'unnoticed', M2: 'tested' };

/** Reads the marks in an editor's gutter, by their shapes. */
async function marksIn(editor) {
  const found = await editor.evaluate((element) => {
    const numbers = [...element.querySelectorAll('.line-numbers')];

    return [...element.querySelectorAll('.glyph-margin-widgets > div')].map((glyph) => [
      Number(
        numbers.find(
          (number) =>
            Math.abs(number.getBoundingClientRect().top - glyph.getBoundingClientRect().top) < 4,
        )?.textContent,
      ),
      atob(
        /base64,([^"]*)/.exec(decodeURIComponent(getComputedStyle(glyph).backgroundImage))?.[1] ??
          '',
      ),
    ]);
  });
  return found
    .sort(([a], [b]) => a - b)
    .flatMap(([line, svg]) => {
      const [, shape] = /d="(M3(?= 3)|M8(?= 2)|M2)/.exec(svg) ?? [];
      return shape ? `${line} ${SHAPES[shape]}` : [];
    });
}

describe('proof in the editor', () => {
  needsSandbox({ overlay: true });
  const w = useWorkbench({ hasModel: false, settings: { 'redline.review': 'draft' } });
  const fix = () => [
    together(read('cart.js'), read('cart.test.js')),
    together(
      write('cart.js', FIXED),
      write('quantity.test.js', NEW_TEST),
      write('cart.test.js', OLD_TEST),
    ),
  ];

  it('proves the sample without a model, and goes stale with the files', async () => {
    cpSync(SAMPLE, w.project.dir, { recursive: true });
    w.project.commit();
    cpSync(CHANGE, w.project.dir, { recursive: true });
    await w.button('Prove your changes').click();
    await w.page.locator('.quick-input-list').getByText('Uncommitted changes').click();
    await w.page.locator('.quick-input-list').getByText('npm test').waitFor();
    await w.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
    await w.sees(SUMMARY);
    await w.button('Ask for tests').waitFor();
    await w.sees('This changes what 1 test expected');
    await w.screenshot('proof of files');
    await w.assertAccessible();
    await w.page.getByText('Ln 6, Col 1').waitFor();
    await until(async () => (await marksIn(w.editor('cart.js'))).join() === MARKS);
    await w.editor('cart.js').getByRole('button', { name: 'Ask for a test' }).first().waitFor();
    await w.command('Show or Focus Hover');
    await w.page.locator('.monaco-hover').getByText('Tests still pass with').first().waitFor();
    await w.screenshot('proof in a file');
    await w.page.keyboard.press('Escape');
    await w.command('Redline: Next Gap');
    await w.page.getByText('Ln 7, Col 1').waitFor();

    await w.page.keyboard.type('\n');
    await w.sees(`Stale · ${SUMMARY}`);
    await w.button('cart.js:8').waitFor();
    await until(
      async () =>
        (await marksIn(w.editor('cart.js'))).join() === MARKS.replace('7', '8').replace('13', '14'),
    );
    await w.screenshot('stale proof');
    await w.command('File: Revert File');
    await w.button('Ask for tests').waitFor();

    await w.button('Compare in cart.test.js').click();
    await w.page.getByRole('tab', { name: /cart.test.js \(before ↔ after\)/ }).waitFor();
    await w.screenshot('old test');
    await w.command('View: Close All Editors');
    w.project.git('stash', '--include-untracked');
    await w.sees(`Stale · ${SUMMARY}`);
  });

  it('offers the branch first, with its commits and a stray file', async () => {
    const start = w.project.git('rev-parse', 'HEAD').trim();
    w.project.git('switch', '--create', 'work');
    w.project.write('cart.js', FIXED);
    w.project.commit();
    w.project.write('stray.js', '');
    await w.command('Redline: Prove Changes');
    const rows = w.page.locator('.quick-input-list .monaco-list-row');
    await rows
      .first()
      .filter({ hasText: /This branch.*2 files/ })
      .waitFor();
    await rows
      .nth(1)
      .filter({ hasText: /Uncommitted changes.*1 file/ })
      .waitFor();
    await w.page.keyboard.press('Escape');
    w.project.git('add', '.');
    w.project.git('switch', '--discard-changes', '--force-create', 'main', start);
  });

  it('adds the hook to another agent, in a form that runs outside the editor, and removes it', async () => {
    const SETTINGS = '.claude/settings.local.json';
    await w.command("Redline: Prove Another Agent's Work");
    await w.page.locator('.quick-input-list').getByText('Add to Claude Code').click();
    const dialog = w.page.locator('.monaco-dialog-box');
    await dialog.getByText('npm test').waitFor();
    await w.screenshot('add the hook');
    await dialog.getByRole('button', { name: 'Add' }).click();
    await w.page.getByText('Start a new session of Claude Code').first().waitFor();

    const [{ command }] = JSON.parse(w.project.text(SETTINGS)).hooks.Stop[0].hooks;
    cpSync(CHANGE, w.project.dir, { recursive: true });
    const event = { session_id: 's', cwd: w.project.dir, hook_event_name: 'Stop' };
    const answer = execSync(command, { input: JSON.stringify(event), env: cleanEnvironment() });

    assert.match(JSON.parse(answer).reason, /cart\.js:7/);

    await w.command("Redline: Prove Another Agent's Work");
    await w.page.locator('.quick-input-list').getByText('Remove from Claude Code').click();
    await until(() => !w.project.has(SETTINGS));
    w.project.git('stash', '--include-untracked');
    await w.command('Notifications: Clear All Notifications');
  });

  it("marks a draft's hunks by itself, asks for a test, and finds the cause of a failure", async () => {
    await w.button('Choose a model').click();
    await w.chat.getByRole('button', { name: 'Custom URL' }).click();
    await w.chat.getByLabel('Base URL').fill(w.server.url);
    await w.button('Connect').click();
    await w.button('scripted').click();
    await w.newChat();
    await w.ask('Fix the cart', ...fix(), say('Fixed.'));
    await w.sees(SUMMARY);
    await w.chat
      .locator('.hunk', { hasText: 'amount === 0' })
      .getByText('a fault here goes unnoticed')
      .waitFor();
    await w.button('Ask for tests').waitFor();
    await w.command('Redline: Next Gap');
    await until(async () => (await marksIn(w.editor('cart.js', 'redline-review'))).length === 4);
    await w.screenshot('proof of a draft');
    await w.button('cart.js:6').click();
    const proposed = w.page.locator('.monaco-diff-editor .editor.modified');
    await until(async () => (await marksIn(proposed)).join() === MARKS);
    await w.screenshot('proof in a diff');
    await w.inLooks('proof');

    const wrong = NEW_TEST.replace('12', '13');
    w.server.script(write('quantity.test.js', wrong), say('Added.'), say('I give up.'));
    await w.button('Ask for tests').click();
    await w.button('Find the cause').click();
    await w.sees('This hunk alone makes the checks fail');
    assert.match(
      JSON.stringify(w.server.requests.at(-1).messages),
      /cart.js:6: Tests still pass with `if \(false\)` here/,
    );
    await w.screenshot('cause');
    await w.button('Reject').click();
  });

  it('proves a turn in step review, and closes a gap from its line', async () => {
    await w.command('View: Close All Editors');
    await w.newChat();
    await w.chat.getByRole('combobox', { name: 'Review' }).selectOption('step');
    await w.ask('Fix the cart', ...fix(), say('Fixed.'));
    await w.button('Accept').click();
    await w.chat.getByRole('region', { name: 'Summary' }).getByText(SUMMARY).waitFor();
    await w.button('cart.js:7').click();
    await w.screenshot('proof of a turn');
    await w.inLooks('turn');

    const test = `import assert from 'node:assert';\nimport test from 'node:test';\nimport { shipping } from './cart.js';\ntest('the limit', () => assert.equal(shipping(40), 0));\n`;
    w.server.script(write('limit.test.js', test), say('Added.'));
    await w.editor('cart.js').getByRole('button', { name: 'Ask for a test' }).last().click();
    await w.sees('Add a test for cart.js:7.');
    await w.button('Accept').click();
    await w.sees('3 of 4 lines tested · 1 gap · 1 line newly tested');
    w.project.git('stash', '--include-untracked');
    await w.command('View: Close All Editors');
  });

  it('ranks attempts in a table, and keeps the rest until they are dismissed', async () => {
    await w.newChat();
    const scripts = [
      [
        call('delete_file', { path: 'cart.test.js' }),
        write('a.test.js', "import 'node:assert';\n"),
      ],
      fix(),
    ];
    // Each attempt is known by its first call.
    const started = [];
    const answer = ({ messages }) => {
      const first = messages.find(({ tool_calls }) => tool_calls)?.tool_calls[0].function.name;
      const script = first
        ? scripts[first === 'delete_file' ? 0 : 1]
        : scripts[started.push(true) - 1];
      return script.shift() ?? say('Done.');
    };
    w.server.script(
      () => {},
      () => {},
    );
    await w.message.fill('Fix it');
    await w.button('Run several attempts').click();
    await w.page.locator('.quick-input-list').getByText('2 attempts').click();
    const card = w.chat.getByRole('region', { name: 'Attempts' });
    await until(() => w.server.steps.length === 0);
    await card.getByText('Working').nth(1).waitFor();
    await w.screenshot('attempts at work');
    await w.reload();
    await card
      .getByText(/Stopped|Interrupted/)
      .nth(1)
      .waitFor();
    w.server.script(...Array(6).fill(answer));
    await w.button('Continue').click();
    await card.locator('tbody tr').first().getByText('2 of 4').waitFor({ timeout: 120_000 });
    await w.screenshot('attempts ranked');
    await w.inLooks('attempts');
    await w.button('Diff two attempts').click();
    await w.page.getByRole('tab', { name: /Attempt . ↔ Attempt/ }).waitFor();
    await w.screenshot('two attempts');
    await w.command('View: Close All Editors');
    await card.getByRole('button', { name: /Review attempt/ }).click();
    await w.sees('Draft of 3 files');
    await w.button('Accept').click();
    await until(() => w.project.text('cart.js') === FIXED);
    const other = w.page.getByRole('treeitem', { name: /Ready: Attempt/ });
    await until(async () => (await other.count()) === 1);
    await w.page.getByRole('treeitem', { name: 'Accepted: Fix it' }).click();
    await card.getByText('Accepted').waitFor();
    await w.button('Dismiss the rest').click();
    await other.waitFor({ state: 'detached' });
    assert.ok(w.project.has('cart.test.js'));
  });
});

import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../../src/util/assets';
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
  'New tests fail on the old code · 1 old test changed · 2 of 5 lines tested · 2 gaps';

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
    await w.page.locator('.quick-input-list').getByText('npm test').waitFor();
    await w.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
    await w.sees(SUMMARY);
    await w.button('Ask for tests').waitFor();
    await w.sees('This changes what 1 test expected');
    await w.screenshot('proof of files');
    await w.assertAccessible();
    await w.button('cart.js:6').click();
    await w.page.getByText('Ln 6, Col 1').waitFor();
    w.project.git('stash', '--include-untracked');
    await w.sees('The proof is stale.');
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
      .getByText('no test notices this')
      .waitFor();
    await w.button('Ask for tests').waitFor();
    await w.screenshot('proof of a draft');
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
    w.server.script(...Array(6).fill(answer));
    await w.message.fill('Fix it');
    await w.button('Run several attempts').click();
    await w.page.locator('.quick-input-list').getByText('2 attempts').click();
    const best = w.chat.getByRole('region', { name: 'Attempts' }).locator('tbody').first();
    await best.getByText(SUMMARY).waitFor({ timeout: 120_000 });
    await w.inLooks('attempts');
    await best.getByRole('button').click();
    await w.sees('Draft of 3 files');
    await w.button('Accept').click();
    await until(() => w.project.text('cart.js') === FIXED);
    const other = w.page.getByRole('treeitem', { name: /Waiting for you: Attempt/ });
    await until(async () => (await other.count()) === 1);
    await w.page.getByRole('treeitem', { name: 'Waiting for you: Fix it' }).click();
    await w.button('Dismiss the attempts').click();
    await other.waitFor({ state: 'detached' });
    assert.ok(w.project.has('cart.test.js'));
  });
});

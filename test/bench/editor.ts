import assert from 'node:assert/strict';
import { cpSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { vsix } from '../../scripts/lib/editor.mjs';
import { ChatStore } from '../../src/chat/store';
import { until } from '../support/scratch';
import { chunk, edit, read, readInPages, say, together, write } from '../support/scripted-server';
import { Workbench } from '../support/workbench';
import { fillChat, median, percentile, report, round, timed } from './measure';

const BIG = Array.from({ length: 20_000 }, (_, n) => `line ${n}\n`);
const w = new Workbench();
cpSync(join(import.meta.dirname, 'probe'), w.profile.path('extensions/test.block-probe-1.0.0'), {
  recursive: true,
});

await w.start({
  files: { 'big.txt': BIG.join(''), 'small.txt': 'one\n' },
  settings: { 'redline.model': 'wide' },
});

async function reportLongestBlock(what, work) {
  // The editor's own start-up work must not be counted as ours.
  await sleep(3000);
  w.home.write('blocks', '');
  await work();
  await sleep(300);
  const blocks = w.home.text('blocks').split('\n').filter(Boolean).map(JSON.parse);
  const longest = (clock) => Math.max(0, ...blocks.map((block) => block[clock]));
  report(`Longest block of the host: ${what}`, longest(0), 'ms', {
    atMost: 50,
    note: `with waits for a core: ${round(longest(1))}`,
  });
}

async function reportActivation(what) {
  await sleep(5000);
  await reportLongestBlock(what, async () => {
    w.home.write('activation', '');
    await w.command('Time Activation');
    const { wasActive, ms } = JSON.parse(await until(() => w.home.text('activation')));
    assert.ok(!wasActive, 'Redline was activated at start-up');
    report(`Time of ${what}, and none at start-up`, ms, 'ms', { atMost: 100 });
  });
}

async function tokenDelays() {
  await w.chat.locator('.items').evaluate((items) => {
    window.delays = new Map();
    new MutationObserver(() => {
      const stamps =
        [...items.querySelectorAll('.markdown')].at(-1).textContent.match(/\d{13}/g) ?? [];
      requestAnimationFrame(() => {
        for (const stamp of stamps)
          if (!window.delays.has(stamp)) window.delays.set(stamp, Date.now() - stamp);
      });
    }).observe(items, { subtree: true, childList: true, characterData: true });
  });
  await w.ask('Stream', async (_, response) => {
    await sleep(500);
    for (let n = 1; n <= 400; n++) {
      response.write(chunk({ content: `${Date.now()}${n % 20 ? ' ' : '\n\n'}` }));
      await sleep(10);
    }
    response.end(chunk({ content: 'The end' }, 'stop'));
  });
  await until(() => w.server.requests.length > 0);
  // Looking for the text would itself keep the page busy.
  await sleep(6000);
  await w.sees('The end');
  return w.chat.locator('.items').evaluate(() => [...window.delays.values()]);
}

async function acceptEdit(path, ...steps) {
  await w.ask(`Edit ${path}`, ...steps, say('Edited.'));
  await w.editor(path, 'redline-review').locator('.codelens-decoration').first().waitFor();
  await w.button('Accept').click();
  await w.idle();
}

async function reportLargeReview() {
  const body = (word) => `export const name = '${word}';\n${'// line\n'.repeat(50)}`;
  const paths = Array.from({ length: 500 }, (_, n) => `src/${n % 20}/file${n}.js`);
  for (const path of paths) w.project.write(path, body('old'));
  await w.newChat();
  await w.chat.getByRole('combobox', { name: 'Review' }).selectOption('draft');
  const edits = paths.map((path) => edit(path, "'old'", "'new'"));
  await w.ask('Rename', together(...paths.map(read)), together(...edits), say('Renamed.'));
  const title = w.chat.getByText('Draft of 500 files');
  await title.waitFor({ timeout: 300_000 });
  const { answeredAt } = w.server.requests.at(-1);
  report('A review of 500 files, from the last reply', performance.now() - answeredAt, 'ms', {
    atMost: 1000,
  });

  // A box ticks itself, so this waits for the host's answer: the count on the card.
  await sleep(3000);
  const ticks = await w.chat.getByRole('region', { name: 'Draft' }).evaluate(async (card) => {
    const times = [];
    for (const box of [...card.querySelectorAll('.file input[type=checkbox]')].slice(0, 21)) {
      const [start, before] = [performance.now(), card.querySelector('.all-files').textContent];
      box.click();
      do await new Promise(requestAnimationFrame);
      while (card.querySelector('.all-files').textContent === before);
      times.push(performance.now() - start);
      await new Promise((resolve) => setTimeout(resolve, 300));
    }
    return times;
  });
  report('A tick in that review', median(ticks), 'ms', {
    atMost: 100,
    note: `the slowest: ${round(Math.max(...ticks))}`,
  });

  await w.newChat();
  await sleep(2000);
  const row = w.page.getByRole('treeitem', { name: 'Rename' });
  const time = await timed(() => row.click().then(() => title.waitFor()));
  report('The same review, from a click on its chat', time, 'ms', { atMost: 1000 });
}

/** Times from the moment that a file's text is on screen until its marks are. */
async function reportMarks() {
  w.project.write('package.json', '{"scripts":{"test":"node --test"}}');
  w.project.write('a.test.js', "require('node:test')('a', () => {});\n");
  w.project.commit();
  const one = (n) =>
    `exports.f${n} = (a) => {\n  if (a > ${n}) return a - 1;\n  a.b += 2;\n  return a.b * 3;\n};\n`;
  w.project.write('marked.js', Array.from({ length: 500 }, (_, n) => one(n)).join(''));
  await w.command('Redline: Prove Changes');
  await w.page.locator('.quick-input-list').getByText('Uncommitted changes').click();
  await w.page.locator('.quick-input-list').getByText('npm test').waitFor();
  await w.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
  await w.editor('marked.js').getByRole('button', { name: 'Ask for a test' }).first().waitFor();
  await w.command('View: Keep Editor');
  const times = [];
  for (let round = 0; round < 7; round++) {
    await w.openFile('small.txt');
    await sleep(1000);
    const time = w.page.evaluate(async () => {
      const seenAt = [];
      for (const part of [
        '.view-line',
        '.glyph-margin-widgets > [class*=TextEditorDecorationType]',
      ]) {
        while (!document.querySelector(`.monaco-editor[data-uri$="marked.js"] ${part}`))
          await new Promise(requestAnimationFrame);
        seenAt.push(performance.now());
      }
      return seenAt[1] - seenAt[0];
    });
    await w.page.getByRole('tab', { name: 'marked.js' }).click();
    times.push(await time);
  }
  report('The marks of 2,000 lines, after their tab is shown', median(times), 'ms', {
    atMost: 100,
  });

  const redraws = [];
  await w.editor('marked.js').locator('.view-line').first().click();
  for (let round = 0; round < 7; round++) {
    await sleep(1500);
    const time = w.page.evaluate(async () => {
      const [glyph, all] = ['.glyph-margin-widgets > [class*=TextEditorDecorationType]', document];
      const before = all.querySelector(glyph).className;
      const start = await new Promise((done) =>
        addEventListener('keydown', () => done(performance.now()), { capture: true, once: true }),
      );
      while (all.querySelector(glyph)?.className === before)
        await new Promise(requestAnimationFrame);
      return performance.now() - start;
    });
    await sleep(200);
    await w.page.keyboard.press('Space');
    redraws.push(await time);
    await w.command('File: Revert File');
  }
  report('  all drawn again as stale, from the key', median(redraws), 'ms', { atMost: 100 });
}

try {
  report('VSIX', statSync(vsix).size / 1e6, 'MB', { atMost: 7 });
  await reportActivation('the first activation');
  await sleep(3000);
  await w.page.reload();
  await w.loaded();
  await reportActivation('a later activation');
  await reportLongestBlock('showing the chat', () => w.openChat());

  fillChat(new ChatStore(w.home.dir, [{ dir: w.project.dir }]).open(), 5000);
  await reportLongestBlock('opening 5,000 messages', async () => {
    await w.command('Redline: Chat History');
    await w.page.locator('.quick-input-list').getByText('Question 0').waitFor();
    const time = await timed(() =>
      w.page.keyboard.press('Enter').then(() => w.sees('Answer 2499')),
    );
    report('Opening a chat of 5,000 messages', time, 'ms', { atMost: 1000 });
  });
  await reportLongestBlock('a reply in that chat', async () => {
    report('Token to screen in that chat, p95', percentile(await tokenDelays(), 0.95), 'ms', {
      atMost: 50,
    });
  });
  await w.newChat();
  await reportLongestBlock('an ordinary edit', () =>
    acceptEdit('small.txt', read('small.txt'), edit('small.txt', 'one', 'two')),
  );
  await reportLongestBlock('reversing 20,000 lines', () =>
    acceptEdit(
      'big.txt',
      readInPages('big.txt', BIG.length),
      write('big.txt', BIG.toReversed().join('')),
    ),
  );
  await reportLargeReview();
  await reportMarks();
} finally {
  await w.stop();
}

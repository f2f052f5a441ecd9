import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { BREAK, HARMLESS, PROJECT, testOf, withScripts } from '../support/checked-project';
import { processesWith, uniqueSeconds, until } from '../support/scratch';
import { edit, read, say, write } from '../support/scripted-server';
import { useWorkbench } from '../support/workbench';

describe('checks in the editor', () => {
  const w = useWorkbench({
    files: {
      ...PROJECT,
      'package.json': withScripts({ test: 'node --test', lint: 'no-such-linter .' }),
    },
    settings: {
      'workbench.colorTheme': 'Default Dark Modern',
      // A change that the editor does not report must be noticed too.
      'files.watcherExclude': { '**/old.test.js': true },
    },
  });
  const region = (name) => w.chat.getByRole('region', { name, exact: true }).last();
  const verdictIs = (name, text) => region(name).locator('> .verdict', { hasText: text }).waitFor();
  const row = (text) => w.page.locator('.quick-input-list .monaco-list-row', { hasText: text });
  const input = () => w.page.locator('.quick-input-widget .quick-input-box input');
  const stored = () => {
    const [folder] = readdirSync(w.home.path('workspaces'));
    return JSON.parse(w.home.text(`workspaces/${folder}/checks.json`) ?? '{}').checks;
  };

  it('offers what it found, and runs nothing until that is confirmed', async () => {
    await region('Checks').getByText('no-such-linter is not installed').waitFor();
    await w.screenshot('checks offer');
    await w.ask('Reword it', ...HARMLESS, say('Reworded.'), say('No check is needed.'));
    await w.button('Accept').click();
    await verdictIs('Summary', 'Not checked');
    assert.equal(await w.chat.locator('.codicon-beaker').count(), 0);

    const before = w.project.snapshot();
    await w.button('Use these checks').click();
    await verdictIs('Summary', /^Passed · npm test · 1 passed · [\d.]+ s$/);
    assert.deepEqual(stored(), [{ command: 'npm test', folder: '', seconds: 600 }]);
    assert.deepEqual([w.project.snapshot(), await region('Checks').count()], [before, 0]);
  });

  it('goes stale when the user saves, and stays so after a reload', async () => {
    w.project.write('old.test.js', testOf('is old', "assert.fail('Long broken');"));
    await verdictIs('Summary', 'Stale · npm test');
    await w.reload();
    await verdictIs('Summary', 'Stale · npm test');
    assert.equal(await region('Checks').count(), 0);
    await w.button('Run the checks').click();
    await verdictIs('Summary', 'Failed · npm test · 1 failed, 1 passed');
    await w.screenshot('checks failed in step review');
    await region('Summary').getByRole('button', { name: 'is old' }).click();
    await w.editor('old.test.js').waitFor();
    await w.page.locator('.statusbar', { hasText: 'Ln 3, Col 1' }).waitFor();
  });

  it('doubts a check that the agent has altered, in the next chat too, until one click', async () => {
    const alter = edit('package.json', '--test', '--test sum.test.js');
    await w.ask('Narrow it', read('package.json'), alter, say('Narrowed.'));
    await w.button('Accept').click();
    await verdictIs('Summary', 'Unverified · npm test');
    await w.newChat();
    await w.ask('Add a file', write('b.js', '1;\n'), say('Added.'));
    await w.button('Accept').click();
    await region('Summary').getByText('alters the check itself, in package.json').waitFor();
    await w.screenshot('checks altered');
    await w.button('Confirm the new check').click();
    await verdictIs('Summary', 'Passed · npm test · 1 passed');
    w.project.write('package.json', w.project.text('package.json').replace(' sum.test.js', ''));
    await verdictIs('Summary', 'Stale');
  });

  it("tells a draft's new failures from old ones, and opens each at its line", async () => {
    await w.command('View: Close All Editors');
    await w.chat.getByLabel('Review', { exact: true }).selectOption('draft');
    await until(() => w.profile.text('data/User/settings.json').includes('"draft"'));
    const added = write('new.test.js', `\n${testOf('is new', 'assert.equal(1, 2);')}`);
    await w.ask('Break it', ...BREAK, added, say('Done.'), say('I give up.'));
    await verdictIs('Draft', 'Failed · npm test · 3 failed');
    await region('Draft').getByText('1 of these failures was there before the change.').waitFor();
    await region('Draft')
      .getByLabel('Failing tests')
      .getByRole('listitem')
      .last()
      .getByText('is old failed before')
      .waitFor();
    await region('Draft').getByText('Draft of 2 files').scrollIntoViewIfNeeded();
    await w.screenshot('checks failed on a draft');

    await region('Draft').getByRole('button', { name: 'is new' }).click();
    await w.page.locator('.tab', { hasText: 'new.test.js (proposed' }).waitFor();
    await w.page.locator('.statusbar', { hasText: 'Ln 4, Col 1' }).waitFor();
    await region('Draft').getByRole('button', { name: 'Full output of npm test' }).click();
    await w.editor('output', 'redline-text').getByText('node --test').waitFor();
  });

  it('drops a check that fails without the draft, from its card', async () => {
    await w.button('Stop using this check').click();
    await until(() => stored().length === 0);
  });

  it('lets the user add and edit a check, shows its progress, and stops it', async () => {
    const seconds = uniqueSeconds();
    await w.command('Redline: Choose Checks');
    await row('npm test').waitFor();
    await row('Add a command').click();
    await w.page.locator('.quick-input-message', { hasText: 'The command' }).waitFor();
    await input().fill('wait');
    await input().press('Enter');
    await row('wait').hover();
    await row('wait').getByRole('button', { name: 'Edit this check' }).click();
    for (const [prompt, text] of [
      ['The command', `sleep ${seconds}`],
      ['The folder', ''],
      ['time limit', '90'],
    ]) {
      await w.page.locator('.quick-input-message', { hasText: prompt }).waitFor();
      await input().fill(text);
      await input().press('Enter');
    }
    await row('up to 90 s').waitFor();
    await w.screenshot('choose checks');
    await w.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();

    await w.chat
      .locator('.tray')
      .getByText(/^[1-9]\d* s$/)
      .waitFor();
    await w.screenshot('check running');
    await w.button('End this check').click();
    await verdictIs('Draft', 'Unverified · sleep');
    await region('Draft').getByText('It was stopped.').waitFor();
    assert.deepEqual(
      [stored(), processesWith(seconds)],
      [[{ command: `sleep ${seconds}`, folder: '', seconds: 90 }], []],
    );
  });

  it('leaves an error in the output channel', async () => {
    await w.ask('Go on', (_, response) => {
      response.writeHead(400).end('{"error":{"message":"Made-up refusal"}}');
    });
    await w.sees('Made-up refusal');
    await w.command('Output: Show Output Channels');
    await row('Redline').click();
    await w.page.locator('.output-view', { hasText: /The\sturn\sfailed/ }).waitFor();
  });
});

import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { DRAFT_PROJECTS, fixInTwoTries } from '../support/draft-projects';
import { needsSandbox } from '../support/sandbox';
import { until } from '../support/scratch';
import { edit, say, shell } from '../support/scripted-server';
import { useWorkbench } from '../support/workbench';

const name = 'the sample project';
const task = DRAFT_PROJECTS[name];

// The other projects differ only below the page, and the unit suite has them.
describe(`draft review of ${name}`, () => {
  needsSandbox({ overlay: true });
  const w = useWorkbench({
    files: task.files,
    settings: { 'workbench.colorTheme': 'Default Dark Modern' },
  });
  const hunk = (number) => w.chat.getByLabel(`Include hunk ${number} of ${task.path}`);
  const verdictIs = (hasText) =>
    w.chat.getByRole('region', { name: 'Draft' }).locator('> .verdict', { hasText }).waitFor();
  let untouched;

  it('fails, then passes, with no prompt and no byte changed', async () => {
    untouched = w.project.snapshot();
    await w.widenSidebar(470);
    await w.button('Use these checks').click();
    await w.chat.getByLabel('Review', { exact: true }).selectOption('draft');
    await until(() => w.profile.text('data/User/settings.json').includes('"draft"'));
    await w.ask('Fix the failing test', ...fixInTwoTries(task));
    await verdictIs(`Passed · ${task.check}`);
    assert.deepEqual(
      w.server.results.flatMap((text) => /Exit code: (\d)/.exec(text)?.[1] ?? []),
      ['1', '0'],
    );
    assert.deepEqual(w.project.snapshot(), untouched);
    await w.editor(task.path, 'redline-review').locator('.codelens-decoration').nth(1).waitFor();
    await w.screenshot(`draft ${name}`);
  });

  it('goes stale without a hunk, and then Test selection fails', async () => {
    await hunk(1).uncheck();
    await verdictIs('Stale');
    await w.button('Test selection').click();
    await verdictIs('Failed');
    await w.screenshot(`draft failed ${name}`);
    await hunk(1).check();
    await verdictIs(`Passed · ${task.check}`);
    assert.deepEqual(w.project.snapshot(), untouched);
  });

  it('survives a reload, follows the files, and sends one hunk back for rework', async () => {
    await hunk(1).uncheck();
    await verdictIs('Failed');
    await w.reload();
    await verdictIs('Failed');
    assert.deepEqual([await hunk(1).isChecked(), await hunk(2).isChecked()], [false, true]);
    await hunk(1).check();
    await verdictIs(`Passed · ${task.check}`);
    w.project.write('README.md', 'Changed by hand.\n');
    await verdictIs('Stale');
    w.server.script(
      edit('cart.js', '(1 - percentOff / 100)', '((100 - percentOff) / 100)'),
      shell('npm install --offline --no-audit'),
      shell(task.check),
      say('Reworked.'),
    );
    await w.button('Comment on hunk 2 of cart.js').click();
    await w.chat.getByLabel('What should change here?').fill('Subtract first');
    await w.button('Send 1 comment').click();
    await w.sees('Reworked.');
    const request = w.server.requests
      .at(-1)
      .messages.findLast(({ role }) => role === 'user').content;
    assert.match(
      request,
      /leave the rest[\s\S]*cart.js:\d+\n> .*percentOff \/ 100.*\nSubtract first/,
    );
    assert.doesNotMatch(request, /quantity/);
  });

  it('makes the real tests pass on Accept', async () => {
    await w.button('Accept').click();
    await w.button('Revert').waitFor();
    execSync(task.check, { cwd: w.project.dir, stdio: 'pipe' });
    await w.button('Install for real').click();
    await until(async () => (await w.chat.getByText('up to date').count()) === 2);
  });
});

import assert from 'node:assert/strict';
import { cpSync, readdirSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { packageRoot } from '../../src/util/assets';
import { findProgram } from '../../src/util/find-program';
import { Scratch } from '../support/scratch';
import { say, shell } from '../support/scripted-server';
import { useWorkbench } from '../support/workbench';

/** The same programs, less bubblewrap. */
function pathWithoutSandbox() {
  const folders = process.env.PATH.split(delimiter).map((folder) => {
    if (!findProgram('bwrap', folder)) return folder;
    const links = new Scratch();
    for (const name of readdirSync(folder))
      if (name !== 'bwrap') symlinkSync(join(folder, name), links.path(name));
    return links.dir;
  });
  return folders.join(delimiter);
}

(process.platform === 'linux' ? describe : describe.skip)(
  'safety in the editor, with no sandbox',
  () => {
    const w = useWorkbench({ env: { PATH: pathWithoutSandbox() } });

    it('says on the card of a job that it cannot be rewound, and shows no secret', async () => {
      w.project.write('.env', 'API_TOKEN=madeUp0123456789abc\n');
      await w.ask(
        'Serve',
        shell('. ./.env; echo "with $API_TOKEN"; sleep 300', { background: true }),
        say('It runs.'),
      );
      await w.button('Accept').click();
      await w.sees('changes in the background cannot be rewound');
      await w.idle();
      await w.chat.locator('.tool-title').click();
      await w.sees('with [redacted]');
      await w.screenshot('job beyond rewind');
    });

    it('returns to restricted mode after a plan, in a chat that began read-only', async () => {
      const mode = w.chat.getByLabel('Mode', { exact: true });
      await w.newChat();
      await mode.selectOption('restricted');
      for (const isLast of [false, true]) {
        await w.ask('/plan it', say('1. One.\n2. Two.'));
        await w.button('Carry out this plan').waitFor();
        if (!isLast) await w.newChat();
      }
      w.server.script(say('Carried out.'));
      await w.button('Carry out this plan').click();
      await w.sees('Carried out.');
      assert.equal(await mode.inputValue(), 'restricted');
      await mode.selectOption('standard');
    });

    it('asks before proof runs altered code', async () => {
      cpSync(join(packageRoot, 'scripts/sample'), w.project.dir, { recursive: true });
      w.project.commit();
      cpSync(join(packageRoot, 'scripts/sample-change'), w.project.dir, { recursive: true });
      const answer = (name) => w.page.locator('.monaco-dialog-box').getByRole('button', { name });
      await w.command('Redline: Prove Changes');
      await w.page.locator('.quick-input-list').getByText('Uncommitted changes').click();
      await w.page.locator('.quick-input-list').getByText('npm test').waitFor();
      await w.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
      await answer('Run It').waitFor();
      await w.screenshot('no sandbox');
      await answer('Cancel').click();
      await w.sees('0 of 4 lines tested · 8 unknown');
      await w.screenshot('no sandbox, refused');
      await w.command('Redline: Prove Changes');
      await w.page.locator('.quick-input-list').getByText('Uncommitted changes').click();
      await answer('Run It').click();
      await w.sees('2 of 4 lines tested');
    });
  },
);

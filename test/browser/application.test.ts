import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { needsSandbox } from '../support/sandbox';
import { until } from '../support/scratch';
import { edit, read, say, shell } from '../support/scripted-server';
import { useWorkbench } from '../support/workbench';

const FILES = {
  '.gitignore': '.env\n',
  'package.json': '{"scripts":{"test":"node --env-file=.env --test"}}',
  'page.txt': 'Old page',
  'serve.js':
    "const server = require('http').createServer((_, reply) => reply.end(require('fs').readFileSync('page.txt'))).listen(0, () => console.log('http://localhost:' + server.address().port));",
  'db.test.js': "require('node:test')('connects', () => fetch(process.env.DB));",
};

describe('an application in the editor', () => {
  needsSandbox({ overlay: true });
  const w = useWorkbench({ files: FILES, settings: { 'redline.review': 'draft' } });
  const service = createServer((_, reply) => reply.setHeader('connection', 'close').end());
  after(() => service.close());

  it('goes from a grant, through a preview, to a commit', async () => {
    await once(service.listen(0, '127.0.0.1'), 'listening');
    const address = `localhost:${service.address().port}`;
    w.project.write('.env', `DB=http://${address}\n`);
    w.project.commit();
    w.project.git('config', 'user.name', 'A');
    w.project.git('config', 'user.email', 'a@example.com');
    await w.button('Use these checks').click();
    const steps = [
      shell('node serve.js', { background: true }),
      read('page.txt'),
      edit('page.txt', 'Old', 'New'),
      shell('git commit -am Renew'),
    ];
    await w.ask('Renew the page', ...steps, say('Renewed.'));
    await w.sees(`Your tests need .env and ${address}.`);
    await w.button('Accept').click();
    await w.sees(`could write to ${address}`);

    const opened = w.page.context().waitForEvent('page');
    await w.button('Open Preview').click();
    const preview = await opened;
    await preview.getByText('New page').waitFor();
    await preview.close();
    assert.equal(w.project.text('page.txt'), 'Old page');

    await w.button('Accept').click();
    await w.sees('Commit what you accepted');
    await w.reload();
    await w.button('Do it').waitFor();
    await w.assertAccessible();
    await w.button('Do it').click();
    await until(() => String(w.project.git('log', '-1', '--format=%s')).trim() === 'Renew');

    await w.command('Redline: Edit Grants');
    await w.page.locator('.quick-input-list').getByText(address).waitFor();
    await w.page.keyboard.press('Escape');
  });
});

import assert from 'node:assert/strict';
import { until } from '../support/scratch';
import { say, write } from '../support/scripted-server';
import { useWorkbench } from '../support/workbench';

describe('background tasks', () => {
  const w = useWorkbench({ files: { 'a.txt': 'A\n' } });
  const row = (text) => w.page.getByRole('treeitem', { name: text });
  const act = async (text, action) => {
    await row(text).hover();
    await row(text).getByRole('button', { name: action }).click();
  };

  it('runs while the user chats, can be cancelled and retried, survives a reload, and ends as a draft', async () => {
    w.server.script(write('b.txt', 'B\n'), () => {});
    await w.message.fill('Write b.txt');
    await w.button('Run in background').click();
    await row('Write b.txt').getByText('Running · 1 step').waitFor();
    await until(() => w.server.steps.length === 0);
    await w.ask('Meanwhile', say('Still free.'));
    await w.sees('Still free.');
    await w.screenshot('tasks');

    await act('Write b.txt', 'Cancel');
    await row('Write b.txt').getByText('Cancelled').waitFor();
    w.server.script(() => {});
    await act('Write b.txt', 'Retry');
    await until(() => w.server.steps.length === 0);
    await w.reload();
    await row('Write b.txt').getByText('Ready').waitFor();

    await act('Write b.txt', 'Review');
    await w.sees('Draft of 1 file');
    assert.equal(w.project.has('b.txt'), false);
    await w.button('Accept').click();
    await until(() => w.project.text('b.txt') === 'B\n');
  });
});

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import * as vscode from 'vscode';
import { ModelOptions } from '../../src/model/config';
import { ChosenModels } from '../../src/vscode/host/chosen-models';
import { editorModel, listEditorModels } from '../../src/vscode/host/editor-model';
import stored from '../fixtures/v2/kept-models.json';
import { useRigs } from '../support/rig';
import { until } from '../support/scratch';

describe('models in the editor', () => {
  const startRig = useRigs();

  it("runs on one of the editor's own models", async () => {
    await vscode.extensions.getExtension('test.scripted-models').activate();
    await until(async () => (await listEditorModels()).includes('scripted/reader'));
    const rig = await startRig(
      { 'a.txt': 'A' },
      { host: { model: () => editorModel('scripted/reader', ModelOptions.parse({})) } },
    );
    await rig.play();
    assert.deepEqual(
      [rig.events('reply').at(-1).text, rig.chat.ledger.context.size],
      ['first: 1\tA', 50_000],
    );
    assert.deepEqual([(await rig.send('Spend it')).fault, rig.events('notice')], ['quota', []]);
  });

  it("opens version 1 of the kept models, less another machine's localhost", () => {
    assert.deepEqual(new ChosenModels({ get: () => stored }).kept, [stored.models[0].choice]);
  });

  it("goes through the editor's proxy", async () => {
    const rig = await startRig({}, { baseUrl: 'http://model.test/v1' });
    const proxy = createServer((incoming, outgoing) => {
      const target = new URL(new URL(incoming.url).pathname, rig.server.url);
      const relay = (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
      incoming.pipe(request(target, { method: incoming.method }, relay));
    }).listen(0, '127.0.0.1');
    await once(proxy, 'listening');
    const http = vscode.workspace.getConfiguration('http');
    try {
      await http.update('proxy', `http://127.0.0.1:${proxy.address().port}`, true);
      await rig.play();
      assert.equal(rig.server.requests.length, 1);
    } finally {
      await http.update('proxy', undefined, true);
      proxy.close().closeAllConnections();
    }
  });
});

import assert from 'node:assert/strict';
import { startGateway } from '../../scripts/lib/model-servers.mjs';
import { useModel } from '../support/hosted';
import { Rig } from '../support/rig';
import { Scratch } from '../support/scratch';
import { read, refuse, ScriptedServer, say } from '../support/scripted-server';

// The small model has no signed thinking and no cache markers, so the scripted server plays Claude.
describe('a real LiteLLM in front of a scripted Claude', () => {
  const model = 'claude-sonnet-4-6';
  let server;
  let gateway;
  const rigOver = (api, more = {}) => {
    const rig = new Rig(server, new Scratch({ a: 'A' }));
    useModel(rig, {
      api,
      model,
      baseUrl: gateway.baseUrl,
      apiKey: gateway.apiKey,
      proxy: undefined,
      ...more,
    });
    return rig;
  };

  before(async () => {
    server = await new ScriptedServer().start();
    server.isStrict = false;
    gateway = await startGateway({
      [model]: { model: `anthropic/${model}`, api_base: new URL(server.url).origin },
    });
  });
  after(() => Promise.all([gateway?.stop(), server.stop()]));

  for (const api of ['chat', 'messages']) {
    it(`gets signed thinking back whole, and the cache markers, over ${api}`, async () => {
      const rig = rigOver(api);
      assert.deepEqual(
        await rig.play({ ...read('a'), reasoning: 'Let me look.' }, say('It is A.')),
        ['1\tA'],
      );
      const { system, messages } = server.requests.at(-1);
      const [{ thinking, signature }, use] = messages[1].content;
      assert.deepEqual([thinking, signature.length, use.type], ['Let me look.', 128, 'tool_use']);
      assert.ok(
        system.at(-1).cache_control && JSON.stringify(messages.at(-1)).includes('cache_control'),
      );
      assert.equal(rig.events('reply')[0].reasoning, 'Let me look.');
      assert.ok(rig.chat.ledger.usage.cost > 0 && rig.chat.ledger.context.size > 128_000);
    });
  }

  for (const api of ['chat', 'responses', 'messages']) {
    it(`names the true cause of a fault, over ${api}`, async () => {
      server.script(
        refuse(400, { type: 'invalid_request_error', message: 'Your credit balance is too low.' }),
      );
      const faults = [];
      for (const more of [{}, { model: 'unknown' }, { apiKey: 'sk-wrong' }]) {
        faults.push((await rigOver(api, more).send('Go')).fault);
      }
      assert.deepEqual(faults, ['quota', 'model', 'key']);
    });
  }
});

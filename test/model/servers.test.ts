import assert from 'node:assert/strict';
import { startGateway, startLlama, startOllamaWith } from '../../scripts/lib/model-servers.mjs';
import { fetchModel } from '../../scripts/lib/models.mjs';
import { ModelOptions } from '../../src/model/config';
import { connect } from '../../src/model/connect';
import { Rig } from '../support/rig';
import { Scratch } from '../support/scratch';

const WINDOW = 2048;
const WRITE_FILE = {
  name: 'write_file',
  description: 'Create a file',
  parameters: {
    type: 'object',
    properties: { path: { type: 'string' }, content: { type: 'string' } },
    required: ['path', 'content'],
  },
};
const user = (text) => ({ role: 'user', text });

const APIS = ['chat', 'responses', 'messages'];

async function startLiteLlm(model, options) {
  const llama = await startLlama(model, options);
  const upstream = {
    model: `openai/${llama.model}`,
    api_base: llama.baseUrl,
    use_chat_completions_api: true,
  };
  const gateway = await startGateway({ [llama.model]: upstream }).catch(async (error) => {
    await llama.stop();
    throw error;
  });
  return {
    ...gateway,
    model: llama.model,
    stop: () => Promise.all([gateway.stop(), llama.stop()]),
  };
}

const SERVERS = {
  'llama.cpp': { start: startLlama, apis: APIS },
  'llama.cpp behind LiteLLM': { start: startLiteLlm, apis: APIS, isGateway: true },
  Ollama: { start: startOllamaWith, apis: ['chat'] },
};

for (const [name, { start, apis, isGateway }] of Object.entries(SERVERS)) {
  describe(`the wire protocol of a real ${name}`, () => {
    let server;
    const modelWith = (options) =>
      connect({
        ...ModelOptions.parse({ temperature: 0, maxOutputTokens: 200, ...options }),
        baseUrl: server.baseUrl,
        apiKey: server.apiKey,
        model: server.model,
      });
    const ask = (model, messages, more = {}) =>
      model.complete({
        system: 'You are a coding agent.',
        messages,
        tools: [],
        signal: new AbortController().signal,
        onDelta() {},
        ...more,
      });

    before(async () => {
      server = await start(await fetchModel(), { window: WINDOW });
    });
    after(() => server?.stop());

    if (!isGateway) {
      it('tells its real window', async () => {
        assert.equal(await modelWith().contextWindow(new AbortController().signal), WINDOW);
      });
    }

    for (const api of apis) {
      describe(`over ${api}`, () => {
        it('streams text and reports usage', async () => {
          const deltas = [];
          const reply = await ask(modelWith({ api }), [user('Count from one to five.')], {
            onDelta: (channel, delta) => channel === 'text' && deltas.push(delta),
          });
          assert.ok(deltas.length > 2);
          assert.equal(deltas.join(''), reply.text);
          assert.ok(reply.usage.input > 10 && reply.usage.output > 2);
        });

        for (const toolProtocol of api === 'chat' && !isGateway ? ['native', 'text'] : ['native']) {
          it(`makes a ${toolProtocol} tool call, and accepts its result`, async () => {
            const model = modelWith({ api, toolProtocol });
            // An earlier call shows the way, since this tests the protocol and not the model's skill.
            const earlier = {
              id: 'call_0',
              name: 'write_file',
              arguments: '{"path":"a.txt","content":"A"}',
            };
            const history = [
              user('Create a.txt with the text A'),
              { role: 'assistant', text: '', calls: [earlier] },
              { role: 'tool', callId: earlier.id, text: 'Created.' },
              { role: 'assistant', text: 'Done.', calls: [] },
              user('Create b.txt with the text B'),
            ];
            const { text, calls } = await ask(model, history, { tools: [WRITE_FILE] });
            assert.equal(calls[0]?.name, 'write_file', text);
            assert.equal(typeof JSON.parse(calls[0].arguments).path, 'string');
            const results = calls.map(({ id }) => ({ role: 'tool', callId: id, text: 'Created.' }));
            const next = await ask(
              model,
              [...history, { role: 'assistant', text, calls }, ...results],
              { tools: [WRITE_FILE] },
            );
            assert.ok(next.usage.output > 0);
          });
        }

        it('recovers a chat that has outgrown the window', async () => {
          // llama.cpp refuses, so it is given the chance to. Ollama would drop the request in silence.
          const model =
            name === 'Ollama'
              ? modelWith({ api })
              : { ...modelWith({ api }), contextWindow: async () => undefined };
          const faults = [];
          const complete = (request) =>
            model.complete(request).catch((error) => {
              faults.push(error.kind);
              throw error;
            });
          const host = { model: async () => ({ ...model, complete }) };
          const rig = new Rig({ url: server.baseUrl }, new Scratch(), {
            mode: 'read-only',
            maxSteps: 1,
            host,
          });
          rig.chat.emit({ type: 'user', text: 'Read the log.', attachments: [] });
          rig.chat.emit({
            type: 'reply',
            model: 'm',
            text: '',
            calls: [{ id: 'c', name: 'read_file', arguments: '{"path":"log"}' }],
          });
          rig.chat.emit({
            type: 'result',
            id: 'c',
            status: 'ok',
            text: 'all is well\n'.repeat(2000),
          });
          const ending = await rig.send('Say OK and nothing else.');
          assert.notEqual(ending.outcome, 'failed', ending.message);
          assert.equal(faults[0], name === 'Ollama' ? undefined : 'overflow');
          assert.ok(
            rig.events('compaction').length > 0 && rig.events('reply').at(-1).usage.input < WINDOW,
          );
        });
      });
    }
  });
}

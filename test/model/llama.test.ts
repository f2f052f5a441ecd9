import assert from 'node:assert/strict';
import { fetchModel, startLlama } from '../../scripts/lib/local-model.mjs';
import { ModelOptions } from '../../src/model/config';
import { connect } from '../../src/model/connect';

const WRITE_FILE = {
  name: 'write_file',
  description: 'Create a file',
  parameters: {
    type: 'object',
    properties: { path: { type: 'string' }, content: { type: 'string' } },
    required: ['path', 'content'],
  },
};

describe('the wire protocol of a real llama-server', () => {
  let server;
  let model;
  const ask = (messages, more = {}) =>
    model.complete({
      system: 'You are a coding agent.',
      messages,
      tools: [],
      signal: new AbortController().signal,
      onDelta() {},
      ...more,
    });

  before(async () => {
    server = await startLlama(await fetchModel(), { window: 2048 });
    model = connect({
      ...ModelOptions.parse({ temperature: 0 }),
      baseUrl: server.baseUrl,
      model: server.model,
    });
  });
  after(() => server?.stop());

  it('streams text and reports usage', async () => {
    const deltas = [];
    const reply = await ask([{ role: 'user', text: 'Count from one to five.' }], {
      onDelta: (channel, delta) => channel === 'text' && deltas.push(delta),
    });
    assert.ok(deltas.length > 2);
    assert.equal(deltas.join(''), reply.text);
    assert.ok(reply.usage.input > 10 && reply.usage.output > 2);
  });

  it('makes a tool call, and accepts its result', async () => {
    const request = { role: 'user', text: 'Create hello.py that prints Hello, world' };
    const { text, calls } = await ask([request], { tools: [WRITE_FILE] });
    assert.equal(calls[0].name, 'write_file');
    assert.equal(typeof JSON.parse(calls[0].arguments).path, 'string');
    const results = calls.map(({ id }) => ({ role: 'tool', callId: id, text: 'Created.' }));
    const next = await ask([request, { role: 'assistant', text, calls }, ...results], {
      tools: [WRITE_FILE],
    });
    assert.ok(next.usage.cached > 0);
  });

  it('reports an overflow, with the window', async () => {
    await assert.rejects(ask([{ role: 'user', text: 'word '.repeat(4000) }]), (error) => {
      assert.deepEqual([error.kind, error.detail.window], ['overflow', 2048]);
      return true;
    });
  });
});

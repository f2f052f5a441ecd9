import assert from 'node:assert/strict';
import { ModelOptions } from '../../src/model/config';
import { apiOf, connect } from '../../src/model/connect';
import { describeDiagnosis, diagnose } from '../../src/model/diagnose';
import { findWrittenCalls } from '../../src/model/written/find';
import { useRigs } from '../support/rig';
import { until } from '../support/scratch';
import { chunk, raw, read, refuse, say, sse } from '../support/scripted-server';

const NOW = { 'retry-after': '0' };
const HALF = chunk({ content: 'Half an ans' });
const callDelta = (more, path) =>
  chunk({
    tool_calls: [{ ...more, function: { name: 'read_file', arguments: JSON.stringify({ path }) } }],
  });
const modelOf = (rig, more = {}) =>
  connect({ ...ModelOptions.parse({}), baseUrl: rig.server.url, model: 'scripted', ...more });

describe('faults of model servers', () => {
  const startRig = useRigs();

  const PASSING = {
    'a 500': refuse(500, 'boom', NOW),
    'a model that is loading': refuse(
      503,
      { type: 'unavailable_error', message: 'Loading model' },
      NOW,
    ),
    'a rate limit that speaks of tokens': refuse(
      429,
      'prompt too long: too many tokens per minute',
      NOW,
    ),
    'a per-minute quota': refuse(429, {
      message: 'exceeded your current quota',
      quotaId: 'PerMinute',
      retryDelay: '0s',
    }),
    'a reset before any answer': (_, response) => void response.destroy(),
    'a clean close in mid-reply': raw(HALF),
    'a reset in mid-reply': raw(HALF, 'destroy'),
    'half an event': raw(`${HALF}data: {"choi\n\n`),
    'an empty stream': raw(''),
    'a 200 that is no stream': raw('<html>Gateway</html>'),
    'a chunk of the wrong shape': raw(sse({ choices: 'x' })),
    'an empty reply': say(''),
    'an error event': raw(HALF + sse({ error: { message: 'upstream failed' } })),
    'an error as the finish reason': raw(HALF + chunk({}, 'error')),
    'no first token': raw(chunk({ role: 'assistant' }), 'hang'),
    'silence after a token': raw(HALF, 'hang'),
  };
  for (const [name, fault] of Object.entries(PASSING)) {
    it(`retries after ${name}, and never takes it for an answer`, async () => {
      const isSilent = /first token|silence/.test(name);
      const rig = await startRig({}, isSilent ? { firstTokenTimeout: 1, idleTimeout: 0.3 } : {});
      rig.server.fallback = say('Whole');
      await rig.play(fault);
      assert.deepEqual(
        rig.events('reply').map(({ text }) => text),
        ['Whole'],
      );
      assert.ok(rig.server.requests.length >= 2);
    });
  }

  const FINAL = {
    'a bad key': [refuse(401, 'Incorrect API key'), 'key'],
    'a spent quota': [refuse(429, { type: 'insufficient_quota', message: 'x' }), 'quota'],
    'a daily quota': [
      refuse(429, { message: 'exceeded your current quota', quotaId: 'RequestsPerDay' }),
      'quota',
    ],
    'no credit': [refuse(402, 'Insufficient Balance'), 'quota'],
    'an unknown model': [refuse(404, 'model "x" not found'), 'model'],
    'a wrong path': [refuse(404, 'Not found'), 'url'],
    'a wait of three hours': [refuse(429, 'slow down', { 'retry-after': '10800' }), 'passing'],
  };
  for (const [name, [fault, kind]] of Object.entries(FINAL)) {
    it(`reports ${name} at once`, async () => {
      const rig = await startRig();
      rig.server.script(fault);
      const { outcome, fault: reported } = await rig.send('Go');
      assert.deepEqual([outcome, reported, rig.server.requests.length], ['failed', kind, 1]);
    });
  }

  it('names a web page by its title, and shows none of its HTML', async () => {
    const rig = await startRig();
    rig.server.script((_, response) => {
      response.writeHead(404).end('<!DOCTYPE html><title>Not here</title><p>Sorry</p>');
    });
    const { message } = await rig.send('Go');
    assert.match(message, /a web page, "Not here"/);
    assert.doesNotMatch(message, /</);
  });

  it('takes the end mark for the end, though the server leaves the response open', async () => {
    const rig = await startRig();
    await rig.play(raw(`${chunk({ content: 'Whole' }, 'stop')}data: [DONE]\n\n`, 'hang'));
    assert.deepEqual([rig.events('reply')[0].text, rig.server.requests.length], ['Whole', 1]);
  });

  it('tells the model of an empty reply, so that the retry differs', async () => {
    const rig = await startRig();
    await rig.play(say(''), say('Whole'));
    assert.match(rig.server.requests[1].messages.at(-1).content, /arrived empty/);
  });

  it('keeps its connection from step to step', async () => {
    const rig = await startRig({ a: '', b: '' });
    const sockets = new Set();
    const noting = (step) => (_, response) => {
      sockets.add(response.socket);
      return step;
    };
    await rig.play(...[read('a'), read('b'), say('Done.')].map(noting));
    assert.equal(sockets.size, 1);
  });

  it('gives up after five tries, each of them shown', async () => {
    const rig = await startRig();
    rig.server.fallback = refuse(500, 'boom', NOW);
    assert.match((await rig.send('Go')).message, /boom.*Gave up after 5/);
    assert.equal(rig.events('notice').length, 4);
  });

  it('honours Retry-After, and Stop ends the wait', async () => {
    const rig = await startRig();
    rig.server.script(refuse(429, 'slow down', { 'retry-after': '55' }));
    const ending = rig.send('Go');
    assert.match((await until(() => rig.events('notice')[0])).text, /Retry 1 of 4 in 55 s/);
    await rig.session.stop();
    assert.equal((await ending).outcome, 'stopped');
  });

  it('does not take a reply that the output limit cut for an answer', async () => {
    const rig = await startRig();
    await rig.play({ text: 'First half', finish: 'length' }, say('second half'));
    assert.match(rig.server.requests[1].messages.at(-1).content, /cut your reply short/);
  });
});

describe('quirks of model servers', () => {
  const startRig = useRigs();

  for (const [name, [first, second]] of Object.entries({
    'no index': [{ id: 'a' }, { id: 'b' }],
    'the same index': [
      { id: 'a', index: 0 },
      { id: 'b', index: 0 },
    ],
    'no id': [{ index: 0 }, { index: 1 }],
    neither: [{}, {}],
  })) {
    it(`keeps two calls apart that have ${name}`, async () => {
      const rig = await startRig({ a: 'A', b: 'B' });
      assert.deepEqual(
        await rig.play(raw(callDelta(first, 'a') + callDelta(second, 'b') + chunk({}, 'stop'))),
        ['1\tA', '1\tB'],
      );
    });
  }

  it('replays opaque reasoning after a restart, to the model that sent it only', async () => {
    const rig = await startRig({ a: 'A' });
    const opaque = { reasoning_content: 'thought', reasoning_details: [{ sealed: 1 }] };
    await rig.play(
      raw(
        chunk(opaque) +
          callDelta({ id: 'a', extra_content: { signature: 's' } }, 'a') +
          chunk({}, 'stop'),
      ),
    );
    rig.reopen();
    await rig.play();
    const { reasoning_content, reasoning_details, tool_calls } =
      rig.server.requests.at(-1).messages[2];
    assert.deepEqual(
      [{ reasoning_content, reasoning_details }, tool_calls[0].extra_content],
      [opaque, { signature: 's' }],
    );
    rig.host.model = async () => modelOf(rig, { model: 'other' });
    await rig.play();
    assert.doesNotMatch(JSON.stringify(rig.server.requests.at(-1)), /thought|sealed|signature/);
  });

  it('omits options unless set, and remembers one that is refused', async () => {
    const plain = await startRig();
    await plain.play();
    assert.deepEqual(Object.keys(plain.server.requests[0]).sort(), [
      'messages',
      'model',
      'stream',
      'stream_options',
      'tools',
    ]);
    const rig = await startRig({ a: '' }, { temperature: 0, reasoningEffort: 'low' });
    await rig.play(refuse(400, { message: 'Unsupported value', param: 'temperature' }), read('a'));
    assert.deepEqual(
      rig.server.requests.map((body) => [body.temperature, body.reasoning_effort]),
      [
        [0, 'low'],
        [undefined, 'low'],
        [undefined, 'low'],
      ],
    );
  });

  it('learns strict ids and role order from refusals', async () => {
    const rig = await startRig({ a: '' }, { maxSteps: 1 });
    rig.server.script(read('a'));
    await rig.send('Go');
    await rig.play(
      refuse(400, 'Tool call id was call_1 but must be a-z, A-Z, 0-9, with a length of 9.'),
      refuse(400, "Unexpected role 'user' after role 'tool'"),
    );
    const { messages } = rig.server.requests.at(-1);
    assert.match(messages[3].tool_call_id, /^[a-z0-9]{9}$/);
    assert.deepEqual(
      messages.slice(3).map(({ role }) => role),
      ['tool', 'assistant', 'user'],
    );
  });

  it('adds up tokens, cache hits and cost', async () => {
    const rig = await startRig({}, { price: { input: 2, cached: 1, output: 10 } });
    await rig.play({ text: 'Hi', inputTokens: 1004 });
    assert.deepEqual(rig.chat.ledger.usage, { input: 1004, output: 10, cached: 4, cost: 0.002104 });
  });

  for (const [path, page] of Object.entries({
    '/props': { default_generation_settings: { n_ctx: 5000 } },
    '/api/ps': { models: [{ name: 'scripted:latest', context_length: 5000 }] },
    '/api/v0/models': { data: [{ id: 'scripted', loaded_context_length: 5000 }] },
    '/v1/models': {
      data: [
        { id: 'other', max_model_len: 9 },
        { id: 'scripted', max_model_len: 5000 },
      ],
    },
  })) {
    it(`learns the window from ${path}`, async () => {
      const rig = await startRig({}, { contextWindow: 64_000 });
      rig.server.pages[path] = page;
      await rig.play();
      assert.equal(rig.chat.ledger.context.size, 5000);
    });
  }

  it('Check Connection says what to change', async () => {
    const rig = await startRig();
    rig.server.pages['/props'] = { default_generation_settings: { n_ctx: 4096 } };
    const report = describeDiagnosis(
      await diagnose(modelOf(rig), undefined, new AbortController().signal),
    );
    assert.match(
      report,
      /✓ Streaming works.\n✗ It did not call a tool.*protocol to text.*\n✗ Context: 4096.*--ctx-size/,
    );
  });
});

describe('the Responses API', () => {
  const startRig = useRigs();

  it("is the default for OpenAI's URL only", () => {
    assert.deepEqual(
      ['https://api.openai.com/v1', 'http://localhost/v1'].map((baseUrl) =>
        apiOf({ api: 'auto', baseUrl, model: 'm' }),
      ),
      ['responses', 'chat'],
    );
  });

  it('runs tools without storing anything, and replays sealed reasoning', async () => {
    const rig = await startRig({ a: 'A' }, { api: 'responses', reasoningEffort: 'high' });
    assert.deepEqual(await rig.play({ ...read('a'), text: 'Reading', reasoning: 'hmm' }), ['1\tA']);
    const { input, store, tools, reasoning } = rig.server.requests[1];
    assert.deepEqual([store, tools[0].strict, reasoning.effort], [false, false, 'high']);
    assert.deepEqual(
      input.map((item) => item.type ?? item.role),
      ['user', 'reasoning', 'message', 'function_call', 'function_call_output'],
    );
    assert.deepEqual(
      [input[1].encrypted_content, input[2].phase, input[3].arguments],
      ['sealed:scripted:hmm', 'commentary', '{"path":"a"}'],
    );
    assert.equal(rig.events('reply')[0].reasoning, 'hmm');
  });

  it('retries a failed or cut response', async () => {
    const rig = await startRig({}, { api: 'responses' });
    await rig.play(
      raw(sse({ type: 'response.failed', response: { error: { code: 'server_error' } } })),
      raw(sse({ type: 'response.output_text.delta', delta: 'Ha' })),
      say('Whole'),
    );
    assert.deepEqual(
      rig.events('reply').map(({ text }) => text),
      ['Whole'],
    );
  });
});

describe('the text protocol', () => {
  const startRig = useRigs();
  const LINE = 'tool: read_file({"path":"a"})';
  const JSON_CALL = '{"name":"read_file","arguments":{"path":"a"}}';

  it('takes over when the server refuses tools, and does not stream the call', async () => {
    const rig = await startRig({ a: 'A' });
    let streamed = '';
    rig.chat.onLive.add(({ delta = '' }) => {
      streamed += delta;
    });
    await rig.play(
      refuse(400, 'scripted does not support tools'),
      say(`Looking.\n${LINE}`),
      say('It says A.'),
    );
    const { tools, messages } = rig.server.requests.at(-1);
    assert.equal(tools, undefined);
    assert.match(
      messages[0].content,
      /- read_file\(\{path: string, offset\?: integer, limit\?: integer\}\): Read/,
    );
    assert.deepEqual(
      messages.slice(2).map(({ content }) => content),
      [`Looking.\n${LINE}`, 'tool_result({"name":"read_file","result":"1\\tA"})'],
    );
    assert.equal(streamed, 'Looking.\nIt says A.');
  });

  it('recognises a call that a local model prints, but not one that it thinks about', async () => {
    const rig = await startRig({ a: 'A' });
    const tagged = `<tool_call>${JSON_CALL}</tool_call>`;
    assert.deepEqual(
      await rig.play(say(JSON_CALL), say(tagged), say(`<think>\n${tagged}\n</think>No.`)),
      ['1\tA', '1\tA'],
    );
  });

  const count = (text) => findWrittenCalls(text, ['read_file'], { callLines: true }).calls.length;
  it('never runs a quoted example', () => {
    const quoted = [
      `\`\`\`\n${LINE}\n\`\`\``,
      `~~~~\n~~~\n${LINE}`,
      `> ${LINE}`,
      `Use \`${LINE}\``,
      `Like:\n    ${LINE}`,
      `${LINE} is how`,
      `\`\`\`json\n${JSON_CALL}\n\`\`\``,
      `Send ${JSON_CALL}`,
      '{"name":"app","arguments":{}}',
    ];
    assert.deepEqual(quoted.filter(count), []);
  });

  it('reads several calls and spread-out JSON, and ignores what follows an invented result', () => {
    assert.equal(
      count(`${LINE}\r\ntool: read_file({\n "path": "})"\n})\ntool_result({})\n${LINE}`),
      2,
    );
  });
});

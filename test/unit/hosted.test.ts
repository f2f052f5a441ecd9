import assert from 'node:assert/strict';
import { keyFromEnvironment, normaliseBaseUrl } from '../../src/model/config';
import { apiOf } from '../../src/model/connect';
import { expectsPatches } from '../../src/model/family';
import { listModels } from '../../src/model/list';
import { jsonLines, startRun } from '../support/cli';
import { HOSTED, useModel } from '../support/hosted';
import { named } from '../support/providers/wire';
import { useRigs } from '../support/rig';
import { call, chunk, raw, read, refuse, say, sse, together } from '../support/scripted-server';

const IMAGE = 'data:image/png;base64,iVBORw0KGgo=';
const DONE = 'data: [DONE]\n\n';
const CLAUDE = HOSTED['Claude at Anthropic'];
const LATEST = { ...CLAUDE, model: 'claude-sonnet-5-6' };
const notes = (count, lines = 100) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, n) => [
      `f${n}`,
      `Line of the note with the number ${n}.\n`.repeat(lines),
    ]),
  );
const thinking = (step, reasoning = 'Let me look.') => ({ ...step, reasoning });
const noticesOf = (rig) => rig.events('notice').map(({ text }) => text);

describe('hosted models', () => {
  const startRig = useRigs();
  const rigOn = async (options, files = { a: 'A' }, settings = {}) => {
    const rig = await startRig(files, settings);
    useModel(rig, options);
    return rig;
  };

  for (const [name, options] of Object.entries(HOSTED)) {
    it(`${name} takes every request at the first try, and reads them from its cache`, async () => {
      const rig = await rigOn(options, notes(12));
      const steps = [0, 1, 2, 3, 4, 5, 6].map((n) => thinking(read(`f${n}`), `Thought ${n}.`));
      await rig.play(
        ...steps,
        together(say('Both.'), read('f7'), read('f8')),
        thinking(say('Read.')),
      );
      rig.server.script(thinking(call('list_files')), say('A picture.'));
      const ending = await rig.session.send({
        text: 'And this?',
        attachments: [{ label: 'i', image: IMAGE }],
      });
      assert.deepEqual([ending.outcome, rig.server.requests.length], ['finished', 11]);
      assert.match(JSON.stringify(rig.server.requests.at(-1)), /iVBORw0KGgo=/);
      const replies = rig.events('reply');
      assert.equal(replies[1].text, '');
      if (!name.includes('Chat Completions')) assert.equal(replies[1].reasoning, 'Thought 1.');
      if (name === 'Mistral') return;
      const [before, last] = replies.slice(-2).map(({ usage }) => usage);
      assert.ok(last.cached > before.input - 128, `${last.cached} of ${before.input}`);
    });
  }

  it('switches among all of them in one chat, amid a run of calls', async () => {
    const rig = await startRig({ a: 'A' }, { maxSteps: 2 });
    for (const [index, options] of Object.values(HOSTED).entries()) {
      // As Kimi names its calls, and as LiteLLM does for Gemini.
      const ids = [`functions.read_file:${index}`, `call_${index}__thought__${'x'.repeat(80)}`];
      useModel(rig, {});
      rig.server.script(
        ...ids.map((id) =>
          thinking({ calls: [{ name: 'read_file', args: { path: 'a' }, id }] }, 'Private.'),
        ),
      );
      await rig.send('Read it');
      useModel(rig, options);
      rig.server.script(thinking(read('a'), `Thought of ${options.model}`), say('Done.'));
      assert.equal((await rig.session.resume()).outcome, 'finished', options.model);
      const sent = JSON.stringify(rig.server.requests.at(-2));
      assert.doesNotMatch(sent, /Private|Thought of/);
    }
  });

  it('finds the cache after a reply with more calls than a marker looks back', async () => {
    for (const options of [CLAUDE, HOSTED['Claude at OpenRouter']]) {
      const rig = await rigOn(options, notes(25, 40));
      await rig.play(read('f0'), together(...Object.keys(notes(25)).map(read)));
      const [, before, last] = rig.events('reply').map(({ usage }) => usage);
      assert.equal(last.cached, before.input);
    }
  });

  it('asks for the lowest effort once a server has refused none', async () => {
    const rig = await rigOn({ model: 'a-thinker', reasoningEffort: 'none' });
    await rig.play(refuse(400, 'Reasoning is mandatory for this endpoint.'));
    assert.deepEqual(
      rig.server.requests.map((body) => body.reasoning_effort),
      ['none', 'low'],
    );
  });

  it("shows a later Claude's notes as what it says, unless the server refuses to send them", async () => {
    const rig = await rigOn({ ...LATEST, headers: { 'Anthropic-Beta': 'mine' } });
    await rig.play(thinking(read('a')), thinking(say('It is A.'), 'Found.'));
    const said = () =>
      rig.events('reply').map(({ text, reasoning }) => `${text}|${reasoning ?? ''}`);
    assert.deepEqual(said(), ['Let me look.|', 'Found.\n\nIt is A.|']);
    assert.match(rig.server.headers['anthropic-beta'], /^mine,thinking-display/);
    assert.equal(JSON.stringify(rig.server.requests[1]).match(/Let me look/g).length, 1);

    await rig.play(refuse(400, 'invalid beta flag'), thinking(say('Yes.')));
    assert.deepEqual(
      [said().at(-1), rig.server.headers['anthropic-beta']],
      ['Yes.|Let me look.', 'mine'],
    );
  });

  it('says why a model refused', async () => {
    const rig = await rigOn(LATEST);
    rig.server.script({
      finish: 'refusal',
      details: { category: 'cyber', explanation: 'It is an exploit.' },
    });
    assert.match((await rig.send('Go')).message, /It said: It is an exploit\.$/);
  });

  it('reaches Bedrock at the address that it documents, with the key in one header', async () => {
    const baseUrl = normaliseBaseUrl('http://bedrock-mantle.us-east-1.api.aws/anthropic');
    const rig = await rigOn({ baseUrl, model: 'anthropic.claude-sonnet-5' });
    await rig.play();
    const { requests, headers } = rig.server;
    assert.deepEqual(
      [new URL(requests[0].url).pathname, headers['x-api-key'], headers.authorization],
      ['/anthropic/v1/messages', 'test-key-0123456789', undefined],
    );
  });

  it("sends the user's headers and those of the provider's variables, and shows no key in them", async () => {
    const [rig, token] = [await startRig(), 'h7Kq2ZxV9mPw4RtY'];
    rig.server.script(refuse(401, `Not ${token}`));
    const env = {
      ANTHROPIC_BASE_URL: rig.server.url,
      ANTHROPIC_WORKSPACE_ID: 'w1',
      ANTHROPIC_CUSTOM_HEADERS: 'X-Team: theirs\nX-Site: a:b',
    };
    const flags = ['--header', 'x-team: mine', '--header', `Authorization: Bearer ${token}`];
    const { stderr } = await startRun(rig, ['Go', ...flags], { env }).done;
    assert.deepEqual(
      ['anthropic-workspace-id', 'x-team', 'x-site', 'authorization'].map(
        (name) => rig.server.headers[name],
      ),
      ['w1', 'mine', 'a:b', `Bearer ${token}`],
    );
    const wrong = await startRun(rig, ['Go', '--header', token]).done;
    assert.equal(wrong.status, 2);
    assert.ok(!(stderr + wrong.stderr).includes(token), stderr + wrong.stderr);
  });

  it('asks for reasoning where it is off by default, in the form that each takes', async () => {
    const asked = async (options, more = {}) => {
      const rig = await rigOn({ ...options, ...more });
      await rig.play();
      const { thinking, output_config, reasoning, reasoning_effort } = rig.server.requests[0];
      return JSON.stringify({ thinking, output_config, reasoning, reasoning_effort });
    };
    const gpt = HOSTED['GPT at OpenAI'];
    for (const [options, more, expected] of [
      [CLAUDE, {}, '{"thinking":{"type":"adaptive","display":"summarized"}}'],
      [
        CLAUDE,
        { reasoningEffort: 'low' },
        '{"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":"low"}}',
      ],
      [CLAUDE, { temperature: 0 }, '{}'],
      [CLAUDE, { reasoningEffort: 'none' }, '{"thinking":{"type":"disabled"}}'],
      [
        LATEST,
        { reasoningEffort: 'none' },
        '{"thinking":{"type":"adaptive","display":"updates"},"output_config":{"effort":"low"}}',
      ],
      [
        CLAUDE,
        { model: 'claude-sonnet-4-20250514' },
        '{"thinking":{"type":"enabled","budget_tokens":8192}}',
      ],
      [CLAUDE, { model: 'claude-haiku-4-5', maxOutputTokens: 1000 }, '{}'],
      [CLAUDE, { model: 'claude-3-5-haiku-latest' }, '{}'],
      [gpt, {}, '{"reasoning":{"effort":"medium","summary":"auto"}}'],
      [gpt, { model: 'o3' }, '{"reasoning":{"summary":"auto"}}'],
      [gpt, { model: 'gpt-4.1' }, '{}'],
      [gpt, { reasoningEffort: 'none' }, '{"reasoning":{"effort":"none"}}'],
      [HOSTED['Claude at OpenRouter'], {}, '{"reasoning":{"effort":"medium"}}'],
      [HOSTED['Claude at another gateway'], {}, '{"reasoning_effort":"medium"}'],
      [HOSTED.Gemini, { reasoningEffort: 'low' }, '{"reasoning_effort":"low"}'],
    ]) {
      assert.equal(await asked(options, more), expected, JSON.stringify([options.model, more]));
    }
  });

  for (const [name, [deltas, back]] of Object.entries({
    Ollama: [
      [{ reasoning: 'Let ' }, { reasoning: 'me.' }],
      { reasoning: 'Let me.', content: null },
    ],
    Mistral: [
      ['Let ', 'me.'].map((text) => ({
        content: [{ type: 'thinking', thinking: [{ type: 'text', text }] }],
      })),
      { content: [{ type: 'thinking', thinking: [{ type: 'text', text: 'Let me.' }] }] },
    ],
    LiteLLM: [
      [
        ...['Let ', 'me.'].map((text) => ({
          reasoning_content: text,
          thinking_blocks: [{ type: 'thinking', thinking: text, signature: '' }],
        })),
        {
          thinking_blocks: [
            { type: 'thinking', thinking: '', signature: 'S' },
            { type: 'redacted_thinking', data: 'D' },
          ],
        },
      ],
      {
        content: null,
        reasoning_content: 'Let me.',
        thinking_blocks: [
          { type: 'thinking', thinking: 'Let me.', signature: 'S' },
          { type: 'redacted_thinking', data: 'D' },
        ],
      },
    ],
  })) {
    it(`returns reasoning as ${name} sent it`, async () => {
      const rig = await startRig({ a: 'A' });
      const tool_calls = [{ id: 'c', function: { name: 'read_file', arguments: '{"path":"a"}' } }];
      await rig.play(raw([...deltas, { tool_calls }].map((delta) => chunk(delta)).join('') + DONE));
      const { role: _role, tool_calls: _calls, ...sent } = rig.server.requests[1].messages[2];
      assert.deepEqual([rig.events('reply')[0].reasoning, sent], ['Let me.', back]);
    });
  }

  describe('over the Messages API', () => {
    const block = (index, content_block, ...deltas) => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    ];
    const stream = (...events) => events.flat().map(named).join('');
    const stop = (stop_reason) => [
      { type: 'message_delta', delta: { stop_reason } },
      { type: 'message_stop' },
    ];
    const HALF = block(0, { type: 'text', text: 'Half' });

    it('sends signed thinking back whole after a restart, and the key in both headers', async () => {
      const rig = await rigOn(CLAUDE);
      await rig.play(thinking({ ...read('a'), text: 'Reading.' }));
      rig.reopen();
      await rig.play();
      const { messages, tools, url } = rig.server.requests.at(-1);
      assert.deepEqual(
        messages[1].content.map(({ type }) => type),
        ['thinking', 'text', 'tool_use'],
      );
      assert.deepEqual(
        [url, tools[0].eager_input_streaming],
        ['http://api.anthropic.com/v1/messages', true],
      );
      const { authorization, 'x-api-key': key } = rig.server.headers;
      assert.equal(authorization, `Bearer ${key}`);
      assert.equal(rig.server.requests.length, 3);
    });

    it('keeps redacted thinking in its place, and takes message_stop for the end', async () => {
      const rig = await rigOn(CLAUDE);
      const use = (index) =>
        block(index, { type: 'tool_use', id: `t${index}`, name: 'list_files', input: {} });
      await rig.play(
        raw(
          stream(
            use(0),
            block(1, { type: 'redacted_thinking', data: 'D' }),
            use(2),
            stop('tool_use'),
          ),
          'hang',
        ),
      );
      assert.deepEqual(
        rig.server.requests[1].messages[1].content.map(({ id, data }) => id ?? data),
        ['t0', 'D', 't2'],
      );
    });

    it('drops thinking that no longer fits the history, and keeps what comes after', async () => {
      const rig = await rigOn(CLAUDE);
      await rig.play(thinking(read('a'), 'Old.'));
      rig.settings.mode = 'read-only';
      await rig.play(thinking(read('a'), 'New.'));
      const sent = JSON.stringify(rig.server.requests.at(-1));
      assert.deepEqual(
        [sent.includes('Old.'), sent.includes('New.'), rig.server.requests.length],
        [false, true, 5],
      );
    });

    it('retries an overloaded or cut stream, and does not run a cut call', async () => {
      const rig = await rigOn(CLAUDE);
      const overloaded = {
        type: 'error',
        error: { type: 'overloaded_error', message: 'Overloaded. Try again in 1ms' },
      };
      const half = block(
        0,
        { type: 'tool_use', id: 't', name: 'write_file' },
        { partial_json: '{"path":"b","content":"x"}' },
      );
      const [result] = await rig.play(
        raw(stream(HALF, overloaded)),
        raw(stream(HALF)),
        raw(stream(half, stop('max_tokens'))),
      );
      assert.match(result, /cut off/);
      assert.deepEqual(
        [rig.events('reply').map(({ text }) => text), rig.project.has('b')],
        [['', 'Done.'], false],
      );
    });

    it('takes the window, the output limit and the kind of thinking from the server', async () => {
      const rig = await rigOn({ api: 'messages', model: 'alias', reasoningEffort: 'high' });
      const capabilities = { thinking: { types: { adaptive: { supported: true } } } };
      rig.server.pages['/v1/models/alias'] = {
        id: 'dated',
        max_input_tokens: 555_000,
        max_tokens: 8192,
        capabilities,
      };
      await rig.play();
      const { max_tokens, thinking } = rig.server.requests[0];
      assert.deepEqual(
        [rig.chat.ledger.context.size, max_tokens, thinking.type],
        [555_000, 8192, 'adaptive'],
      );
    });

    it('learns them from refusals otherwise', async () => {
      const rig = await rigOn({ api: 'messages', reasoningEffort: 'high' });
      await rig.play(
        refuse(
          400,
          'max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens for x-20241022',
        ),
        refuse(
          400,
          '"thinking.type.enabled" is not supported for this model. Use "thinking.type.adaptive".',
        ),
        refuse(400, 'thinking.adaptive.display: Extra inputs are not permitted'),
        refuse(400, 'tools.0.custom.eager_input_streaming: Extra inputs are not permitted'),
      );
      const { max_tokens, thinking, tools } = rig.server.requests.at(-1);
      assert.deepEqual(
        [max_tokens, thinking, tools[0].eager_input_streaming],
        [8192, { type: 'adaptive' }, undefined],
      );
    });

    it('forgets guesses that did not help', async () => {
      const rig = await rigOn(CLAUDE);
      rig.server.fallback = refuse(400, 'Something about thinking and cache_control is wrong.');
      assert.equal((await rig.send('Go')).fault, 'request');
      await rig.play(say('Fine.'));
      assert.match(JSON.stringify(rig.server.requests.at(-1)), /cache_control.*adaptive/);
    });
  });

  describe('windows and prices', () => {
    for (const [options, size] of [
      [HOSTED['GPT at OpenAI'], 272_000],
      [HOSTED['GPT at Azure'], 872_000],
      [HOSTED.Gemini, 1_000_000],
      [{ ...HOSTED.Gemini, model: 'gemini-2.5-pro' }, 1_048_576],
      [HOSTED.DeepSeek, 1_000_000],
      [LATEST, 1_000_000],
      [{ model: 'anthropic/claude-opus-5.6' }, 1_000_000],
      [{ model: 'anthropic.claude-sonnet-5' }, 1_000_000],
      [{ ...HOSTED['GPT at OpenAI'], model: 'gpt-6.2-sol' }, 922_000],
      [{ model: 'anthropic/claude-haiku-4-5' }, 200_000],
      [{ model: 'us.anthropic.claude-haiku-4-5-20251001-v1:0' }, 200_000],
    ]) {
      it(`knows the window of ${options.model}, and its price`, async () => {
        const rig = await rigOn(options);
        await rig.play();
        assert.deepEqual([rig.chat.ledger.context.size, noticesOf(rig)], [size, []]);
        assert.ok(rig.chat.ledger.usage.cost > 0);
      });
    }

    it('prices cache reads and writes at their own rates', async () => {
      const rig = await rigOn(HOSTED['an older Claude at Anthropic']);
      await rig.play(read('a'));
      const { input, cached, cacheWrites, output, cost } = rig.events('reply')[1].usage;
      assert.ok(cached > 1000 && cacheWrites > 0 && input === cached + cacheWrites);
      assert.equal(
        cost.toFixed(9),
        ((cached * 0.1 + cacheWrites * 1.25 + output * 5) / 1e6).toFixed(9),
      );
    });

    it('applies neither to a model that the server runs itself', async () => {
      const rig = await rigOn({ model: 'deepseek-v4-pro' });
      rig.server.pages['/api/ps'] = { models: [] };
      await rig.play();
      assert.deepEqual(
        [rig.chat.ledger.context.size, rig.chat.ledger.usage.cost],
        [128_000, undefined],
      );
    });

    it('says once that it assumes a window, and not if one is set', async () => {
      const rig = await rigOn({ model: 'mystery' });
      await rig.play();
      await rig.play();
      assert.match(
        noticesOf(rig).join('|'),
        /^The context window of mystery is not known, so 128k[^|]*$/,
      );
      rig.newChat();
      await rig.play();
      const stated = await rigOn({ model: 'mystery' }, {}, { contextWindow: 300_000 });
      await stated.play();
      assert.deepEqual(
        [noticesOf(rig), noticesOf(stated), stated.chat.ledger.context.size],
        [[], [], 300_000],
      );
    });

    it('has LM Studio load a model, to learn its window', async () => {
      const rig = await startRig();
      const entry = { id: 'scripted', state: 'not-loaded', max_context_length: 131_072 };
      rig.server.pages['/api/v0/models'] = { data: [entry] };
      await rig.play(() => Object.assign(entry, { loaded_context_length: 4096 }) && say('Hi'));
      assert.deepEqual(
        [rig.server.requests[0].max_tokens, rig.chat.ledger.context.size],
        [1, 4096],
      );
    });

    it('does not count sealed reasoning as text', async () => {
      const rig = await rigOn({ api: 'responses' }, notes(5, 1));
      const sealed = (n) => ({
        ...thinking(read(`f${n}`)),
        sealed: 'A'.repeat(200_000),
        inputTokens: 2200 + n,
      });
      await rig.play(...[0, 1, 2, 3, 4].map(sealed), { text: 'Done.', inputTokens: 2300 });
      assert.deepEqual(
        [rig.chat.ledger.context.size, rig.events('compaction'), noticesOf(rig)],
        [128_000, [], []],
      );
    });

    it("compacts by the server's count, when that is far above the text", async () => {
      const rig = await rigOn({ api: 'responses' }, notes(4));
      rig.server.summary = say('Summary.');
      const counted = (n, inputTokens) => ({
        ...thinking(read(`f${n}`)),
        inputTokens,
        outputTokens: 20_000,
      });
      await rig.play(counted(0, 2000), counted(1, 40_000), counted(2, 70_000), () => {
        assert.equal(rig.events('compaction').length, 0);
        return counted(3, 95_000);
      });
      assert.ok(rig.events('compaction').length > 0);
    });

    it('does not take a low count from a hosted model for truncation', async () => {
      const rig = await rigOn(CLAUDE, { a: `${'-'.repeat(200)}\n`.repeat(300) });
      await rig.play(read('a'), { text: 'Done.', inputTokens: 2500 });
      assert.deepEqual([rig.chat.ledger.context.size, noticesOf(rig)], [1_000_000, []]);
    });
  });

  describe('the output limit', () => {
    const SPENT = { reasoning: 'Hm.', finish: 'length', outputTokens: 4096 };

    for (const [options, field] of [
      [{}, 'max_tokens'],
      [HOSTED['GPT at OpenAI, over Chat Completions'], 'max_completion_tokens'],
      [{ api: 'responses' }, 'max_output_tokens'],
      [CLAUDE, 'max_tokens'],
    ]) {
      it(`is sent to ${options.model ?? options.api ?? 'a plain server'}, and raised after reasoning`, async () => {
        const rig = await rigOn({ ...options, maxOutputTokens: 4096 });
        await rig.play(SPENT, say('Whole'));
        assert.deepEqual(
          rig.server.requests.map((body) => body[field]),
          [4096, 16_384],
        );
        assert.match(noticesOf(rig).join(), /raised to 16384/);
      });
    }

    it('stays as set when text took the reply, and within what the window leaves', async () => {
      const rig = await rigOn({ maxOutputTokens: 100 });
      await rig.play({ text: 'word '.repeat(80), finish: 'length', outputTokens: 100 });
      const small = await rigOn({ api: 'messages' }, {}, { contextWindow: 4000 });
      await small.play();
      assert.equal(rig.server.requests[1].max_tokens, 100);
      assert.ok(small.server.requests[0].max_tokens < 3500);
    });

    it('pauses when no limit is enough', async () => {
      const rig = await startRig();
      rig.server.fallback = SPENT;
      const { outcome, message } = await rig.send('Go');
      assert.deepEqual([outcome, rig.server.requests.length], ['stuck', 5]);
      assert.match(message, /cut short/);
      assert.match(rig.server.requests.at(-1).messages.at(-1).content, /Think briefly/);
    });

    it('pauses when every call is cut', async () => {
      const rig = await startRig();
      rig.server.fallback = () => ({
        ...call('write_file', `{"content":"${'a'.repeat(100 + rig.server.requests.length)}`),
        finish: 'length',
      });
      assert.deepEqual([(await rig.send('Go')).outcome, rig.server.requests.length], ['stuck', 5]);
    });

    it('joins an answer that came in parts, and counts an empty reply', async () => {
      const rig = await startRig();
      rig.server.script({ text: 'The rep', finish: 'length' }, say(''), say('ort.'));
      const { answer, usage } = jsonLines((await startRun(rig, ['Go', '--json']).done).stdout).at(
        -1,
      );
      assert.deepEqual([answer, usage.outputTokens], ['The report.', 30]);
    });

    for (const reason of ['model_length', 'MAX_TOKENS', 'pause_turn', 'repetition', 'abort']) {
      it(`does not take a reply that ended with ${reason} for an answer`, async () => {
        const rig = await startRig();
        await rig.play({ text: 'The cause is the', finish: reason }, say('Whole'));
        assert.equal(rig.events('reply').at(-1).text, 'Whole');
      });
    }

    it('does the same for a response that completes with the status incomplete', async () => {
      const rig = await startRig({}, { api: 'responses' });
      const events = [
        { type: 'response.output_text.delta', delta: 'Ha' },
        { type: 'response.completed', response: { status: 'incomplete' } },
      ];
      await rig.play(raw(events.map(sse).join('')), say('Whole'));
      assert.equal(rig.events('reply').at(-1).text, 'Whole');
    });

    it('cuts off a reply of many windows', async () => {
      const rig = await startRig({}, { contextWindow: 8000 });
      rig.server.script(raw(chunk({ content: 'again '.repeat(1000) }).repeat(100), 'hang'));
      assert.match((await rig.send('Go')).message, /repeating itself/);
    });
  });

  describe('pauses in a reply', () => {
    const TIMEOUTS = { idleTimeout: 0.05 };
    /** Writes, is silent for ten idle timeouts, and ends the reply. */
    const pausing = (start) => (_, response) => {
      response.writeHead(200).write(start);
      setTimeout(() => response.end(chunk({ content: ' whole' }, 'stop')), 500);
    };
    const TEXT = { choices: [{ delta: { content: 'Now' } }] };

    for (const [name, options, start] of [
      ['Ollama', {}, sse({ ...TEXT, system_fingerprint: 'fp_ollama' })],
      ['Claude behind a gateway', { model: 'claude-sonnet-5' }, sse(TEXT)],
    ]) {
      it(`waits for a call that ${name} holds back`, async () => {
        const rig = await rigOn({ ...TIMEOUTS, ...options });
        await rig.play(pausing(start));
        assert.equal(rig.events('reply')[0].text, 'Now whole');
      });
    }

    it('lets keep-alives excuse a pause, but not for ever', async () => {
      const rig = await rigOn({ idleTimeout: 1, firstTokenTimeout: 2.5 });
      await rig.play((_, response) => {
        response.writeHead(200).write(sse(TEXT));
        const timer = setInterval(() => response.write(': working\n\n'), 20);
        response.on('close', () => clearInterval(timer));
      });
      assert.match(noticesOf(rig)[0], /nothing more for 2.5 s/);
    });
  });

  describe('choosing the protocol', () => {
    const NEEDS_RESPONSES = refuse(400, {
      message:
        "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
      param: 'reasoning_effort',
    });
    const routes = (rig) =>
      rig.server.requests.map(({ url, reasoning_effort }) => `${url} ${reasoning_effort}`);

    it('moves to the Responses API when the server asks, and stays there', async () => {
      const rig = await rigOn({ model: 'gpt-5.6' });
      await rig.play(NEEDS_RESPONSES, read('a'));
      assert.deepEqual(routes(rig), [
        '/v1/chat/completions medium',
        '/v1/responses undefined',
        '/v1/responses undefined',
      ]);
    });

    it('turns reasoning off where there is no such API', async () => {
      const rig = await rigOn({ model: 'gpt-5.6' });
      await rig.play(NEEDS_RESPONSES, refuse(404, 'Not found'));
      assert.equal(routes(rig).at(-1), '/v1/chat/completions none');
    });

    it('goes by the address, as people paste it', () => {
      for (const [pasted, model, expected] of [
        ['https://api.anthropic.com', 'claude', 'messages https://api.anthropic.com/v1'],
        [
          'https://api.anthropic.com/v1/messages',
          'claude',
          'messages https://api.anthropic.com/v1',
        ],
        [
          'https://api.deepseek.com/anthropic',
          'm',
          'messages https://api.deepseek.com/anthropic/v1',
        ],
        ['https://a.openai.azure.com/', 'gpt-5', 'responses https://a.openai.azure.com/openai/v1'],
        [
          'https://a.services.ai.azure.com',
          'phi-4',
          'chat https://a.services.ai.azure.com/openai/v1',
        ],
        [
          'https://a.openai.azure.com/openai/deployments/d/chat/completions?api-version=1',
          'gpt-5',
          'chat https://a.openai.azure.com/openai/deployments/d?api-version=1',
        ],
        [
          'https://api.anthropic.com.example.test/v1',
          'claude',
          'chat https://api.anthropic.com.example.test/v1',
        ],
      ]) {
        const baseUrl = normaliseBaseUrl(pasted);
        assert.equal(`${apiOf({ api: 'auto', baseUrl, model })} ${baseUrl}`, expected);
      }
      assert.throws(
        () => normaliseBaseUrl('https://a.test/v1?key=secret'),
        ({ message }) => !message.includes('secret'),
      );
    });

    it('keeps the query of a base URL, and sends the key as Azure reads it', async () => {
      const rig = await startRig();
      useModel(rig, { baseUrl: `${rig.server.url}?api-version=1`, proxy: undefined, apiKey: 'k' });
      await rig.play();
      assert.deepEqual(
        [rig.server.requests[0].url, rig.server.headers['api-key']],
        ['/v1/chat/completions?api-version=1', 'k'],
      );
    });

    for (const [api, path] of [
      ['chat', 'chat/completions'],
      ['responses', 'responses'],
      ['messages', 'messages'],
    ]) {
      it(`sends that query as it was written, over ${api}`, async () => {
        const [rig, query] = [await startRig(), '?a=1&a=2&b=x?y&flag'];
        useModel(rig, { baseUrl: rig.server.url + query, proxy: undefined, api });
        await rig.play(say('Hello.'));
        assert.equal(rig.server.requests[0].url, `/v1/${path}${query}`);
      });
    }

    it('lists only the models that chat, by the names that requests take', async () => {
      const { server } = await startRig();
      server.pages['/v1beta/openai/models'] = {
        data: [{ id: 'models/gemini-3.5-flash' }, { id: 'models/gemini-embedding-2' }],
      };
      const gemini = {
        baseUrl: HOSTED.Gemini.baseUrl,
        apiKey: 'k',
        proxy: new URL(server.url).origin,
      };
      assert.deepEqual(await listModels(gemini, 'auto'), ['gemini-3.5-flash']);
    });
  });

  describe('keys', () => {
    it("go from a provider's variable only to that provider", () => {
      const env = {
        OPENAI_API_KEY: 'o',
        ANTHROPIC_API_KEY: 'a',
        GEMINI_API_KEY: 'g',
        ANTHROPIC_BASE_URL: 'http://localhost:4000',
      };
      const urls = [
        'https://api.anthropic.com/v1',
        'https://generativelanguage.googleapis.com/v1beta/openai',
        'http://localhost:4000/v1',
        'http://api.anthropic.com/v1',
        'https://openrouter.ai/api/v1',
        'http://localhost:4001/v1',
      ];
      assert.deepEqual(
        urls.map((url) => keyFromEnvironment(url, env)),
        ['a', 'g', 'a', undefined, undefined, undefined],
      );
    });

    for (const api of ['chat', 'messages']) {
      it(`are not taken from the variables of the ${api} client, which also says nothing of this computer`, async () => {
        const rig = await startRig();
        const variables = 'API_KEY AUTH_TOKEN ADMIN_KEY ORG_ID PROJECT_ID'.split(' ');
        const env = Object.fromEntries(
          ['OPENAI', 'ANTHROPIC'].flatMap((vendor) => [
            ...variables.map((name) => [`${vendor}_${name}`, 'leaked']),
            [`${vendor}_CUSTOM_HEADERS`, 'Authorization: leaked\nX-Team: leaked'],
            [`${vendor}_LOG`, 'debug'],
          ]),
        );
        const { status, stdout } = await startRun(
          rig,
          ['Go', '--api', api, '--max-output-tokens', '2000'],
          { env },
        ).done;
        assert.deepEqual(
          [status, stdout.trim(), rig.server.requests[0].max_tokens],
          [0, 'Done.', 2000],
        );
        assert.doesNotMatch(
          JSON.stringify(rig.server.headers),
          /leaked|stainless|authorization|api-key/i,
        );
      });
    }
  });

  it('knows which models were trained on patches', () => {
    const trained = [
      'gpt-5',
      'openai/gpt-5.2-codex',
      'copilot/gpt-4.1',
      'gpt-6.1-sol',
      'o4-mini',
      'codex-mini-latest',
    ];
    const others = [
      'gpt-4o',
      'gpt-35-turbo',
      'o3',
      'gpt-oss:20b',
      'claude-opus-5',
      'qwen3-coder',
      'scripted',
    ];
    assert.deepEqual([...trained, ...others].filter(expectsPatches), trained);
  });
});

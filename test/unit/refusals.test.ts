import assert from 'node:assert/strict';
import { classify } from '../../src/model/refusals';
import { registerKey } from '../../src/util/secrets/known';
import { useRigs } from '../support/rig';
import { until } from '../support/scratch';
import { raw, read, refuse, say, sse } from '../support/scripted-server';

const refusal = (status, error, more = {}) =>
  classify({
    status,
    body: JSON.stringify({ error: typeof error === 'string' ? { message: error } : error }),
    ...more,
  });

describe('the cause of a refusal', () => {
  const startRig = useRigs();

  const CAUSES = {
    key: [
      [401, { type: 'authentication_error', message: 'invalid x-api-key' }],
      [
        400,
        { status: 'INVALID_ARGUMENT', message: 'API key not valid. Please pass a valid API key.' },
      ],
      [403, 'Forbidden'],
    ],
    model: [
      [
        403,
        { code: 'model_not_found', message: 'Project `p` does not have access to model `gpt-5`' },
      ],
      [401, { type: 'key_model_access_denied', message: 'key not allowed to access model' }],
      [404, { type: 'not_found_error', message: 'model: claude-x' }],
      [
        404,
        {
          code: 'DeploymentNotFound',
          message: 'The API deployment for this resource does not exist.',
        },
      ],
      [404, 'No endpoints found for a/b.'],
      [400, 'a/b is not a valid model ID'],
    ],
    quota: [
      [400, 'Your credit balance is too low to access the Anthropic API.'],
      [400, 'You have reached your specified API usage limits.'],
      [403, 'Key limit exceeded (total limit).'],
      [429, 'Budget has been exceeded! Current cost: 10.1, Max budget: 10.0'],
      [429, 'Rate limit exceeded: free-models-per-day'],
    ],
    policy: [
      [404, 'No endpoints found matching your data policy (Free model training).'],
      [
        403,
        {
          code: 'unsupported_country_region_territory',
          message: 'Country, region, or territory not supported',
        },
      ],
      [400, 'User location is not supported for the API use.'],
      [403, 'a/b requires moderation on OpenAI. Your input was flagged.'],
      [400, { code: 'content_filter', message: 'The response was filtered.' }],
    ],
    url: [
      [404, 'Not found'],
      [407, ''],
      [308, ''],
    ],
    api: [[404, 'This model is only supported in v1/responses and not in v1/chat/completions.']],
    'no-tools': [[404, 'No endpoints found that support tool use.']],
    passing: [
      [504, 'Request took too long'],
      [500, 'Timeout exceeded while processing the prompt'],
      [503, 'Too many concurrent requests, token bucket empty'],
      [503, 'Guardrail service temporarily unavailable'],
      [429, 'Limit of tokens per day (TPD) reached. Please try again in 9.6s.'],
      [529, { type: 'overloaded_error', message: 'Overloaded' }],
      [429, 'Rate limit reached on tokens per min (TPM): Limit 30000, Used 25000, Requested 9000.'],
      [
        429,
        'This request would exceed the rate limit of 30,000 input tokens per minute. Reduce the prompt length.',
      ],
      [500, 'Post "http://x": context deadline exceeded'],
      [undefined, 'Too many tokens, please wait before trying again.'],
    ],
    request: [
      [400, 'Invalid request for model gpt-5.2: tool call id call_1 not found'],
      [
        400,
        "Invalid 'input[3].call_id': string too long. Expected a string with maximum length 64.",
      ],
      [400, 'max_tokens is too large: 32000. This model supports at most 16384 completion tokens.'],
      [400, 'messages.0.content.1.image.source.base64: image exceeds 5 MB maximum'],
      [400, 'tools.0.custom.eager_input_streaming: this field is not supported'],
      [404, 'No endpoints found that support image input'],
      [404, "Item with id 'rs_1' not found. Items are not persisted when `store` is set to false."],
      [undefined, { type: 'invalid_request_error', message: 'Bad' }],
    ],
  };
  for (const [kind, refusals] of Object.entries(CAUSES)) {
    it(`is ${kind}, whatever the status`, () => {
      assert.deepEqual(
        refusals.filter(([status, error]) => refusal(status, error).kind !== kind),
        [],
      );
    });
  }

  it('is an overflow in any wording, with the limit if that is named', () => {
    for (const [status, error, window] of [
      [
        400,
        'Input tokens exceed the configured limit of 272000 tokens. Your messages resulted in 300000 tokens.',
        272_000,
      ],
      [400, 'Your input exceeds the context window of this model.', undefined],
      [
        400,
        "This model's maximum prompt length is 11000 but the request contains 13000 tokens.",
        11_000,
      ],
      [
        400,
        "This model's maximum context length is 65,536 tokens. However, you requested 70,000 tokens.",
        65_536,
      ],
      [400, 'prompt is too long: 210000 tokens > 200000 maximum', 200_000],
      [400, 'input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000', 200_000],
      [
        400,
        'The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).',
        1_048_576,
      ],
      [
        400,
        'Prompt contains 40000 tokens, too large for model with 32768 maximum context length',
        undefined,
      ],
      [400, { type: 'exceed_context_size_error', message: 'x', n_ctx: 2048 }, 2048],
      [500, 'Context size has been exceeded.', undefined],
      [400, 'prompt too long; exceeded max context length by 1500 tokens', undefined],
      [400, '13000 tokens exceeds the maximum allowed input length (11000).', 11_000],
      [400, 'Input is too long for requested model.', undefined],
      [400, 'Please reduce the length of the messages or completion.', undefined],
      [
        422,
        '`inputs` tokens + `max_new_tokens` must be <= 8193. Given: 9000 `inputs` tokens',
        8193,
      ],
      [400, 'The conversation does not fit in 4 thousand tokens', undefined],
      [undefined, 'Message exceeds token limit.', undefined],
      [
        429,
        'Request too large for gpt-5 on tokens per min (TPM): Limit 30000, Requested 45000.',
        30_000,
      ],
      [
        400,
        {
          message: 'Provider returned error',
          metadata: { raw: '{"error":{"message":"prompt is too long"}}' },
        },
        undefined,
      ],
    ]) {
      const { kind, detail } = refusal(status, error);
      assert.deepEqual([kind, detail.window], ['overflow', window], JSON.stringify(error));
    }
  });

  it('is told in plain words, without a page or a key that was never given', () => {
    const page = classify({ status: 404, body: '<!DOCTYPE html><title>Lost</title><p>model' });
    assert.match(page.message, /Check the base URL.*404 a web page, "Lost"$/);
    assert.equal(classify({ status: 403, body: '<html>Blocked' }).kind, 'url');
    assert.equal(
      refusal(401, 'No key', { hadNoKey: true }).message,
      'This server needs an API key, and none is set.',
    );
    assert.match(
      classify({ status: 400, body: '[{"error":{"message":"Odd"}}]' }).message,
      /It said: 400 Odd$/,
    );
  });

  it('holds no part of a key, wherever it is cut', () => {
    registerKey('sk-straddles-the-limit-0123456789');
    assert.doesNotMatch(
      refusal(401, `${'x'.repeat(372)} sk-straddles-the-limit-0123456789`).message,
      /sk-/,
    );
  });

  it('is read from a 200 that is no stream', async () => {
    const rig = await startRig();
    rig.server.script(refuse(200, { code: 'invalid_api_key', message: 'No' }));
    assert.equal((await rig.send('Go')).fault, 'key');
  });

  it('keeps a wait that is named in words', () => {
    const texts = [
      'Please try again in 20ms.',
      'Try again in 1m2.5s',
      'Please retry after 7 seconds.',
      'Soon',
    ];
    assert.deepEqual(
      texts.map((text) => refusal(429, text).detail.retryAfterMs),
      [20, 62_500, 7000, undefined],
    );
  });

  it('keeps one that is named inside a stream', async () => {
    const rig = await startRig({}, { api: 'responses' });
    const error = { code: 'rate_limit_exceeded', message: 'Please try again in 44.1s.' };
    rig.server.script(raw(sse({ type: 'response.failed', response: { error } })));
    rig.send('Go');
    assert.match((await until(() => rig.events('notice')[0])).text, /Retry 1 of 4 in 45 s/);
  });

  it("shrinks a request that is over a minute's allowance", async () => {
    const rig = await startRig({ a: 'a line of some text\n'.repeat(1900) });
    await rig.play(
      read('a'),
      refuse(429, 'Request too large on tokens per minute (TPM): Limit 6000, Requested 13000.'),
    );
    assert.deepEqual([rig.chat.ledger.context.size, rig.events('notice')], [6000, []]);
  });

  it('leaves out only the image that was refused', async () => {
    const rig = await startRig();
    const show = (data) =>
      rig.session.send({
        text: 'See',
        attachments: [{ label: 'i', image: `data:image/png;base64,${data}` }],
      });
    rig.server.script(refuse(400, 'image exceeds 5 MB maximum'));
    await show('LARGE');
    await show('SMALL');
    assert.match(JSON.stringify(rig.server.requests.at(-1)), /^(?!.*LARGE).*cannot see.*SMALL/);
  });

  it('ends the turn when a filter ended the reply', async () => {
    const rig = await startRig();
    rig.server.script({ ...say('Ha'), finish: 'content_filter' });
    assert.deepEqual([(await rig.send('Go')).fault, rig.events('reply')], ['policy', []]);
  });
});

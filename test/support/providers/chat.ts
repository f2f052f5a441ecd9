import {
  first,
  halves,
  isJson,
  isToolName,
  markersIn,
  signatureOf,
  sse,
  unknownField,
} from './wire';

const COMMON = 'model messages tools stream temperature';
const SKIPPED = 'skip_thought_signature_validator';

export const chunk = (delta, finish_reason = null) =>
  sse({ choices: [{ index: 0, delta, finish_reason }] });

function historyViolation(messages) {
  const ids = new Set();
  let open = new Set();
  let previous;
  if (messages.find(({ role }) => role !== 'system')?.role !== 'user')
    return 'the first message must be a user message';
  for (const message of messages) {
    if (!JSON.stringify(message).match(/^(?!.*(?<!\\)\\ud[89a-f])/is))
      return 'half of a surrogate pair';
    if (message.role === 'tool') {
      if (!open.delete(message.tool_call_id)) return 'a tool result without its call';
    } else if (open.size > 0) {
      return 'a tool call without its result';
    } else if (message.role === previous) {
      return 'roles must alternate';
    }
    const calls = message.tool_calls ?? [];
    if (!message.content && calls.length === 0) return 'an empty message';
    const parts = Array.isArray(message.content) ? message.content : [{ text: message.content }];
    if (parts.some(({ text }) => text === '')) return 'an empty text block';
    for (const call of calls) {
      if (!call.id || ids.has(call.id)) return 'a missing or repeated call id';
      if (!isToolName(call.function.name)) return 'a bad tool name';
      if (!isJson(call.function.arguments)) return 'arguments that are not JSON';
      ids.add(call.id);
    }
    if (calls.length > 0) open = new Set(calls.map(({ id }) => id));
    previous = message.role;
  }
  if (open.size > 0) return 'a tool call without its result';
  return previous === 'assistant' ? 'the last message is an assistant message' : undefined;
}

const steps = (messages) => messages.filter(({ tool_calls }) => tool_calls);
const callsIn = (messages) => steps(messages).flatMap(({ tool_calls }) => tool_calls);

/** What each provider adds to the protocol's rules. */
const RULES = {
  openai(body) {
    const version = Number(/gpt-([\d.]+)/.exec(body.model)?.[1]);
    const reasons = version >= 5 && body.reasoning_effort !== 'none';
    return [
      unknownField(
        body,
        `${COMMON} stream_options max_tokens max_completion_tokens reasoning_effort prompt_cache_key`,
      ),
      markersIn(body) > 0 && 'cache_control is unknown',
      callsIn(body.messages).some(({ id }) => id.length > 40) && 'a call id of over 40 characters',
      version >= 5 && body.max_tokens && 'max_tokens is not supported with this model',
      version < 5 && body.reasoning_effort && 'reasoning_effort is not supported with this model',
      reasons && body.reasoning_effort && 'temperature' in body && 'temperature with reasoning',
    ];
  },
  deepseek: (body) => [
    unknownField(body, `${COMMON} stream_options max_tokens reasoning_effort`),
    steps(body.messages).some((step) => step.reasoning_content === undefined) &&
      'the reasoning_content of a step must be passed back',
  ],
  gemini(body) {
    const signatures = steps(body.messages).map(
      ({ tool_calls: [call] }) => call.extra_content?.google.thought_signature,
    );
    return [
      unknownField(body, `${COMMON} stream_options max_tokens reasoning_effort extra_body`),
      body.extra_body && body.reasoning_effort && 'both reasoning_effort and thinking_config',
      signatures.some((signature) => ![SKIPPED, signatureOf(body.model, '')].includes(signature)) &&
        'a function call is missing a thought_signature',
    ];
  },
  mistral: ({ messages, ...body }) => [
    unknownField(body, `${COMMON} max_tokens`),
    ...messages.map((message) => unknownField(message, 'role content tool_calls tool_call_id')),
    callsIn(messages).some(({ id }) => !/^[a-z0-9]{9}$/i.test(id)) &&
      'a call id must have a length of 9',
    messages.some(({ role }, at) => role === 'user' && messages[at - 1]?.role === 'tool') &&
      "role 'user' after role 'tool'",
  ],
  openrouter: (body) => [
    markersIn(body) > 4 && 'more than 4 blocks with cache_control',
    /claude/.test(body.model) &&
      callsIn(body.messages).some(({ id }) => !/^[\w-]+$/.test(id)) &&
      'tool_use.id should match its pattern',
    body.messages
      .flatMap((message) => message.reasoning_details ?? [])
      .some(({ text, signature }) => signature !== signatureOf(body.model, text)) &&
      'an invalid signature in a thinking block',
  ],
};

/** Reasoning, in each provider's own form. */
function reasoningDeltas(thought, { vendor, body }) {
  if (!thought) return [];
  const detail = (more) => ({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...more }] });
  const pieces = halves(thought);
  if (vendor === 'openrouter') {
    return [
      ...pieces.map((text) => ({ reasoning: text, ...detail({ text }) })),
      detail({ signature: signatureOf(body.model, thought) }),
    ];
  }
  if (vendor === 'mistral') {
    return pieces.map((text) => ({
      content: [{ type: 'thinking', thinking: [{ type: 'text', text }] }],
    }));
  }
  if (vendor === 'gemini') {
    return body.extra_body
      ? [`<thought>${pieces[0]}`, `${pieces[1]}</thought>`].map((content) => ({ content }))
      : [];
  }
  return vendor === 'openai' ? [] : [{ reasoning_content: thought }];
}

export const chat = {
  violation: ({ body, vendor }) =>
    first(
      historyViolation(body.messages),
      body.tools?.length === 0 && 'an empty list of tools',
      body.tools?.some((tool) => !isToolName(tool.function.name)) && 'a bad tool name',
      RULES[vendor]?.(body),
    ),

  /** In the order in which a cache reads them. */
  blocks: ({ tools = [], messages }) => [...tools, ...messages],

  events({ text = '', reasoning, calls, finish }, usage, request) {
    const isGemini = request.vendor === 'gemini';
    const signed = { google: { thought_signature: signatureOf(request.body.model, '') } };
    const callDeltas = ({ id, name, arguments: args }, index) =>
      isGemini
        ? [
            {
              id,
              function: { name, arguments: args },
              extra_content: index === 0 ? signed : undefined,
            },
          ]
        : [
            { index, id, type: 'function', function: { name, arguments: '' } },
            ...halves(args).map((part) => ({ index, function: { arguments: part } })),
          ];
    const cache =
      request.vendor === 'deepseek'
        ? { prompt_cache_hit_tokens: usage.cached }
        : {
            prompt_tokens_details: {
              cached_tokens: usage.cached,
              cache_write_tokens: usage.written,
            },
          };
    return [
      chunk({ role: 'assistant' }),
      ...reasoningDeltas(reasoning, request).map((delta) => chunk(delta)),
      ...halves(text).map((content) => chunk({ content })),
      ...calls.flatMap(callDeltas).map((delta) => chunk({ tool_calls: [delta] })),
      chunk({}, finish ?? (calls.length > 0 && !isGemini ? 'tool_calls' : 'stop')),
      sse({
        choices: [],
        usage: { prompt_tokens: usage.input, completion_tokens: usage.output, ...cache },
      }),
      'data: [DONE]\n\n',
    ];
  },
};

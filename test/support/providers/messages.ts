import {
  first,
  halves,
  hashOf,
  isToolName,
  markersIn,
  named,
  signatureOf,
  unknownField,
  withoutMarkers,
} from './wire';

const FIELDS = 'model system messages tools stream max_tokens temperature thinking output_config';
const BLOCK_FIELDS = {
  text: 'type text cache_control',
  image: 'type source cache_control',
  tool_use: 'type id name input cache_control',
  tool_result: 'type tool_use_id content is_error cache_control',
  thinking: 'type thinking signature',
  redacted_thinking: 'type data',
};

const versionOf = (model) => Number(/claude-\w+-(\d(?:-\d\b)?)/.exec(model)?.[1].replace('-', '.'));
const idsOf = (message, type) =>
  (message?.content ?? [])
    .filter((block) => block.type === type)
    .map((block) => block.id ?? block.tool_use_id);

/** Later models tie a thinking block to all that came before it. */
const prefixOf = ({ system, tools, messages }, length) =>
  hashOf(withoutMarkers([system, tools, messages.slice(0, length)]));

function blockViolation(block, model) {
  const { type } = block;
  if (!BLOCK_FIELDS[type]) return `a block of the unknown type ${type}`;
  return first(
    unknownField(block, BLOCK_FIELDS[type]),
    type === 'text' && !block.text.trim() && 'text content blocks must contain non-whitespace text',
    type === 'tool_use' && !/^[\w-]+$/.test(block.id) && 'tool_use.id should match its pattern',
    type === 'tool_use' &&
      block.input?.constructor !== Object &&
      'tool_use.input should be a dictionary',
    type === 'thinking' &&
      !block.signature?.startsWith(signatureOf(model, block.thinking)) &&
      'an invalid signature in a thinking block',
    type === 'image' &&
      !(
        /^image\/(png|jpeg|gif|webp)$/.test(block.source.media_type) &&
        /^[\w+/=]+$/.test(block.source.data)
      ) &&
      'a bad image source',
  );
}

function orderViolation(message, index, messages) {
  const asked = idsOf(messages[index - 1], 'tool_use');
  const answered = idsOf({ content: message.content.slice(0, asked.length) }, 'tool_result');
  return first(
    message.role !== (index % 2 === 0 ? 'user' : 'assistant') && 'roles must alternate, from user',
    message.content.length === 0 && 'an empty message',
    asked.some((id) => !answered.includes(id)) && 'tool_use without tool_result immediately after',
    idsOf(message, 'tool_result').length > asked.length && 'a tool_result without its tool_use',
  );
}

function thinkingViolation({ model, thinking, output_config, temperature, max_tokens, messages }) {
  const version = versionOf(model);
  const turn = messages.findLastIndex(
    ({ role, content }) => role === 'user' && content[0].type !== 'tool_result',
  );
  const opening = messages[turn + 1]?.content[0].type ?? 'thinking';
  return first(
    thinking &&
      thinking.type !== 'disabled' &&
      temperature !== undefined &&
      'temperature with thinking',
    thinking?.type === 'disabled' &&
      version >= 5.5 &&
      'thinking.type.disabled is not supported for this model',
    thinking?.type === 'adaptive' &&
      version < 4.6 &&
      'adaptive thinking is not supported on this model',
    output_config && !/^(low|medium|x?high|max)$/.test(output_config.effort) && 'an unknown effort',
    thinking?.type === 'enabled' && [
      version >= 4.7 && 'thinking.type.enabled is not supported for this model',
      !(thinking.budget_tokens >= 1024 && thinking.budget_tokens < max_tokens) &&
        'a budget out of range',
      !opening.endsWith('thinking') && 'a final assistant turn must start with a thinking block',
    ],
  );
}

function blockEvents([block, ...deltas], index) {
  return [
    { type: 'content_block_start', index, content_block: block },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ];
}

export const messages = {
  violation({ body, headers }) {
    const blocks = [...(body.system ?? []), ...body.messages.flatMap(({ content }) => content)];
    const ids = body.messages.flatMap((message) => idsOf(message, 'tool_use'));
    return first(
      !headers['anthropic-version'] && 'the anthropic-version header is required',
      body.thinking?.display === 'updates' &&
        !headers['anthropic-beta']?.includes('thinking-display-updates-2026-08-18') &&
        'display: updates needs its beta',
      unknownField(body, FIELDS),
      !(Number.isInteger(body.max_tokens) && body.max_tokens <= 64_000) &&
        'max_tokens is missing or too high',
      blocks.map((block) => blockViolation(block, body.model)),
      body.messages.map(orderViolation),
      body.messages.at(-1).role !== 'user' && 'the conversation must end with a user message',
      new Set(ids).size < ids.length && 'tool_use ids must be unique',
      markersIn(body) > 4 && 'more than 4 blocks with cache_control',
      body.tools?.map((tool) =>
        unknownField(tool, 'name description input_schema eager_input_streaming cache_control'),
      ),
      body.tools?.some(
        ({ name, input_schema }) => !isToolName(name) || input_schema.type !== 'object',
      ) && 'a bad tool',
      thinkingViolation(body),
    );
  },

  /** A refusal that a client cannot foresee, and has to recover from. */
  setback({ body }) {
    const isLoose = ({ content }, index) =>
      content.some(({ signature }) => signature && !signature.endsWith(prefixOf(body, index)));
    return (
      versionOf(body.model) >= 5 &&
      body.messages.some(isLoose) &&
      'Invalid `signature` in `thinking` block. The block is bound to a different conversation.'
    );
  },

  blocks: ({ tools = [], system, thinking = {}, messages }) => [
    ...tools,
    ...system,
    thinking,
    ...messages.flatMap(({ content }) => content),
  ],

  events({ text, reasoning, calls, finish, details }, usage, { body }) {
    const signature = signatureOf(body.model, reasoning) + prefixOf(body, body.messages.length);
    const blocks = [
      reasoning &&
        body.thinking && [
          { type: 'thinking', thinking: '', signature: '' },
          ...halves(reasoning).map((thinking) => ({ type: 'thinking_delta', thinking })),
          { type: 'signature_delta', signature },
        ],
      text && [
        { type: 'text', text: '' },
        ...halves(text).map((part) => ({ type: 'text_delta', text: part })),
      ],
      ...calls.map(({ id, name, arguments: args }) => [
        { type: 'tool_use', id, name, input: {} },
        ...halves(args === '{}' ? '' : args).map((partial_json) => ({
          type: 'input_json_delta',
          partial_json,
        })),
      ]),
    ].filter(Boolean);
    const { input, cached, written = 0, output } = usage;
    const counts = {
      input_tokens: input - cached - written,
      cache_read_input_tokens: cached,
      cache_creation_input_tokens: written,
      output_tokens: 1,
    };
    const whole = calls.length > 0 ? 'tool_use' : 'end_turn';
    return [
      {
        type: 'message_start',
        message: {
          id: 'msg_1',
          type: 'message',
          role: 'assistant',
          model: body.model,
          content: [],
          usage: counts,
        },
      },
      { type: 'ping' },
      ...blocks.flatMap(blockEvents),
      {
        type: 'message_delta',
        delta: {
          stop_reason: finish === 'length' ? 'max_tokens' : (finish ?? whole),
          stop_details: details,
        },
        usage: { output_tokens: output },
      },
      { type: 'message_stop' },
    ].map(named);
  },
};

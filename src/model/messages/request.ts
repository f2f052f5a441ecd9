import * as z from 'zod';
import { CACHE_MARKER, messagesToMark } from '../cache-markers';
import { argumentsIn, type Message, type MessageOf } from '../model';
import type { Connection, Protocol } from '../protocol';
import { effortFor, optional, outputLimit, replayFor, sendableId } from '../quirks';
import { MessageBlock, MessageStream } from './stream';

type WireBlock = { type: string } & Record<string, unknown>;

interface WireMessage {
  role: 'user' | 'assistant';
  content: WireBlock[];
}

// The API needs a limit. Every current model takes this one, and a large file fits.
const DEFAULT_OUTPUT_TOKENS = 32_000;
const MIN_BUDGET = 1024;
const BUDGETS: Record<string, number> = { minimal: MIN_BUDGET, low: 2048, medium: 8192 };
const HIGH_BUDGET = 24_000;
const NOTES_BETA = 'thinking-display-updates-2026-08-18';
const Blocks = z.array(MessageBlock);

/** Anthropic's Messages API. */
export const messages: Protocol = (request, connection) => {
  const { config, quirks } = connection;
  const wire = wireMessages(request.messages, connection);
  const marker = optional(quirks, 'cache_control', CACHE_MARKER);
  for (const { content } of messagesToMark(wire)) Object.assign(content.at(-1) ?? {}, marker);
  const limit = outputLimit(quirks, config.maxOutputTokens ?? DEFAULT_OUTPUT_TOKENS, request.room);
  const tools = request.tools.map(({ name, description, parameters }) => ({
    name,
    description,
    input_schema: { ...parameters, type: 'object' },
    // Otherwise a long argument comes only once it is whole, after minutes of silence.
    eager_input_streaming: optional(quirks, 'eager_input_streaming', true),
  }));
  const body = {
    model: config.model,
    system: [{ type: 'text', text: request.system, ...marker }],
    messages: wire,
    tools: tools.length > 0 ? tools : undefined,
    stream: true,
    max_tokens: limit,
    temperature: optional(quirks, 'temperature', config.temperature),
    ...thinkingOf(connection, wire, limit ?? 0),
  };
  const hasNotes = body.thinking?.display === 'updates';
  const stream = new MessageStream(request.onDelta, connection, hasNotes);
  return {
    vendor: 'anthropic',
    path: '/messages',
    body,
    beta: hasNotes ? NOTES_BETA : undefined,
    stream,
  };
};

function thinkingOf(
  { config, quirks }: Connection,
  wire: WireMessage[],
  limit: number,
): {
  thinking?: { type: string; display?: string; budget_tokens?: number };
  output_config?: object;
} {
  const effort = optional(quirks, 'thinking', effortFor(config, quirks));
  if (!effort) return {};
  if (effort === 'none') return { thinking: { type: 'disabled' } };
  if (!quirks.needsThinkingBudget) {
    const stated = config.reasoningEffort && effort.replace('minimal', 'low');
    const display = optional(quirks, 'display', quirks.sendsNotes ? 'updates' : 'summarized');
    return {
      thinking: { type: 'adaptive', display },
      output_config: optional(quirks, 'output_config', stated ? { effort: stated } : undefined),
    };
  }
  const budget = Math.min(BUDGETS[effort] ?? HIGH_BUDGET, Math.floor(limit * 0.75));
  const mayThink = budget >= MIN_BUDGET && beganWithThinking(wire);
  return mayThink ? { thinking: { type: 'enabled', budget_tokens: budget } } : {};
}

/** With a budget, thinking cannot be turned on amid a run of calls, as after a switch of models. */
function beganWithThinking(wire: WireMessage[]): boolean {
  const start = wire.findLastIndex(
    ({ role, content }) => role === 'user' && content[0]?.type !== 'tool_result',
  );
  return wire[start + 1]?.content[0]?.type.endsWith('thinking') ?? true;
}

/** Joins tool results, and what the user adds after them, into one message. */
function wireMessages(history: Message[], connection: Connection): WireMessage[] {
  const wire: WireMessage[] = [];
  for (const message of history) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    const content = blocksOf(message, connection);
    const last = wire.at(-1);
    if (last?.role === role) last.content.push(...content);
    else wire.push({ role, content });
  }
  return wire;
}

function blocksOf(message: Message, connection: Connection): WireBlock[] {
  if (message.role === 'assistant') return assistantBlocks(message, connection);
  if (message.role === 'tool') {
    const id = sendableId(message.callId, 'plain');
    return [{ type: 'tool_result', tool_use_id: id, content: message.text }];
  }
  const images = (message.images ?? []).map((url) => ({
    type: 'image',
    source: {
      type: 'base64',
      media_type: url.slice('data:'.length, url.indexOf(';')),
      data: url.slice(url.indexOf(',') + 1),
    },
  }));
  return [...images, { type: 'text', text: message.text.trim() ? message.text : '(no text)' }];
}

/** Signed thinking goes back unchanged, and in its place among the text and the calls. */
function assistantBlocks(
  message: MessageOf<'assistant'>,
  { provider, quirks }: Connection,
): WireBlock[] {
  const calls = message.calls.map((call) => ({
    type: 'tool_use',
    id: sendableId(call.id, 'plain'),
    name: call.name,
    input: argumentsIn(call.arguments) ?? {},
  }));
  const replayed = Blocks.safeParse(replayFor(message, provider, quirks) ?? []).data ?? [];
  const places = replayed.filter(({ type }) => type === 'tool_use');
  if (replayed.length > 0 && places.length === calls.length) {
    return replayed.map((block) =>
      places.includes(block) ? { ...block, ...calls.shift() } : block,
    );
  }
  const thinking = replayed.filter(({ type }) => type.endsWith('thinking'));
  return [
    ...thinking,
    ...(message.text.trim() ? [{ type: 'text', text: message.text }] : []),
    ...calls,
  ];
}

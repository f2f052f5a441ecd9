import { CACHE_MARKER, messagesToMark } from '../cache-markers';
import { canReason, familyOf } from '../family';
import { type Message, type MessageOf, type ModelRequest, mergeUserMessages } from '../model';
import type { Connection, Protocol } from '../protocol';
import { effortFor, optional, outputLimit, replayFor, sendableId } from '../quirks';
import { ChatReplay } from './reasoning';
import { ChatStream } from './stream';

type ChatMessage = { role: string; content: unknown } & Record<string, unknown>;

// Google says to send this signature for a call that Gemini did not make.
const NO_SIGNATURE = { google: { thought_signature: 'skip_thought_signature_validator' } };
const NOTED: Message = { role: 'assistant', text: 'Noted.', calls: [] };
const SHOW_THOUGHTS = { google: { thinking_config: { include_thoughts: true } } };

export const chatCompletions: Protocol = (request, connection) => {
  const { config, quirks, host } = connection;
  const isOpenAis = host === 'OpenAI' || familyOf(config.model).name === 'gpt';
  const isRouted = host === 'OpenRouter';
  const effort = effortFor(config, quirks);
  const limitField = (
    isOpenAis ? ['max_completion_tokens', 'max_tokens'] : ['max_tokens', 'max_completion_tokens']
  ).find((field) => !quirks.omit.includes(field));
  const options = {
    stream_options: { include_usage: true },
    temperature: config.temperature,
    ...(limitField && { [limitField]: outputLimit(quirks, config.maxOutputTokens, request.room) }),
    ...(isRouted ? { reasoning: effort && { effort } } : { reasoning_effort: effort }),
    // Gemini takes an effort or its own settings, but not both.
    extra_body: host === 'Gemini' && !effort && canReason(config.model) ? SHOW_THOUGHTS : undefined,
    prompt_cache_key: isOpenAis ? request.cacheKey : undefined,
    session_id: isRouted ? request.cacheKey : undefined,
  };
  const body: Record<string, unknown> = { model: config.model, stream: true };
  for (const [field, value] of Object.entries(options))
    body[field] = optional(quirks, field, value);
  if (request.tools.length > 0)
    body.tools = request.tools.map((tool) => ({ type: 'function', function: tool }));
  body.messages = wireMessages(request, connection);
  const stream = new ChatStream(request.onDelta, connection);
  return { vendor: 'openai', path: '/chat/completions', body, stream };
};

function wireMessages(request: ModelRequest, connection: Connection): ChatMessage[] {
  const { quirks } = connection;
  const merged = mergeUserMessages(request.messages);
  const history = quirks.noUserAfterTool ? withNoUserAfterTool(merged) : merged;
  const hasParts = optional(quirks, 'cache_control', quirks.needsCacheMarkers);
  const marked = hasParts ? messagesToMark(history) : [];
  const shaped = (wire: ChatMessage, isMarked: boolean): ChatMessage =>
    hasParts ? inParts(wire, isMarked) : wire;
  return [
    shaped({ role: 'system', content: request.system }, true),
    ...history.map((message) => shaped(wireMessage(message, connection), marked.includes(message))),
  ];
}

function withNoUserAfterTool(messages: Message[]): Message[] {
  return messages.flatMap((message, index) =>
    message.role === 'user' && messages[index - 1]?.role === 'tool' ? [NOTED, message] : message,
  );
}

/**
 * Only a content part takes a cache marker. Unmarked messages get parts too, so that a message
 * keeps its form when the marker moves on.
 */
function inParts(message: ChatMessage, isMarked: boolean): ChatMessage {
  const { role, content } = message;
  if (role === 'assistant') return message;
  const parts: object[] = Array.isArray(content) ? content : [{ type: 'text', text: content }];
  return {
    ...message,
    content: isMarked ? parts.with(-1, { ...parts.at(-1), ...CACHE_MARKER }) : parts,
  };
}

function wireMessage(message: Message, connection: Connection): ChatMessage {
  if (message.role === 'assistant') return assistantMessage(message, connection);
  if (message.role === 'tool') {
    const id = sendableId(message.callId, connection.quirks.callIds);
    return { role: 'tool', tool_call_id: id, content: message.text };
  }
  const images = (message.images ?? []).map((url) => ({ type: 'image_url', image_url: { url } }));
  const text = message.text ? [{ type: 'text', text: message.text }] : [];
  return { role: 'user', content: images.length > 0 ? [...text, ...images] : message.text };
}

function assistantMessage(
  message: MessageOf<'assistant'>,
  { provider, quirks }: Connection,
): ChatMessage {
  const data = replayFor(message, provider, quirks);
  const replay: ChatReplay = (data ? ChatReplay.safeParse(data).data : undefined) ?? {};
  const calls = message.calls.map((call, index) => ({
    id: sendableId(call.id, quirks.callIds),
    type: 'function',
    function: { name: call.name, arguments: call.arguments },
    extra_content:
      replay.extra_content?.[index] ??
      (quirks.needsSignatures && index === 0 ? NO_SIGNATURE : undefined),
  }));
  // Gateways turn an empty string into an empty block, which Claude refuses.
  const text = message.text.trim() ? message.text : null;
  const plain = {
    role: 'assistant',
    content: text,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
  if (!data && !quirks.needsReasoningContent) return plain;
  const thinking = replay.thinking && [
    { type: 'thinking', thinking: [{ type: 'text', text: replay.thinking }] },
    ...(text ? [{ type: 'text', text }] : []),
  ];
  const reasoning = replay.reasoning_content ?? (quirks.needsReasoningContent ? '' : undefined);
  return {
    ...plain,
    content: optional(quirks, 'thinking', thinking) ?? text,
    reasoning: optional(quirks, 'reasoning', replay.reasoning),
    reasoning_content: quirks.omit.includes('reasoning_content') ? undefined : reasoning,
    reasoning_details: optional(quirks, 'reasoning_details', replay.reasoning_details),
    thinking_blocks: optional(quirks, 'thinking_blocks', replay.thinking_blocks),
  };
}

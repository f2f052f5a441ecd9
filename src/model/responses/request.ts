import * as z from 'zod';

import { canReason } from '../family';
import type { Message } from '../model';
import type { Connection, Protocol } from '../protocol';
import { effortFor, optional, outputLimit, replayFor, sendableId } from '../quirks';
import { OutputItem, ResponseStream } from './stream';

const Items = z.array(OutputItem);

/**
 * OpenAI's Responses API, used statelessly: nothing is stored at the provider, and its reasoning
 * comes back sealed.
 */
export const responses: Protocol = (request, connection) => {
  const { config, quirks, provider } = connection;
  const wanted = effortFor(config, quirks);
  const reasons = wanted ? wanted !== 'none' : canReason(config.model);
  const effort = optional(quirks, 'reasoning.effort', wanted);
  const summary = optional(quirks, 'reasoning.summary', reasons ? 'auto' : undefined);
  const body = {
    model: config.model,
    instructions: request.system,
    tools: request.tools.map((tool) => ({ type: 'function', ...tool, strict: false })),
    stream: true,
    store: false,
    include: optional(quirks, 'include', ['reasoning.encrypted_content']),
    temperature: optional(quirks, 'temperature', config.temperature),
    reasoning: optional(quirks, 'reasoning', (effort || summary) && { effort, summary }),
    max_output_tokens: outputLimit(quirks, config.maxOutputTokens, request.room),
    prompt_cache_key: optional(quirks, 'prompt_cache_key', request.cacheKey),
    input: request.messages.flatMap((message) => wireItems(message, connection)),
  };
  const stream = new ResponseStream(request.onDelta, provider);
  return { vendor: 'openai', path: '/responses', body, stream };
};

function wireItems(message: Message, { provider, quirks }: Connection): object[] {
  if (message.role === 'tool') {
    const id = sendableId(message.callId, 'plain');
    return [{ type: 'function_call_output', call_id: id, output: message.text }];
  }
  if (message.role === 'user') {
    const images = (message.images ?? []).map((url) => ({
      type: 'input_image',
      image_url: url,
      detail: 'auto',
    }));
    return [{ role: 'user', content: [{ type: 'input_text', text: message.text }, ...images] }];
  }

  const calls = message.calls.map(({ id, ...call }) => ({
    type: 'function_call',
    call_id: sendableId(id, 'plain'),
    ...call,
  }));
  const replayed = Items.safeParse(replayFor(message, provider, quirks) ?? []).data ?? [];
  const places = replayed.filter(({ type }) => type === 'function_call');
  // A call that was read from the text is in the message's item too, and must not go twice.
  if (replayed.length === 0 || places.length !== calls.length) {
    const text = [{ type: 'output_text', text: message.text }];
    return [
      ...(message.text ? [{ type: 'message', role: 'assistant', content: text }] : []),
      ...calls,
    ];
  }
  return replayed.map((item) => (places.includes(item) ? { ...item, ...calls.shift() } : item));
}

import { sha256 } from '../util/hash';
import { ChatReplay, ChatStream } from './chat-stream';
import type { ModelConfig } from './config';
import type { Endpoint } from './endpoint';
import { type Message, type Model, type ModelRequest, mergeUserMessages } from './model';
import { adapting, knownQuirks, optional, type Quirks, withSendableImages } from './quirks';

type WireMessage = { role: string; content: unknown } & Record<string, unknown>;

export function chatCompletions(endpoint: Endpoint, config: ModelConfig): Model['complete'] {
  const quirks = knownQuirks(config.baseUrl, config.model);
  const provider = `chat ${config.baseUrl} ${config.model}`;
  return (request) =>
    adapting(quirks, async () => {
      const tools = request.tools.map((tool) => ({ type: 'function', function: tool }));
      const body = {
        model: config.model,
        messages: wireMessages(request, provider, quirks),
        tools: tools.length > 0 ? tools : undefined,
        stream: true,
        stream_options: optional(quirks, 'stream_options', { include_usage: true }),
        temperature: optional(quirks, 'temperature', config.temperature),
        reasoning_effort: optional(quirks, 'reasoning_effort', config.reasoningEffort),
      };
      const stream = new ChatStream(request.onDelta);
      await endpoint.stream('/chat/completions', body, config, request.signal, (event) =>
        stream.add(event),
      );
      return stream.finish(provider);
    });
}

function wireMessages(request: ModelRequest, provider: string, quirks: Quirks): WireMessage[] {
  const wire: WireMessage[] = [{ role: 'system', content: request.system }];
  for (const message of mergeUserMessages(withSendableImages(quirks, request.messages))) {
    if (quirks.noUserAfterTool && message.role === 'user' && wire.at(-1)?.role === 'tool') {
      wire.push({ role: 'assistant', content: 'Noted.' });
    }
    wire.push(wireMessage(message, provider, quirks));
  }
  if (quirks.needsCacheMarkers) [wire[0], wire.at(-1)].forEach(markForCache);
  return wire;
}

function wireMessage(message: Message, provider: string, quirks: Quirks): WireMessage {
  const wireId = (id: string): string => (quirks.nineCharacterIds ? sha256(id).slice(0, 9) : id);
  if (message.role === 'tool') {
    return { role: 'tool', tool_call_id: wireId(message.callId), content: message.text };
  }
  if (message.role === 'user') {
    const images = (message.images ?? []).map((url) => ({ type: 'image_url', image_url: { url } }));
    const content =
      images.length > 0 ? [{ type: 'text', text: message.text }, ...images] : message.text;
    return { role: 'user', content };
  }

  const replay =
    message.replay?.provider === provider
      ? ChatReplay.safeParse(message.replay.data).data
      : undefined;
  const reasoning = replay?.reasoning_content ?? (quirks.needsReasoningContent ? '' : undefined);
  const calls = message.calls.map((call, index) => ({
    id: wireId(call.id),
    type: 'function',
    function: { name: call.name, arguments: call.arguments },
    extra_content: replay?.extra_content?.[index] ?? undefined,
  }));
  return {
    role: 'assistant',
    content: message.text,
    tool_calls: calls.length > 0 ? calls : undefined,
    reasoning_content: quirks.omit.includes('reasoning_content') ? undefined : reasoning,
    reasoning_details: replay?.reasoning_details,
  };
}

function markForCache(message: WireMessage | undefined): void {
  if (typeof message?.content !== 'string') return;
  message.content = [{ type: 'text', text: message.content, cache_control: { type: 'ephemeral' } }];
}

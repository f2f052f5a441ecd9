import * as z from 'zod';
import type { ModelConfig } from './config';
import type { Endpoint } from './endpoint';
import { brokenStream, classify } from './errors';
import type { Message, Model, ModelRequest, Reply, Usage } from './model';
import { adapting, knownQuirks, optional, withSendableImages } from './quirks';

const OutputItem = z.looseObject({
  type: z.string(),
  call_id: z.string().optional(),
  name: z.string().optional(),
  arguments: z.string().optional(),
  content: z
    .array(z.looseObject({ text: z.string().optional(), refusal: z.string().optional() }))
    .nullish(),
});
type OutputItem = z.infer<typeof OutputItem>;

const WireUsage = z.object({
  input_tokens: z.number(),
  output_tokens: z.number(),
  input_tokens_details: z.object({ cached_tokens: z.number().nullish() }).nullish(),
});

const Event = z.looseObject({
  type: z.string(),
  delta: z.unknown().optional(),
  item: OutputItem.optional(),
  response: z
    .object({
      error: z.unknown().optional(),
      incomplete_details: z.object({ reason: z.string().nullish() }).nullish(),
      usage: WireUsage.nullish(),
    })
    .optional(),
});
type Event = z.infer<typeof Event>;

const CHANNELS: Record<string, 'text' | 'reasoning'> = {
  'response.output_text.delta': 'text',
  'response.refusal.delta': 'text',
  'response.reasoning_summary_text.delta': 'reasoning',
  'response.reasoning_text.delta': 'reasoning',
};

function usageOf(usage: z.infer<typeof WireUsage>): Usage {
  const cached = usage.input_tokens_details?.cached_tokens ?? 0;
  return { input: usage.input_tokens, output: usage.output_tokens, cached };
}

/** Calls are kept only as places: the history has their arguments, and may shorten them. */
function withoutArguments(item: OutputItem): OutputItem {
  return item.type === 'function_call' ? { ...item, arguments: '' } : item;
}

/** Assembles the events of one Responses stream into a reply. */
class ResponseStream {
  private readonly items: OutputItem[] = [];
  private readonly streamed = { text: '', reasoning: '' };
  private last: Event | undefined;

  constructor(private readonly onDelta: ModelRequest['onDelta']) {}

  add(raw: unknown): boolean {
    const event = Event.parse(raw);
    const { type, delta, item } = event;
    const channel = CHANNELS[type];
    if (channel && typeof delta === 'string') {
      this.streamed[channel] += delta;
      this.onDelta(channel, delta);
    } else if (type === 'response.output_item.done' && item) {
      this.items.push(item);
    } else if (type === 'response.failed' || type === 'error') {
      const body = JSON.stringify(event.response?.error ?? event);
      throw classify({ message: body, body });
    } else if (type === 'response.completed' || type === 'response.incomplete') {
      this.last = event;
    }
    // Reasoning can go on in silence for minutes, so it does not start the idle deadline.
    return delta !== undefined && channel !== 'reasoning';
  }

  finish(provider: string): Reply {
    if (!this.last) throw brokenStream('cut off before its end');
    const { usage, incomplete_details: incomplete } = this.last.response ?? {};
    if (incomplete?.reason === 'content_filter') {
      throw classify({ status: 400, message: 'a content filter ended the reply', body: '' });
    }
    const ofType = (type: string): OutputItem[] => this.items.filter((item) => item.type === type);
    const parts = ofType('message').flatMap(({ content }) => content ?? []);
    const cut = this.last.type === 'response.incomplete';
    return {
      text: parts.map((part) => part.text ?? part.refusal).join('\n\n') || this.streamed.text,
      reasoning: this.streamed.reasoning,
      calls: ofType('function_call').map((item) => ({
        id: item.call_id ?? 'call',
        name: item.name ?? '',
        arguments: item.arguments ?? '',
      })),
      cut,
      usage: usage ? usageOf(usage) : undefined,
      replay: cut ? undefined : { provider, data: this.items.map(withoutArguments) },
    };
  }
}

function wireItems(message: Message, provider: string): object[] {
  if (message.role === 'tool') {
    return [{ type: 'function_call_output', call_id: message.callId, output: message.text }];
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
    call_id: id,
    ...call,
  }));
  const replayed =
    message.replay?.provider === provider
      ? z.array(OutputItem).safeParse(message.replay.data).data
      : undefined;
  const text = message.text ? [{ role: 'assistant', content: message.text }] : [];
  if (!replayed?.length) return [...text, ...calls];
  const items = replayed.map((item) =>
    item.type === 'function_call' ? { ...item, ...calls.shift() } : item,
  );
  return [...items, ...calls];
}

/** Stateless: nothing is stored at the provider, and its reasoning comes back sealed. */
export function responses(endpoint: Endpoint, config: ModelConfig): Model['complete'] {
  const quirks = knownQuirks(config.baseUrl, config.model);
  const provider = `responses ${config.baseUrl} ${config.model}`;
  return (request) =>
    adapting(quirks, async () => {
      const effort = optional(quirks, 'reasoning.effort', config.reasoningEffort);
      const body = {
        model: config.model,
        instructions: request.system,
        input: withSendableImages(quirks, request.messages).flatMap((message) =>
          wireItems(message, provider),
        ),
        tools: request.tools.map((tool) => ({ type: 'function', ...tool, strict: false })),
        stream: true,
        store: false,
        include: optional(quirks, 'include', ['reasoning.encrypted_content']),
        temperature: optional(quirks, 'temperature', config.temperature),
        reasoning: effort && { effort, summary: optional(quirks, 'reasoning.summary', 'auto') },
      };
      const stream = new ResponseStream(request.onDelta);
      await endpoint.stream('/responses', body, config, request.signal, (event) =>
        stream.add(event),
      );
      return stream.finish(provider);
    });
}

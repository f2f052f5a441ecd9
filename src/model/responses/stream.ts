import * as z from 'zod';
import { newId } from '../../util/hash';
import type { ReplyStream } from '../endpoint';
import { brokenStream } from '../errors';
import { isCutBy } from '../finish';
import type { ModelRequest, Reply, Usage } from '../model';
import { classifyEvent } from '../refusals';

const Parts = z
  .array(z.looseObject({ text: z.string().nullish(), refusal: z.string().nullish() }))
  .nullish();

export const OutputItem = z.looseObject({
  type: z.string(),
  call_id: z.string().nullish(),
  name: z.string().nullish(),
  arguments: z.string().nullish(),
  content: Parts,
  summary: Parts,
});
export type OutputItem = z.infer<typeof OutputItem>;

const Count = z.number().nullish().catch(undefined);
const WireUsage = z.object({
  input_tokens: z.number(),
  output_tokens: z.number(),
  input_tokens_details: z.object({ cached_tokens: Count, cache_write_tokens: Count }).nullish(),
  cost: Count,
});

const Event = z.looseObject({
  type: z.string(),
  delta: z.unknown().optional(),
  item: OutputItem.optional(),
  response: z
    .object({
      status: z.string().nullish(),
      error: z.unknown().optional(),
      incomplete_details: z.object({ reason: z.string().nullish() }).nullish(),
      output: z.array(OutputItem).nullish().catch(undefined),
      usage: WireUsage.nullish().catch(undefined),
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
  const { cached_tokens: cached, cache_write_tokens: cacheWrites } =
    usage.input_tokens_details ?? {};
  return {
    input: usage.input_tokens,
    output: usage.output_tokens,
    cached: cached ?? 0,
    ...(cacheWrites ? { cacheWrites } : {}),
    cost: usage.cost ?? undefined,
  };
}

/** Calls are kept only as placeholders: the history has their arguments, and may shorten them. */
function withoutArguments(item: OutputItem): OutputItem {
  return item.type === 'function_call' ? { ...item, arguments: '' } : item;
}

export class ResponseStream implements ReplyStream {
  mayPause = true;
  private readonly items: OutputItem[] = [];
  private readonly streamed = { text: '', reasoning: '' };
  private last: Event | undefined;

  constructor(
    private readonly onDelta: ModelRequest['onDelta'],
    private readonly provider: string,
  ) {}

  get isOver(): boolean {
    return this.last !== undefined;
  }

  add(raw: unknown): number {
    const event = Event.parse(raw);
    const { type, delta, item } = event;
    const channel = CHANNELS[type];
    // Outside text and calls, reasoning can go on in silence for minutes.
    this.mayPause = delta === undefined || channel === 'reasoning';
    if (channel && typeof delta === 'string') {
      this.show(channel, delta);
    } else if (type === 'response.reasoning_summary_part.added' && this.streamed.reasoning) {
      this.show('reasoning', '\n\n');
    } else if (type === 'response.output_item.done' && item) {
      this.items.push(item);
    } else if (type === 'response.failed' || type === 'error') {
      throw classifyEvent(event.response?.error ?? event);
    } else if (type === 'response.completed' || type === 'response.incomplete') {
      this.last = event;
    }
    return typeof delta === 'string' ? delta.length : Number(item !== undefined);
  }

  finish(): Reply {
    if (!this.last) throw brokenStream('cut off before its end');
    const { status, usage, incomplete_details: incomplete, output } = this.last.response ?? {};
    // Some gateways end with `completed`, whatever the status.
    const isIncomplete = this.last.type === 'response.incomplete';
    const cut = isCutBy(
      incomplete?.reason || (isIncomplete ? 'incomplete' : status || 'completed'),
    );
    // Gateways also leave items out of the stream, and list them only at its end.
    const items = output && output.length > this.items.length ? output : this.items;
    const ofType = (type: string): OutputItem[] => items.filter((item) => item.type === type);
    const parts = ofType('message').flatMap(({ content }) => content ?? []);
    const summaries = ofType('reasoning').flatMap(({ summary }) => summary ?? []);
    return {
      text: parts.map((part) => part.text ?? part.refusal).join('\n\n') || this.streamed.text,
      reasoning: this.streamed.reasoning || summaries.map(({ text }) => text).join('\n\n'),
      calls: ofType('function_call').map((item) => ({
        id: item.call_id || `call_${newId()}`,
        name: item.name ?? '',
        arguments: item.arguments ?? '',
      })),
      cut,
      usage: usage ? usageOf(usage) : undefined,
      replay: cut ? undefined : { provider: this.provider, data: items.map(withoutArguments) },
    };
  }

  private show(channel: 'text' | 'reasoning', delta: string): void {
    this.streamed[channel] += delta;
    this.onDelta(channel, delta);
  }
}

import * as z from 'zod';
import { newId } from '../../util/hash';
import type { ReplyStream } from '../endpoint';
import { brokenStream } from '../errors';
import { isCutBy } from '../finish';
import type { ModelRequest, Reply, ToolCall, Usage } from '../model';
import type { Connection } from '../protocol';

const Text = z.string().nullish();

export const MessageBlock = z.object({
  type: z.string(),
  text: Text,
  thinking: Text,
  signature: Text,
  /** This holds the content of redacted thinking. */
  data: Text,
  id: Text,
  name: Text,
  input: z.unknown().optional(),
});
export type MessageBlock = z.infer<typeof MessageBlock>;

const Count = z.number().nullish().catch(undefined);
const WireUsage = z.object({
  input_tokens: Count,
  output_tokens: Count,
  cache_read_input_tokens: Count,
  cache_creation_input_tokens: Count,
  cost: Count,
});
type WireUsage = z.infer<typeof WireUsage>;

const Delta = z.object({
  text: Text,
  thinking: Text,
  signature: Text,
  partial_json: Text,
  stop_reason: Text,
  stop_details: z.object({ category: Text, explanation: Text }).nullish().catch(undefined),
});

const Event = z.object({
  type: z.string(),
  index: z.number().nullish(),
  message: z.object({ usage: WireUsage.nullish() }).nullish(),
  content_block: MessageBlock.nullish(),
  delta: Delta.nullish(),
  usage: WireUsage.nullish(),
});

type OpenBlock = MessageBlock & { json: string };

/** In the Messages API, `input_tokens` leaves out what was read from the cache or written to it. */
function usageOf(usage: WireUsage): Usage {
  const cached = usage.cache_read_input_tokens ?? 0;
  const cacheWrites = usage.cache_creation_input_tokens ?? 0;
  return {
    input: (usage.input_tokens ?? 0) + cached + cacheWrites,
    output: usage.output_tokens ?? 0,
    cached,
    ...(cacheWrites ? { cacheWrites } : {}),
    cost: usage.cost ?? undefined,
  };
}

function callOf({ id, name, json, input }: OpenBlock): ToolCall {
  return {
    id: id || `call_${newId()}`,
    name: name ?? '',
    arguments: json || JSON.stringify(input ?? {}),
  };
}

/** Calls are kept only as placeholders: the history has their arguments, and may shorten them. */
function keptOf({ type, text, thinking, signature, data }: OpenBlock): MessageBlock[] {
  if (type === 'thinking') return [{ type, thinking: thinking ?? '', signature: signature ?? '' }];
  if (type === 'redacted_thinking') return [{ type, data }];
  if (type === 'text') return text?.trim() ? [{ type, text }] : [];
  return type === 'tool_use' ? [{ type }] : [];
}

export class MessageStream implements ReplyStream {
  isOver = false;
  private readonly blocks: OpenBlock[] = [];
  private readonly byIndex = new Map<number, OpenBlock>();
  private usage: WireUsage | undefined;
  private stopReason: string | undefined;
  private explanation: string | undefined;
  private isWriting = false;
  private isInBlock = false;
  private text = '';
  private lastShown: OpenBlock | undefined;

  constructor(
    private readonly onDelta: ModelRequest['onDelta'],
    private readonly connection: Connection,
    /** The thinking holds only notes for the user, and so counts as text. */
    private readonly hasNotes: boolean,
  ) {}

  /** Thinking may be hidden, and a gateway may hold back a call whatever the request says. */
  get mayPause(): boolean {
    return !this.isWriting && !this.stopReason;
  }

  add(raw: unknown): number {
    const { type, index, message, content_block: block, delta, usage } = Event.parse(raw);
    // The counts are running totals, and an event may leave some out or give them as 0.
    for (const [name, count] of Object.entries(usage ?? message?.usage ?? {})) {
      if (count) this.usage = { ...this.usage, [name]: count };
    }
    this.stopReason = delta?.stop_reason || this.stopReason;
    this.explanation ??=
      delta?.stop_details?.explanation ?? delta?.stop_details?.category ?? undefined;
    this.isOver ||= type === 'message_stop';
    this.isWriting = typeof delta?.text === 'string';
    if (type.startsWith('content_block_')) this.isInBlock = type !== 'content_block_stop';
    if (type === 'content_block_start' && block) {
      const open = { ...block, text: '', thinking: '', json: '' };
      this.blocks.push(open);
      this.byIndex.set(index ?? 0, open);
      return 1 + this.extend(open, { text: block.text, thinking: block.thinking });
    }
    if (type !== 'content_block_delta' || !delta) return 0;
    const open = this.byIndex.get(index ?? 0);
    if (!open) throw brokenStream('malformed');
    return this.extend(open, delta);
  }

  finish(): Reply {
    if (!this.stopReason && (!this.isOver || this.isInBlock))
      throw brokenStream('cut off before its end');
    const { blocks } = this;
    const cut = isCutBy(this.stopReason ?? 'end_turn', this.explanation);
    // Thinking that was cut has no signature.
    const kept = blocks.flatMap(keptOf).filter(({ signature }) => !cut || signature !== '');
    const hasThought = kept.some(({ type }) => type.endsWith('thinking'));
    return {
      text: this.text,
      reasoning: this.hasNotes ? '' : blocks.flatMap(({ thinking }) => thinking || []).join('\n\n'),
      calls: blocks.filter(({ type }) => type === 'tool_use').map(callOf),
      cut,
      usage: this.usage && usageOf(this.usage),
      replay: hasThought ? { provider: this.connection.provider, data: kept } : undefined,
    };
  }

  private extend(block: OpenBlock, delta: z.infer<typeof Delta>): number {
    const text = delta.text ?? '';
    const thinking = delta.thinking ?? '';
    const json = delta.partial_json ?? '';
    block.text += text;
    block.thinking += thinking;
    block.json += json;
    if (delta.signature) block.signature = (block.signature ?? '') + delta.signature;
    if (thinking && this.hasNotes) this.show(block, thinking);
    else if (thinking) this.onDelta('reasoning', thinking);
    if (text) this.show(block, text);
    return text.length + thinking.length + json.length;
  }

  /** A note is a paragraph of its own. */
  private show(block: OpenBlock, text: string): void {
    const { lastShown: last = block } = this;
    const shown = last !== block && (last.thinking || block.thinking) ? `\n\n${text}` : text;
    this.lastShown = block;
    this.text += shown;
    this.onDelta('text', shown);
  }
}

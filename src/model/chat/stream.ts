import * as z from 'zod';
import { sum } from '../../util/lists';
import type { ReplyStream } from '../endpoint';
import { brokenStream } from '../errors';
import { isCutBy } from '../finish';
import type { ModelRequest, Reply, Usage } from '../model';
import type { Connection } from '../protocol';
import { classifyEvent } from '../refusals';
import { CallDelta, Calls } from './calls';
import { Reasoning, ReasoningDelta } from './reasoning';

const TextPart = z.object({ text: z.string().nullish() });
const ContentPart = TextPart.extend({
  thinking: z.union([z.string(), z.array(TextPart)]).nullish(),
});
type ContentPart = z.infer<typeof ContentPart>;

const Delta = ReasoningDelta.extend({
  content: z.union([z.string(), z.array(ContentPart)]).nullish(),
  refusal: z.string().nullish(),
  tool_calls: z.array(CallDelta).nullish(),
});

const Count = z.number().nullish().catch(undefined);
const WireUsage = z.object({
  prompt_tokens: Count,
  completion_tokens: Count,
  total_tokens: Count,
  prompt_tokens_details: z.object({ cached_tokens: Count, cache_write_tokens: Count }).nullish(),
  prompt_cache_hit_tokens: Count,
  cache_creation_input_tokens: Count,
  cost: Count,
});

const Chunk = z.object({
  choices: z
    .array(
      z.object({
        delta: Delta.nullish(),
        finish_reason: z.string().nullish(),
        error: z.unknown().optional(),
      }),
    )
    .nullish(),
  usage: WireUsage.nullish(),
  system_fingerprint: z.unknown().optional(),
});
// This schema runs for every token. It is compiled on first use, to keep start-up quick.
let CompiledChunk: typeof Chunk | undefined;

function usageOf(usage: z.infer<typeof WireUsage>): Usage {
  const input = usage.prompt_tokens ?? 0;
  const details = usage.prompt_tokens_details;
  const cacheWrites = details?.cache_write_tokens ?? usage.cache_creation_input_tokens;
  return {
    input,
    // Gemini and Grok count reasoning only in the total.
    output: Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - input),
    cached: details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0,
    ...(cacheWrites ? { cacheWrites } : {}),
    cost: usage.cost ?? undefined,
  };
}

function textOf(parts: string | ContentPart[] | null | undefined): string {
  return typeof parts === 'string' ? parts : (parts ?? []).map(({ text }) => text).join('');
}

export class ChatStream implements ReplyStream {
  // Usage may follow the finish reason, so only the end mark ends the stream.
  readonly isOver = false;
  private text = '';
  private readonly reasoning = new Reasoning();
  private readonly calls = new Calls();
  private usage: Usage | undefined;
  private finishReason: string | undefined;
  private chunks = 0;

  constructor(
    private readonly onDelta: ModelRequest['onDelta'],
    private readonly connection: Connection,
  ) {}

  get mayPause(): boolean {
    return Boolean(this.connection.quirks.holdsBackCalls) && !this.finishReason;
  }

  add(event: unknown): number {
    CompiledChunk ??= z.compile(Chunk);
    const { choices, usage, system_fingerprint: fingerprint } = CompiledChunk.parse(event);
    this.chunks++;
    if (fingerprint === 'fp_ollama') this.connection.quirks.holdsBackCalls = true;
    if (usage) this.usage = usageOf(usage);
    const choice = choices?.[0];
    if (choice?.error) throw classifyEvent(choice.error);
    this.finishReason = choice?.finish_reason || this.finishReason;
    return choice?.delta ? this.addDelta(choice.delta) : 0;
  }

  finish(hasEndMark: boolean): Reply {
    if (this.chunks === 0) throw brokenStream('empty, or not an event stream');
    if (!this.finishReason && !hasEndMark) throw brokenStream('cut off before its end');
    const data = this.reasoning.replay(this.calls.extras);
    return {
      text: this.text,
      reasoning: this.reasoning.text,
      calls: this.calls.finish(),
      cut: isCutBy(this.finishReason ?? 'stop'),
      usage: this.usage,
      replay: data && { provider: this.connection.provider, data },
    };
  }

  private addDelta(delta: z.infer<typeof Delta>): number {
    const { content } = delta;
    const text = textOf(content) + (delta.refusal ?? '');
    const thinking = Array.isArray(content) ? content.map((part) => textOf(part.thinking)) : [];
    const reasoning = this.reasoning.add(delta, thinking.join(''));
    this.text += text;
    if (reasoning) this.onDelta('reasoning', reasoning);
    if (text) this.onDelta('text', text);
    const inCalls = sum((delta.tool_calls ?? []).map((call) => this.calls.add(call)));
    return text.length + reasoning.length + inCalls;
  }
}

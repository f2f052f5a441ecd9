import * as z from 'zod';
import { newId } from '../util/hash';
import { brokenStream, classify } from './errors';
import type { ModelRequest, Reply, ToolCall, Usage } from './model';

const CallDelta = z.object({
  index: z.number().nullish(),
  id: z.string().nullish(),
  function: z
    .object({
      name: z.string().nullish(),
      arguments: z.union([z.string(), z.looseObject({})]).nullish(),
    })
    .nullish(),
  extra_content: z.unknown().optional(),
});
type CallDelta = z.infer<typeof CallDelta>;

const Delta = z.object({
  content: z.union([z.string(), z.array(z.object({ text: z.string().nullish() }))]).nullish(),
  refusal: z.string().nullish(),
  reasoning: z.string().nullish(),
  reasoning_content: z.string().nullish(),
  reasoning_details: z.array(z.unknown()).nullish(),
  tool_calls: z.array(CallDelta).nullish(),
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
  usage: z
    .object({
      prompt_tokens: z.number().nullish(),
      completion_tokens: z.number().nullish(),
      prompt_tokens_details: z.object({ cached_tokens: z.number().nullish() }).nullish(),
      prompt_cache_hit_tokens: z.number().nullish(),
      cost: z.number().nullish().catch(undefined),
    })
    .nullish(),
});

/** What a Chat Completions provider wants back: fields of the message, and of each call. */
export const ChatReplay = z.object({
  reasoning_content: z.string().optional(),
  reasoning_details: z.array(z.unknown()).optional(),
  extra_content: z.array(z.unknown()).optional(),
});
export type ChatReplay = z.infer<typeof ChatReplay>;

interface PartialCall extends ToolCall {
  index: number | undefined;
  extra?: unknown;
}

/** Assembles the chunks of one Chat Completions stream into a reply. */
export class ChatStream {
  private text = '';
  private reasoning = '';
  private readonly calls: PartialCall[] = [];
  private readonly replay: ChatReplay = {};
  private usage: Usage | undefined;
  private finishReason: string | undefined;
  private chunks = 0;

  constructor(private readonly onDelta: ModelRequest['onDelta']) {}

  /** Says whether the chunk held a token. */
  add(event: unknown): boolean {
    const { choices, usage } = Chunk.parse(event);
    this.chunks++;
    if (usage) {
      this.usage = {
        input: usage.prompt_tokens ?? 0,
        output: usage.completion_tokens ?? 0,
        cached: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0,
        cost: usage.cost ?? undefined,
      };
    }
    const choice = choices?.[0];
    if (choice?.finish_reason === 'error') {
      const body = JSON.stringify(choice.error ?? 'an error in mid-reply');
      throw classify({ message: body, body });
    }
    this.finishReason = choice?.finish_reason || this.finishReason;
    return choice?.delta ? this.addDelta(choice.delta) : false;
  }

  finish(provider: string): Reply {
    if (this.chunks === 0) throw brokenStream('empty, or not an event stream');
    if (!this.finishReason) throw brokenStream('cut off before its end');
    if (this.finishReason === 'content_filter') {
      throw classify({ status: 400, message: 'a content filter ended the reply', body: '' });
    }
    if (this.calls.some(({ extra }) => extra)) {
      this.replay.extra_content = this.calls.map(({ extra }) => extra ?? null);
    }
    return {
      text: this.text,
      reasoning: this.reasoning,
      calls: this.calls.map(({ id, name, arguments: args }) => ({
        id: id || `call_${newId()}`,
        name,
        arguments: args,
      })),
      cut: this.finishReason === 'length',
      usage: this.usage,
      replay: Object.keys(this.replay).length > 0 ? { provider, data: this.replay } : undefined,
    };
  }

  private addDelta(delta: z.infer<typeof Delta>): boolean {
    const { content, reasoning_content: replayed, reasoning_details: details } = delta;
    const parts = Array.isArray(content) ? content.map((part) => part.text) : [content];
    const text = [...parts, delta.refusal].join('');
    const reasoning = replayed || delta.reasoning || '';
    this.text += text;
    this.reasoning += reasoning;
    if (typeof replayed === 'string') {
      this.replay.reasoning_content = (this.replay.reasoning_content ?? '') + replayed;
    }
    if (details?.length) {
      this.replay.reasoning_details ??= [];
      this.replay.reasoning_details.push(...details);
    }
    for (const call of delta.tool_calls ?? []) this.addCall(call);
    if (reasoning) this.onDelta('reasoning', reasoning);
    if (text) this.onDelta('text', text);
    return Boolean(text || reasoning || delta.tool_calls?.length);
  }

  private addCall(delta: CallDelta): void {
    const call = this.callFor(delta);
    const args = delta.function?.arguments ?? '';
    call.name ||= delta.function?.name ?? '';
    call.arguments += typeof args === 'string' ? args : JSON.stringify(args);
    call.extra ??= delta.extra_content;
  }

  /** Servers leave out the index or the id, or give every call the same one. */
  private callFor(delta: CallDelta): PartialCall {
    const index = delta.index ?? undefined;
    const open = this.calls.findLast(
      (call) =>
        (index === undefined || call.index === index) &&
        (!delta.id || !call.id || call.id === delta.id),
    );
    const namesAnother =
      !delta.id && delta.function?.name && open?.name && open.arguments.trimEnd().endsWith('}');
    if (open && !namesAnother) {
      open.id ||= delta.id ?? '';
      return open;
    }
    const call = { id: delta.id ?? '', name: '', arguments: '', index };
    this.calls.push(call);
    return call;
  }
}

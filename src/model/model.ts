import * as z from 'zod';

export const ToolCall = z.object({ id: z.string(), name: z.string(), arguments: z.string() });
export type ToolCall = z.infer<typeof ToolCall>;

export const Usage = z.object({
  input: z.number(),
  output: z.number(),
  cached: z.number(),
  /** In US dollars, where the price is known. */
  cost: z.number().optional(),
});
export type Usage = z.infer<typeof Usage>;

/** Opaque fields that a provider wants back unchanged, and that no other provider may see. */
export const Replay = z.object({ provider: z.string(), data: z.unknown() });
export type Replay = z.infer<typeof Replay>;

export type Message =
  | { role: 'user'; text: string; images?: string[] }
  | { role: 'assistant'; text: string; calls: ToolCall[]; replay?: Replay }
  | { role: 'tool'; callId: string; text: string };

export interface ToolSpec {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
}

export interface ModelRequest {
  system: string;
  messages: Message[];
  tools: ToolSpec[];
  signal: AbortSignal;
  onDelta(channel: 'text' | 'reasoning', delta: string): void;
}

export interface Reply {
  text: string;
  reasoning: string;
  calls: ToolCall[];
  /** The output limit ended the reply early. */
  cut: boolean;
  usage?: Usage;
  replay?: Replay;
}

export interface Model {
  readonly name: string;
  /** Resolves only with a whole reply. Anything less is a `ModelError`. */
  complete(request: ModelRequest): Promise<Reply>;
  /** The context window in tokens, if the server tells. */
  contextWindow(signal: AbortSignal): Promise<number | undefined>;
}

export function addUsage(total: Usage, more: Usage | undefined): Usage {
  if (!more) return total;
  return {
    input: total.input + more.input,
    output: total.output + more.output,
    cached: total.cached + more.cached,
    cost: more.cost === undefined ? total.cost : (total.cost ?? 0) + more.cost,
  };
}

export const NO_USAGE: Usage = { input: 0, output: 0, cached: 0 };

/** Some servers insist that roles alternate. */
export function mergeUserMessages(messages: Message[]): Message[] {
  const merged: Message[] = [];
  for (const message of messages) {
    const last = merged.at(-1);
    if (message.role === 'user' && last?.role === 'user') {
      const images = [...(last.images ?? []), ...(message.images ?? [])];
      merged[merged.length - 1] = { role: 'user', text: `${last.text}\n\n${message.text}`, images };
    } else {
      merged.push(message);
    }
  }
  return merged;
}

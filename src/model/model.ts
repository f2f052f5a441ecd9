import * as z from 'zod';
import { parseJson } from '../util/text';

export const ToolCall = z.object({ id: z.string(), name: z.string(), arguments: z.string() });
export type ToolCall = z.infer<typeof ToolCall>;

export const Usage = z.object({
  /** This counts all input tokens, cached or not. */
  input: z.number(),
  /** This count includes reasoning tokens. */
  output: z.number(),
  cached: z.number(),
  /** The input that went into the cache, where that costs extra. */
  cacheWrites: z.number().optional(),
  /** The cost is in US dollars, and is set where the price is known. */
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

export type MessageOf<Role extends Message['role']> = Extract<Message, { role: Role }>;

export interface ToolSpec {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
}

/** The space that a request has in the context window, in tokens. */
export interface Room {
  window: number;
  /** What the request leaves of the window. */
  left: number;
  /** The output limit, once a reply has needed a higher one. */
  raisedLimit?: number;
}

export interface ModelRequest {
  system: string;
  messages: Message[];
  tools: ToolSpec[];
  signal: AbortSignal;
  onDelta(channel: 'text' | 'reasoning', delta: string): void;
  /** This key is the same for all requests of a chat, so that they are routed to the same cache. */
  cacheKey?: string;
  room?: Room;
}

export interface Reply {
  text: string;
  reasoning: string;
  calls: ToolCall[];
  /** The reply ended early, most often at the output limit. */
  cut: boolean;
  /** The text holds a tool call that cannot be run as it is. */
  hasStrayCall?: boolean;
  usage?: Usage;
  replay?: Replay;
}

export interface Model {
  readonly name: string;
  /** The server is known to refuse a request that is too large, and never to drop part of it. */
  readonly refusesOverflow?: boolean;
  /** Resolves only with a whole reply. Anything less is a `ModelError`. */
  complete(request: ModelRequest): Promise<Reply>;
  /** The context window in tokens, if it can be found out. */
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

// Deeper values parse, and then overflow the stack of whatever walks them.
const MAX_DEPTH = 100;

function isTooDeep(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth > MAX_DEPTH || Object.values(value).some((inner) => isTooDeep(inner, depth + 1));
}

/** Returns undefined unless the text is one JSON object. */
export function argumentsIn(json: string): Record<string, unknown> | undefined {
  const args = parseJson(json);
  const isObject = typeof args === 'object' && args !== null && !Array.isArray(args);
  return isObject && !isTooDeep(args, 0) ? (args as Record<string, unknown>) : undefined;
}

/** Equal calls get the same key, whatever the order of their arguments. */
export function callKey({ name, arguments: json }: ToolCall): string {
  const args = Object.entries(argumentsIn(json) ?? { json });
  return JSON.stringify([name, args.sort(([a], [b]) => (a < b ? -1 : 1))]);
}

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

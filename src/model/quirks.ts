import { sha256 } from '../util/hash';
import type { ModelConfig } from './config';
import { canReason, familyOf } from './family';
import type { Message, MessageOf, Room } from './model';
import { providerAt } from './providers';

/**
 * How one model at one server departs from its protocol. Some quirks are known in advance, and the
 * rest are learned from refusals.
 */
export interface Quirks {
  /** Request fields that the server refuses. */
  omit: string[];
  /** Replays and lists of images that the server has refused. */
  refused: WeakSet<object>;
  callIds?: 'plain' | 'nine-characters';
  noUserAfterTool?: boolean;
  /** Every assistant message needs `reasoning_content`, even an empty one. */
  needsReasoningContent?: boolean;
  /** Every step's calls need a thought signature, even those of another model. */
  needsSignatures?: boolean;
  /** Nothing is cached unless the request marks where. */
  needsCacheMarkers?: boolean;
  /** A call arrives whole, after a silence as long as it took to write. */
  holdsBackCalls?: boolean;
  /** Thinking takes a number of tokens, and not an effort. */
  needsThinkingBudget?: boolean;
  /** Reasoning cannot be turned off. */
  alwaysReasons?: boolean;
  /** What the model says between its calls comes as thinking, and only if the request asks for it. */
  sendsNotes?: boolean;
  /** The highest output limit that the server accepts. */
  maxOutput?: number;
}

// The Responses API accepts no lower output limit.
const MIN_OUTPUT_TOKENS = 16;

export function knownQuirks({ baseUrl, model }: ModelConfig): Quirks {
  const { name, version = 5 } = familyOf(model);
  const provider = providerAt(baseUrl)?.name;
  const isMistral = new URL(baseUrl).hostname === 'api.mistral.ai';
  const needsPlainIds = name === 'gpt' || name === 'claude' || provider === 'Azure';
  const isLateClaude = name === 'claude' && (version >= 5.5 || /fable|mythos/i.test(model));
  return {
    omit: isMistral ? ['stream_options', 'reasoning_content'] : [],
    refused: new WeakSet(),
    callIds: isMistral ? 'nine-characters' : needsPlainIds ? 'plain' : undefined,
    noUserAfterTool: isMistral,
    needsReasoningContent: provider === 'DeepSeek',
    needsSignatures: provider === 'Gemini',
    needsCacheMarkers: name === 'claude' || (name === 'qwen' && provider === 'OpenRouter'),
    holdsBackCalls: name === 'claude' || name === 'gemini',
    needsThinkingBudget: name !== 'claude' || version < 4.6,
    alwaysReasons: isLateClaude,
    sendsNotes: isLateClaude,
  };
}

/** The value to send for an optional field: nothing if it is unset or the server refuses it. */
export function optional<T>(
  quirks: Quirks,
  field: string,
  value: T | null | undefined,
): T | undefined {
  return quirks.omit.includes(field) || value === '' ? undefined : (value ?? undefined);
}

/** An id that another provider made may be too long for this one, or hold other characters. */
export function sendableId(id: string, form: Quirks['callIds']): string {
  if (form === 'nine-characters') return sha256(id).slice(0, 9);
  return form === 'plain' && !/^[\w-]{1,40}$/.test(id) ? `call_${sha256(id).slice(0, 24)}` : id;
}

/** Returns the output limit to send, or undefined to leave it to the server. */
export function outputLimit(
  quirks: Quirks,
  stated: number | null | undefined,
  room: Room | undefined,
): number | undefined {
  const wanted = Math.max(stated ?? 0, room?.raisedLimit ?? 0);
  if (wanted === 0) return undefined;
  const left = Math.max(room?.left ?? wanted, MIN_OUTPUT_TOKENS);
  return Math.min(wanted, left, quirks.maxOutput ?? wanted);
}

/** What this provider wants back with one of its own messages. */
export function replayFor(
  { replay }: MessageOf<'assistant'>,
  provider: string,
  quirks: Quirks,
): unknown {
  return replay?.provider === provider && !quirks.refused.has(replay) ? replay.data : undefined;
}

/** Replaces unsendable images with a note, or they would make every later request fail. */
export function withoutImages(
  messages: Message[],
  isUnsendable: (images: string[]) => boolean,
): Message[] {
  const note = '[An image was attached, which you cannot see. Say so.]';
  return messages.map((message) =>
    message.role === 'user' && message.images?.length && isUnsendable(message.images)
      ? { role: 'user', text: `${message.text}\n${note}` }
      : message,
  );
}

/**
 * Returns the effort to ask for. A temperature rules reasoning out, so with one set, reasoning is
 * not turned on by default.
 */
export function effortFor(
  { model, reasoningEffort, temperature }: ModelConfig,
  quirks: Quirks,
): string | undefined {
  // Without a stated effort, such a model would take its default, which may be high.
  if (reasoningEffort === 'none' && quirks.alwaysReasons) return 'low';
  const { name, version = 0 } = familyOf(model);
  const isOffByDefault = name === 'claude' || (name === 'gpt' && version >= 5.1);
  const isAsked = isOffByDefault && canReason(model) && temperature == null;
  return reasoningEffort || (isAsked ? 'medium' : undefined);
}

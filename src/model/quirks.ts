import { ModelError } from './errors';
import type { Message } from './model';

export interface Quirks {
  /** Request fields that the server refuses. */
  omit: string[];
  nineCharacterIds?: boolean;
  noUserAfterTool?: boolean;
  /** Every assistant message needs `reasoning_content`, even an empty one. */
  needsReasoningContent?: boolean;
  /** Nothing is cached unless the request marks where. */
  needsCacheMarkers?: boolean;
  noImages?: boolean;
}

const KNOWN: { server: RegExp; quirks: Partial<Quirks> }[] = [
  {
    server: /api\.mistral\.ai/,
    quirks: {
      nineCharacterIds: true,
      noUserAfterTool: true,
      omit: ['stream_options', 'reasoning_content'],
    },
  },
  { server: /api\.deepseek\.com/, quirks: { needsReasoningContent: true } },
  { server: /openrouter\.ai.* anthropic\//, quirks: { needsCacheMarkers: true } },
];

// Behind a gateway the host says nothing, so the same quirks are also learned from refusals.
const LEARNED: { refusal: RegExp; quirk: Exclude<keyof Quirks, 'omit'> }[] = [
  { refusal: /tool.?call.?id.*(length of 9|9 (alphanumeric|char))/i, quirk: 'nineCharacterIds' },
  { refusal: /image|vision|multimodal/i, quirk: 'noImages' },
  { refusal: /role .?user.? after role .?tool/i, quirk: 'noUserAfterTool' },
  {
    refusal: /reasoning_content.*(must|required|missing)|missing.*reasoning_content/i,
    quirk: 'needsReasoningContent',
  },
];
const OPTIONAL_FIELDS = [
  'temperature',
  'reasoning_effort',
  'reasoning.effort',
  'reasoning.summary',
  'stream_options',
  'reasoning_content',
  'include',
];

export function knownQuirks(baseUrl: string, model: string): Quirks {
  const known = KNOWN.find(({ server }) => server.test(`${baseUrl} ${model}`));
  return structuredClone({ omit: [], ...known?.quirks });
}

/** Adjusts to a refusal and remembers it. False if there is nothing new to learn. */
function learn(quirks: Quirks, error: unknown): boolean {
  if (!(error instanceof ModelError) || error.kind !== 'request') return false;
  const body = error.detail.body ?? '';
  const lesson = LEARNED.find(({ refusal }) => refusal.test(body));
  if (lesson) {
    const isNew = !quirks[lesson.quirk];
    quirks[lesson.quirk] = true;
    return isNew;
  }
  const field = OPTIONAL_FIELDS.find(
    (name) => !quirks.omit.includes(name) && new RegExp(`\\b${name}\\b`).test(body),
  );
  if (field) quirks.omit.push(field);
  return field !== undefined;
}

export async function adapting<T>(quirks: Quirks, attempt: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!learn(quirks, error)) throw error;
    }
  }
}

/** The value to send for an optional field: nothing if it is unset or the server refuses it. */
export function optional<T>(
  quirks: Quirks,
  field: string,
  value: T | null | undefined,
): T | undefined {
  return quirks.omit.includes(field) || value === '' ? undefined : (value ?? undefined);
}

/** Without this, one image would make every later request of its chat fail. */
export function withSendableImages(
  { noImages }: Pick<Quirks, 'noImages'>,
  messages: Message[],
): Message[] {
  const note = '[An image was attached, which you cannot see. Say so.]';
  return messages.map((message) =>
    noImages && message.role === 'user' && message.images?.length
      ? { role: 'user', text: `${message.text}\n${note}` }
      : message,
  );
}

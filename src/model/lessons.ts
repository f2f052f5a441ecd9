import { escapeRegExp } from '../util/text';
import { trace } from '../util/trace';
import type { Post } from './endpoint';
import { ModelError } from './errors';
import type { Message } from './model';
import type { Quirks } from './quirks';

/** A request that the server refused. */
interface RefusedRequest {
  said: string;
  messages: Message[];
  /** The request, as it was sent. */
  json: string;
}

interface Lesson {
  refusal: RegExp;
  /** Returns false if there is nothing new to learn. */
  learn(quirks: Quirks, refused: RefusedRequest): boolean;
}

const OUTPUT_LIMIT = /"max_(?:completion_|output_)?tokens":(\d+)/;
const SMALLEST_CEILING = 256;

function setting<Name extends keyof Quirks>(name: Name, value: Quirks[Name]): Lesson['learn'] {
  return (quirks) => {
    const isNew = quirks[name] !== value;
    quirks[name] = value;
    return isNew;
  };
}

function ifSent(part: RegExp, learn: Lesson['learn']): Lesson['learn'] {
  return (quirks, refused) => part.test(refused.json) && learn(quirks, refused);
}

function leavingOut(partOf: (message: Message) => object | undefined): Lesson['learn'] {
  return ({ refused }, { messages }) => {
    const parts = messages.map(partOf);
    const fresh = parts.filter((part): part is object => part !== undefined && !refused.has(part));
    for (const part of fresh) refused.add(part);
    return fresh.length > 0;
  };
}

/** The ceiling is the largest number in the refusal that is below what was asked for. */
function lowerOutputLimit(quirks: Quirks, { said, json }: RefusedRequest): boolean {
  const sent = Number(OUTPUT_LIMIT.exec(json)?.[1]);
  const named = (said.match(/(?<![\w.-])\d{4,}\b/g) ?? [])
    .map(Number)
    .filter((tokens) => tokens < sent);
  const ceiling = named.length > 0 ? Math.max(...named) : Math.floor(sent / 2);
  const isUsable = ceiling >= SMALLEST_CEILING;
  if (isUsable) quirks.maxOutput = ceiling;
  return isUsable;
}

// Behind a gateway the host does not reveal the provider, so known quirks must be learnable too.
const LESSONS: Lesson[] = [
  {
    refusal: /tool.?call.?id.*(length of 9|9 (alphanumeric|char))/i,
    learn: setting('callIds', 'nine-characters'),
  },
  { refusal: /[._]id\b.*(too long|match pattern)/i, learn: setting('callIds', 'plain') },
  { refusal: /role .?user.? after role .?tool/i, learn: setting('noUserAfterTool', true) },
  {
    refusal: /reasoning_content.*(must|required|missing)|missing.*reasoning_content/i,
    learn: setting('needsReasoningContent', true),
  },
  { refusal: /missing.{0,20}thought.?signature/i, learn: setting('needsSignatures', true) },
  // Sealed reasoning is tied to a key, and to the messages before it, which compaction changes.
  {
    refusal:
      /(invalid|corrupted).{0,20}signature|thinking.{0,40}cannot be modified|encrypted.content.*(verif|decrypt)|invalid_encrypted|Item with id 'rs_/i,
    learn: leavingOut((message) => (message.role === 'assistant' ? message.replay : undefined)),
  },
  {
    refusal: /\b(images?|image_url|vision|multimodal)\b/i,
    learn: leavingOut((message) =>
      message.role === 'user' && message.images?.length ? message.images : undefined,
    ),
  },
  {
    refusal:
      /max_?(completion_|output_?)?tokens.{0,80}(too large|>|at most|range|less than|exceed|maximum)/i,
    learn: lowerOutputLimit,
  },
  {
    refusal: /thinking|reasoning|effort/i,
    learn: ifSent(/"type":"disabled"|effort":"none"/, setting('alwaysReasons', true)),
  },
  {
    refusal: /\bbeta\b|display/i,
    learn: ifSent(/"display":"updates"/, setting('sendsNotes', false)),
  },
  {
    refusal: /adaptive(?!\.display)/i,
    learn(quirks, { json }) {
      // Each form of thinking, adaptive or with a budget, is tried once.
      const isRefused = json.includes('"type":"adaptive"');
      if (quirks.omit.includes('adaptive') || !(isRefused || quirks.needsThinkingBudget))
        return false;
      if (isRefused) quirks.omit.push('adaptive');
      quirks.needsThinkingBudget = isRefused;
      return true;
    },
  },
];

// Each field has the name that a refusal would use. The last part is its key in the request.
const OPTIONAL_FIELDS = [
  'temperature',
  'reasoning_effort',
  'reasoning.effort',
  'reasoning.summary',
  'reasoning_content',
  'reasoning_details',
  'reasoning',
  'thinking_blocks',
  'thinking',
  'display',
  'output_config',
  'stream_options',
  'include',
  'prompt_cache_key',
  'session_id',
  'cache_control',
  'eager_input_streaming',
  'extra_body',
  'max_completion_tokens',
  'max_tokens',
];

/** A refusal may name several fields, and the first is the one at fault. */
function omitNamedField(quirks: Quirks, { said, json }: RefusedRequest): boolean {
  const wasSent = (name: string): boolean => json.includes(`"${name.replace(/.*\./, '')}":`);
  const names = OPTIONAL_FIELDS.filter((name) => !quirks.omit.includes(name) && wasSent(name));
  const param = /"param":\s*"([\w.]+)"/.exec(said)?.[1] ?? '';
  const named = `\\b(${names.map(escapeRegExp).join('|')})\\b`;
  // In a path such as thinking.display, the last part is at fault.
  const found = new RegExp(`${named}(?!\\.\\w)`).exec(said) ?? new RegExp(named).exec(said);
  const field = names.includes(param) ? param : found?.[1];
  if (field) quirks.omit.push(field);
  return Boolean(field);
}

// Tries are limited because two lessons can undo each other.
const MAX_TRIES = 30;

/** Sends a request, and after a refusal that teaches something, builds and sends it anew. */
export async function adapting<T>(
  quirks: Quirks,
  messages: Message[],
  build: () => Post,
  send: (post: Post) => Promise<T>,
): Promise<T> {
  const { maxOutput, alwaysReasons, sendsNotes } = quirks;
  const before = { omit: [...quirks.omit], maxOutput, alwaysReasons, sendsNotes };
  for (let tries = 1; ; tries++) {
    const post = build();
    try {
      return await send(post);
    } catch (error) {
      if (!(error instanceof ModelError) || error.kind !== 'request') throw error;
      const refused = { said: error.detail.body ?? '', messages, json: JSON.stringify(post.body) };

      const hasLearned =
        LESSONS.some(
          ({ refusal, learn }) => refusal.test(refused.said) && learn(quirks, refused),
        ) || omitNamedField(quirks, refused);
      if (!hasLearned || tries === MAX_TRIES) {
        // The guesses did not help, and keeping them could cost the cache or the reasoning.
        Object.assign(quirks, before);
        throw error;
      }
      trace('Adapting to a refusal', error);
    }
  }
}

import * as z from 'zod';
import { Problem } from '../util/errors';

const OPENAI_URL = 'https://api.openai.com/v1';

export const ModelOptions = z.object({
  api: z.enum(['auto', 'chat', 'responses']).default('auto'),
  toolProtocol: z.enum(['auto', 'native', 'text']).default('auto'),
  temperature: z.number().min(0).max(2).nullish(),
  reasoningEffort: z.string().nullish(),
  /** In seconds. A local model on a CPU can take minutes to read a long prompt. */
  firstTokenTimeout: z.number().positive().default(600),
  idleTimeout: z.number().positive().default(120),
  /** US dollars for a million tokens. */
  price: z
    .object({ input: z.number(), output: z.number(), cached: z.number().optional() })
    .nullish(),
});
export type ModelOptions = z.infer<typeof ModelOptions>;

export interface Server {
  baseUrl: string;
  apiKey: string | undefined;
}

export interface ModelConfig extends Server, ModelOptions {
  model: string;
}

/** Accepts what people paste: a trailing slash, or the whole endpoint. */
export function normaliseBaseUrl(input: string): string {
  const text = input
    .trim()
    .replace(/\/+$/, '')
    .replace(/\/(chat\/completions|responses)$/, '');
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new Problem(`"${input}" is not a base URL. Use one like http://localhost:11434/v1.`);
  }
  if (url.username || url.password) {
    throw new Problem(
      'The base URL holds a password, which would be logged. Give it as the API key.',
    );
  }
  return text;
}

export function isOpenAi(baseUrl: string): boolean {
  return new URL(baseUrl).origin === new URL(OPENAI_URL).origin;
}

export function resolveBaseUrl(stated: string | undefined, env = process.env): string {
  return normaliseBaseUrl(stated || env.REDLINE_BASE_URL || env.OPENAI_BASE_URL || OPENAI_URL);
}

export function resolveModelName(
  stated: string | undefined,
  env = process.env,
): string | undefined {
  return stated?.trim() || env.REDLINE_MODEL || env.OPENAI_MODEL || undefined;
}

/** OpenAI's key goes only to OpenAI, or to the server that its own variable names. */
export function keyFromEnvironment(baseUrl: string, env = process.env): string | undefined {
  const isNamedByOpenAi = env.OPENAI_BASE_URL?.trim().replace(/\/+$/, '') === baseUrl;
  const openAiKey = isOpenAi(baseUrl) || isNamedByOpenAi ? env.OPENAI_API_KEY : undefined;
  return (env.REDLINE_API_KEY || openAiKey)?.trim() || undefined;
}

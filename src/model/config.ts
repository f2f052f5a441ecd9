import * as z from 'zod';
import { Problem } from '../util/errors';
import { HEADER_ADVICE, mergeHeaders, OwnHeaders, parseHeaders } from './headers';
import { OPENAI_URL, PROVIDERS, type Provider, providerAt } from './providers';

export const ApiChoice = z.enum(['auto', 'chat', 'responses', 'messages']);
export type ApiChoice = z.infer<typeof ApiChoice>;

export const ModelOptions = z.object({
  api: ApiChoice.default('auto'),
  toolProtocol: z.enum(['auto', 'native', 'text']).default('auto'),
  headers: OwnHeaders.nullish(),
  temperature: z.number().min(0).max(2).nullish(),
  reasoningEffort: z.string().nullish(),
  maxOutputTokens: z.int().min(1).nullish(),
  /** Timeouts are in seconds. A local model on a CPU can take minutes to read a long prompt. */
  firstTokenTimeout: z.number().positive().default(600),
  idleTimeout: z.number().positive().default(120),
  /** Prices are in US dollars for a million tokens. */
  price: z
    .object({ input: z.number(), output: z.number(), cached: z.number().optional() })
    .nullish(),
});
export type ModelOptions = z.infer<typeof ModelOptions>;

export interface Server {
  baseUrl: string;
  apiKey: string | undefined;
  headers?: OwnHeaders | null;
  /** The editor leaves this unset, since it applies its own proxy. */
  proxy?: string;
}

export interface ModelConfig extends Server, ModelOptions {
  model: string;
}

const KEY_IN_QUERY = /[?&][\w-]*(key|token|secret)=/i;

/** A key travels without encryption only to this machine, unless the user writes http:// themselves. */
function withScheme(address: string): string {
  if (/^(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(\/|$)/.test(address)) return `http://${address}`;
  return /^[\w-]+((\.[\w-]+)+(:\d+)?|:\d+)(\/|$)/.test(address) ? `https://${address}` : address;
}

/** Accepts what people paste: a trailing slash, the whole endpoint, or a provider's bare host. */
export function normaliseBaseUrl(input: string): string {
  const [, address = '', query = ''] = /^([^?#]*)(\?[^#]+)?/.exec(input.trim()) ?? [];
  const text = withScheme(address)
    .replace(/\/+$/, '')
    .replace(/\/(chat\/completions|responses|messages)$/, '');
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.username || url?.password || KEY_IN_QUERY.test(query)) {
    throw new Problem(
      'The base URL holds a password, which would be logged. Give it as the API key.',
    );
  }
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new Problem(`"${input}" is not a base URL. Use one like http://localhost:11434/v1.`);
  }
  const path = url.pathname === '/' ? providerAt(text)?.service?.path : undefined;
  // Anthropic's own clients add the version, so other services document their address without it.
  return text + (text.endsWith('/anthropic') ? '/v1' : (path ?? '')) + query;
}

/** Bedrock, Azure and DeepSeek serve the Messages API at this path, beside their others. */
export function isMessagesPath(baseUrl: string): boolean {
  return splitQuery(baseUrl)[0].endsWith('/anthropic/v1');
}

/** Returns the query as it was written, with its question mark, or empty if there is none. */
export function splitQuery(baseUrl: string): [base: string, query: string] {
  const base = baseUrl.replace(/\?.*/s, '');
  return [base, baseUrl.slice(base.length)];
}

/** A base URL's query stays at the end. */
export function urlOf(baseUrl: string, path: string): string {
  const [base, query] = splitQuery(baseUrl);
  return base + path + (path.includes('?') ? query.replace('?', '&') : query);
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

/** A provider's variables count only for that provider, or for the server that its own variable names. */
function servicesAt(baseUrl: string, env: NodeJS.ProcessEnv): NonNullable<Provider['service']>[] {
  const isNamedBy = ({ service }: Provider): boolean => {
    const named = env[service?.urlVariable ?? '']?.trim() ?? '';
    return URL.canParse(named) && new URL(named).origin === new URL(baseUrl).origin;
  };
  const own = baseUrl.startsWith('https:') ? providerAt(baseUrl) : undefined;
  return [...PROVIDERS.filter(isNamedBy), own].flatMap((provider) => provider?.service ?? []);
}

export function keyFromEnvironment(baseUrl: string, env = process.env): string | undefined {
  const variables = servicesAt(baseUrl, env).flatMap(({ keyVariables }) => keyVariables);
  return ['REDLINE_API_KEY', ...variables].map((name) => env[name]?.trim()).find(Boolean);
}

export function headersFromEnvironment(baseUrl: string, env = process.env): OwnHeaders {
  const variables = servicesAt(baseUrl, env).flatMap(({ headerVariables = {} }) =>
    Object.entries(headerVariables),
  );
  const headers = variables.map(([name, start]) => {
    const own = parseHeaders(env[name] ? (start + env[name]).split('\n') : []);
    if (own) return own;
    throw new Problem(`${name} cannot be read. ${HEADER_ADVICE}`);
  });
  return mergeHeaders(...headers);
}

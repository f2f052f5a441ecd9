import { load } from '../util/lazy/load';
import { splitQuery } from './config';
import type { Exchange } from './exchange';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

interface PostOptions {
  body: object;
  stream: true;
  fetchOptions: object;
}

/** What the two vendors' clients have in common. */
export interface Client {
  post(path: string, options: PostOptions): PromiseLike<AsyncIterable<unknown>>;
}

export type Vendor = 'openai' | 'anthropic';

/**
 * Redline handles retries, timeouts and the key itself. Whatever the client would read from the
 * environment is stated here, or dropped with the headers that an exchange does not pass on.
 */
export function clientOf(vendor: Vendor, baseUrl: string): Client {
  const [baseURL, query] = splitQuery(baseUrl);
  const options = {
    baseURL,
    apiKey: 'unused',
    maxRetries: 0,
    timeout: LONGEST_TIMER_MS,
    logLevel: 'off' as const,
    fetch: (url: unknown, init?: RequestInit & { exchange?: Exchange }) =>
      init?.exchange?.fetch(`${url}${query}`, init) as Promise<Response>,
  };
  return vendor === 'openai'
    ? new (load('openai').OpenAI)(options)
    : new (load('anthropic').Anthropic)({
        ...options,
        streamIdleTimeout: null,
        openTelemetry: false,
      });
}

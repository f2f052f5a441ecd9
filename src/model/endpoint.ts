import OpenAI, { APIConnectionError, APIError } from 'openai';
import * as z from 'zod';
import { hasCode, messageOf } from '../util/errors';
import { registerSecret } from '../util/secrets';
import type { ModelOptions, Server } from './config';
import { brokenStream, classify, ModelError } from './errors';
import { patientFetch } from './transport';

type Timeouts = Pick<ModelOptions, 'firstTokenTimeout' | 'idleTimeout'>;

interface LookUp {
  signal?: AbortSignal;
  body?: object;
  timeoutMs?: number;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const LOOKUP_TIMEOUT_MS = 10_000;
const ModelList = z.object({ data: z.array(z.looseObject({ id: z.string() })) });
const UpstreamDetail = z.object({ metadata: z.object({ raw: z.string() }) });

/** The SDK would send these to any server, and they can even replace the key. */
function withoutEnvironmentHeaders(): Record<string, null> {
  const lines = process.env.OPENAI_CUSTOM_HEADERS?.split('\n') ?? [];
  const names = lines.map((line) => line.split(':')[0]?.trim()).filter(Boolean);
  return Object.fromEntries(names.map((name) => [name, null]));
}

/** One server: requests, deadlines, and its failures turned into `ModelError`s. */
export class Endpoint {
  readonly baseUrl: string;
  private readonly client: OpenAI;

  constructor({ baseUrl, apiKey }: Server) {
    registerSecret(apiKey);
    if (apiKey && !/^[\x20-\x7e]+$/.test(apiKey)) {
      throw new ModelError(
        'key',
        'The API key holds a line break or an unusual character. Copy it again.',
      );
    }
    this.baseUrl = baseUrl;
    this.client = new OpenAI({
      baseURL: baseUrl,
      apiKey: apiKey ?? 'none',
      organization: null,
      project: null,
      defaultHeaders: {
        ...withoutEnvironmentHeaders(),
        Authorization: apiKey ? `Bearer ${apiKey}` : null,
      },
      fetch: patientFetch,
      maxRetries: 0,
      timeout: LONGEST_TIMER_MS,
      logLevel: 'off',
    });
  }

  /** `onEvent` says whether the event held a token; the first one starts the idle deadline. */
  async stream(
    path: string,
    body: object,
    timeouts: Timeouts,
    signal: AbortSignal,
    onEvent: (event: unknown) => boolean,
  ): Promise<void> {
    signal.throwIfAborted();
    const request = new AbortController();
    const stop = (): void => request.abort(signal.reason);
    const deadline = (seconds: number, what: string): NodeJS.Timeout => {
      const message = `The model sent ${what} for ${seconds} s. If it is just slow, raise the timeout.`;
      const expire = (): void => request.abort(new ModelError('passing', message));
      return setTimeout(expire, Math.min(seconds * 1000, LONGEST_TIMER_MS));
    };
    signal.addEventListener('abort', stop);
    let timer = deadline(timeouts.firstTokenTimeout, 'no first token');
    let started = false;
    try {
      const options = { body, stream: true, signal: request.signal };
      for await (const event of await this.client.post<AsyncIterable<unknown>>(path, options)) {
        const hasToken = onEvent(event);
        if (started) timer.refresh();
        if (started || !hasToken) continue;
        started = true;
        clearTimeout(timer);
        timer = deadline(timeouts.idleTimeout, 'nothing more');
      }
      // The SDK ends an aborted stream as if it were complete.
      request.signal.throwIfAborted();
    } catch (error) {
      throw request.signal.aborted ? request.signal.reason : this.explain(error);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', stop);
    }
  }

  /** A path under the base URL, or a whole URL. */
  async lookUp(
    path: string,
    { signal, body, timeoutMs = LOOKUP_TIMEOUT_MS }: LookUp = {},
  ): Promise<unknown> {
    const request = new AbortController();
    const stop = (): void => request.abort();
    const timer = setTimeout(stop, Math.min(timeoutMs, LONGEST_TIMER_MS));
    signal?.addEventListener('abort', stop);
    try {
      return await this.client.request({
        method: body ? 'post' : 'get',
        path,
        body,
        signal: request.signal,
      });
    } catch (error) {
      if (!request.signal.aborted) throw this.explain(error);
      throw new ModelError('url', `${this.baseUrl} does not answer. Check the base URL.`);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', stop);
    }
  }

  async listModels(): Promise<string[]> {
    const list = ModelList.safeParse(await this.lookUp('/models'));
    if (list.success) return list.data.data.map(({ id }) => id).sort();
    throw new ModelError(
      'url',
      `${this.baseUrl} lists no models. Check the base URL; most end in /v1.`,
    );
  }

  private explain(error: unknown): ModelError {
    if (error instanceof ModelError) return error;
    if (error instanceof APIConnectionError) {
      const cause = error.cause ?? error;
      const reason = messageOf(cause) || (cause as NodeJS.ErrnoException).code;
      const isPassing = hasCode(cause, 'ECONNRESET', 'EPIPE', 'ETIMEDOUT', 'EAI_AGAIN');
      return new ModelError(
        isPassing ? 'passing' : 'url',
        `Cannot reach ${this.baseUrl} (${reason}). Check that the server runs, and the base URL.`,
      );
    }
    if (error instanceof APIError) {
      const upstream = UpstreamDetail.safeParse(error.error).data?.metadata.raw ?? '';
      const body = JSON.stringify(error.error ?? '');
      return classify({
        status: error.status,
        message: `${error.message} ${upstream}`,
        body,
        headers: error.headers,
      });
    }
    const isMalformed = error instanceof SyntaxError || error instanceof z.ZodError;
    return brokenStream(isMalformed ? 'malformed' : `cut off (${messageOf(error)})`);
  }
}

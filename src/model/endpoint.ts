import type { IncomingMessage } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { APIError } from 'openai/core/error';
import { Stream } from 'openai/core/streaming';
import * as z from 'zod';
import { hasCode, messageOf } from '../util/errors';
import { registerSecret } from '../util/secrets';
import { parseJson } from '../util/text';
import type { ModelOptions, Server } from './config';
import { brokenStream, classify, ModelError } from './errors';
import { send } from './transport';

type Timeouts = Pick<ModelOptions, 'firstTokenTimeout' | 'idleTimeout'>;

interface LookUp {
  signal?: AbortSignal;
  body?: object;
  timeoutMs?: number;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const LOOKUP_TIMEOUT_MS = 10_000;
const ModelList = z.object({ data: z.array(z.object({ id: z.string() })) });
const ErrorDetail = z.object({
  message: z.string(),
  metadata: z.object({ raw: z.string() }).optional().catch(undefined),
});

/** Servers put their message in `error`, in `error.message` or at the top; gateways add the upstream one. */
function messageIn(json: unknown): string | undefined {
  const detail = ErrorDetail.safeParse(json).data;
  if (detail) return `${detail.message} ${detail.metadata?.raw ?? ''}`;
  const inner = ([json].flat()[0] as { error?: unknown } | null | undefined)?.error;
  return typeof inner === 'string' || inner === undefined ? inner : messageIn(inner);
}

/** The SDK's decoder reads only these parts of a response and a client. */
function eventsOf(body: IncomingMessage): AsyncIterable<unknown> {
  return Stream.fromSSEResponse({ body } as never, new AbortController(), {
    logLevel: 'off',
  } as never);
}

/** One server: requests, deadlines, and its failures turned into `ModelError`s. */
export class Endpoint {
  readonly baseUrl: string;
  private readonly headers: Record<string, string> = {
    'content-type': 'application/json',
    'user-agent': 'Redline',
  };

  constructor({ baseUrl, apiKey }: Server) {
    registerSecret(apiKey);
    if (apiKey && !/^[\x20-\x7e]+$/.test(apiKey)) {
      throw new ModelError(
        'key',
        'The API key holds a line break or an unusual character. Copy it again.',
      );
    }
    this.baseUrl = baseUrl;
    if (apiKey) this.headers.authorization = `Bearer ${apiKey}`;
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
      for await (const event of eventsOf(await this.request(path, body, request.signal))) {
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
      throw request.signal.aborted ? request.signal.reason : explain(error);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', stop);
    }
  }

  /** A path under the base URL, or a whole URL. Undefined if the answer is not JSON. */
  async lookUp(
    path: string,
    { signal, body, timeoutMs = LOOKUP_TIMEOUT_MS }: LookUp = {},
  ): Promise<unknown> {
    const request = new AbortController();
    const stop = (): void => request.abort();
    const timer = setTimeout(stop, Math.min(timeoutMs, LONGEST_TIMER_MS));
    signal?.addEventListener('abort', stop);
    try {
      return parseJson(await readText(await this.request(path, body, request.signal)));
    } catch (error) {
      if (!request.signal.aborted) throw explain(error);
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

  private async request(
    path: string,
    json: object | undefined,
    signal: AbortSignal,
  ): Promise<IncomingMessage> {
    const url = path.startsWith('/') ? this.baseUrl + path : path;
    const response = await send(url, {
      headers: this.headers,
      body: json && Buffer.from(JSON.stringify(json)),
      signal,
    }).catch((error) => {
      const isPassing = hasCode(error, 'ECONNRESET', 'EPIPE', 'ETIMEDOUT', 'EAI_AGAIN');
      const message = `Cannot reach ${this.baseUrl} (${error.message || error.code}). Check that the server runs, and the base URL.`;
      throw new ModelError(isPassing ? 'passing' : 'url', message);
    });
    const { statusCode: status = 0, headers } = response;
    if (status < 300) return response;
    const body = await readText(response);
    throw classify({
      status,
      body,
      message: `${status} ${messageIn(parseJson(body)) ?? body}`,
      retryAfter: headers['retry-after'],
    });
  }
}

function explain(error: unknown): ModelError {
  if (error instanceof ModelError) return error;
  if (error instanceof APIError)
    return classify({
      message: messageIn(error.error) ?? error.message,
      body: JSON.stringify(error.error ?? ''),
    });
  const isMalformed = error instanceof SyntaxError || error instanceof z.ZodError;
  return brokenStream(isMalformed ? 'malformed' : `cut off (${messageOf(error)})`);
}

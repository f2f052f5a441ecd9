import type { IncomingMessage } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { APIError } from 'openai/core/error';
import * as z from 'zod';
import { hasCode, messageOf } from '../util/errors';
import { registerSecret } from '../util/secrets';
import { parseJson } from '../util/text';
import type { ModelOptions, Server } from './config';
import { Deadline } from './deadline';
import { brokenStream, classify, ModelError } from './errors';
import { eventsOf } from './event-stream';
import { send } from './transport';

type Timeouts = Pick<ModelOptions, 'firstTokenTimeout' | 'idleTimeout'>;

interface LookUp {
  signal?: AbortSignal;
  body?: object;
  seconds?: number;
}

const LOOKUP_SECONDS = 10;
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
    const deadline = new Deadline(signal);
    const allow = (seconds: number, what: string): void => {
      const message = `The model sent ${what} for ${seconds} s. If it is just slow, raise the timeout.`;
      deadline.allow(seconds, () => new ModelError('passing', message));
    };
    allow(timeouts.firstTokenTimeout, 'no first token');
    let hasStarted = false;
    try {
      for await (const event of eventsOf(await this.request(path, body, deadline.signal))) {
        if (onEvent(event)) hasStarted = true;
        if (hasStarted) allow(timeouts.idleTimeout, 'nothing more');
      }
      // The SDK ends an aborted stream as if it were complete.
      deadline.signal.throwIfAborted();
    } catch (error) {
      throw deadline.signal.aborted ? deadline.signal.reason : explain(error);
    } finally {
      deadline.dispose();
    }
  }

  /** A path under the base URL, or a whole URL. Undefined if the answer is not JSON. */
  async lookUp(
    path: string,
    { signal, body, seconds = LOOKUP_SECONDS }: LookUp = {},
  ): Promise<unknown> {
    const deadline = new Deadline(signal);
    const message = `${this.baseUrl} does not answer. Check the base URL.`;
    deadline.allow(seconds, () => new ModelError('url', message));
    try {
      return parseJson(await readText(await this.request(path, body, deadline.signal)));
    } catch (error) {
      throw deadline.signal.aborted ? deadline.signal.reason : explain(error);
    } finally {
      deadline.dispose();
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
      const isTransient = hasCode(error, 'ECONNRESET', 'EPIPE', 'ETIMEDOUT', 'EAI_AGAIN');
      const message = `Cannot reach ${this.baseUrl} (${error.message || error.code}). Check that the server runs, and the base URL.`;
      throw new ModelError(isTransient ? 'passing' : 'url', message);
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
  if (error instanceof APIError) {
    return classify({
      message: messageIn(error.error) ?? error.message,
      body: JSON.stringify(error.error ?? ''),
    });
  }
  const isMalformed = error instanceof SyntaxError || error instanceof z.ZodError;
  return brokenStream(isMalformed ? 'malformed' : `cut off (${messageOf(error)})`);
}

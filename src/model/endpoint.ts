import type { IncomingMessage } from 'node:http';
import * as z from 'zod';
import { hasCode, messageOf } from '../util/errors';
import { registerSettings } from '../util/secrets/environment';
import { registerKey } from '../util/secrets/known';
import { clipEnd, parseJson } from '../util/text';
import { type Client, clientOf, type Vendor } from './clients';
import {
  headersFromEnvironment,
  isMessagesPath,
  type ModelOptions,
  type Server,
  urlOf,
} from './config';
import { Deadline } from './deadline';
import { brokenStream, ModelError, refuseRunaway } from './errors';
import { Exchange, readText } from './exchange';
import { mergeHeaders, type OwnHeaders } from './headers';
import type { ModelRequest, Reply } from './model';
import { providerAt } from './providers';
import { agentFor } from './proxy';
import { classify, classifyEvent } from './refusals';
import { type HttpRequest, send } from './transport';

type Timeouts = Pick<ModelOptions, 'firstTokenTimeout' | 'idleTimeout'>;

/** Assembles the events of one stream into a reply. */
export interface ReplyStream {
  /** Returns how many characters of the reply the event held. */
  add(event: unknown): number;
  /** The model may be silent for minutes now, as it thinks or its server holds back a call. */
  readonly mayPause: boolean;
  /** The protocol's last event has come. */
  readonly isOver: boolean;
  finish(hasEndMark: boolean): Reply;
}

export interface Post {
  vendor: Vendor;
  path: string;
  /** The body is sent as JSON. */
  body: object;
  /** The request uses this feature of Anthropic's that is still in beta. */
  beta?: string;
  stream: ReplyStream;
}

interface LookUp {
  signal?: AbortSignal;
  body?: object;
  seconds?: number;
}

const LOOKUP_SECONDS = 10;
const MAX_REFUSAL_CHARS = 50_000;
const ANTHROPIC_VERSION = '2023-06-01';
const UNTRUSTED = /CERT|SIGNATURE|ISSUER/;
const ModelList = z.object({ data: z.array(z.object({ id: z.string() })) });

function keyHeaders({ baseUrl, apiKey }: Server, speaksMessages: boolean): OwnHeaders {
  if (!apiKey) return {};
  registerKey(apiKey);
  if (!/^[\x20-\x7e]+$/.test(apiKey))
    throw new ModelError(
      'key',
      'The API key holds a line break or an unusual character. Copy it again.',
    );
  const isAzure = providerAt(baseUrl)?.name === 'Azure' || baseUrl.includes('api-version=');
  return {
    // Gateways differ in which header they read, but Bedrock refuses two.
    ...(!(speaksMessages && isMessagesPath(baseUrl)) && { authorization: `Bearer ${apiKey}` }),
    ...(speaksMessages && { 'x-api-key': apiKey }),
    ...(isAzure && { 'api-key': apiKey }),
  };
}

function headersOf(server: Server, speaksMessages: boolean): OwnHeaders {
  const own = mergeHeaders(headersFromEnvironment(server.baseUrl), server.headers ?? {});
  registerSettings(own);
  return {
    'content-type': 'application/json',
    'user-agent': 'Redline',
    ...(speaksMessages && { 'anthropic-version': ANTHROPIC_VERSION }),
    ...keyHeaders(server, speaksMessages),
    ...own,
  };
}

/** Sends requests to one server, with deadlines, and turns its failures into `ModelError`s. */
export class Endpoint {
  private readonly clients: Partial<Record<Vendor, Client>> = {};
  private readonly headers: Record<string, string>;
  private agent: HttpRequest['agent'];

  constructor(
    private readonly server: Server,
    readonly speaksMessages: boolean,
  ) {
    this.headers = headersOf(server, speaksMessages);
  }

  async stream(
    { vendor, path, body, beta, stream }: Post,
    { signal, room }: ModelRequest,
    { firstTokenTimeout, idleTimeout }: Timeouts,
  ): Promise<Reply> {
    signal.throwIfAborted();
    const deadline = new Deadline(signal);
    let chars = 0;
    let lastTokenAt = Date.now();
    // A keep-alive excuses a pause, but not for longer than a reply may take to start.
    const wait = (): void => {
      const longest = Math.max(firstTokenTimeout, chars > 0 ? idleTimeout : 0);
      const left = longest - (Date.now() - lastTokenAt) / 1000;
      const isIdle = chars > 0 && !stream.mayPause && idleTimeout < left;
      const what = `${chars > 0 ? 'nothing more' : 'no first token'} for ${isIdle ? idleTimeout : longest} s`;
      deadline.allow(
        isIdle ? idleTimeout : left,
        () =>
          new ModelError(
            'passing',
            `The model sent ${what}. If it is just slow, raise the timeout.`,
          ),
      );
    };
    const exchange = new Exchange(
      async (url, request) =>
        this.unlessRefused(await this.request(url, { ...request, deadline }, beta)),
      wait,
    );
    this.clients[vendor] ??= clientOf(vendor, this.server.baseUrl);
    try {
      wait();
      const events = await this.clients[vendor].post(path, {
        body,
        stream: true,
        fetchOptions: { exchange },
      });
      for await (const event of events) {
        const added = stream.add(event);
        chars += added;
        refuseRunaway(chars, room?.window);
        exchange.isOver = stream.isOver;
        exchange.bytesSinceEvent = 0;
        if (added > 0) lastTokenAt = Date.now();
        wait();
      }
      if (deadline.reason) throw deadline.reason;
      // Some gateways answer 200, with a refusal in place of the stream.
      if (/^\s*\[?\s*\{\s*"error"/.test(exchange.opening)) throw classifyEvent(exchange.opening);
      return stream.finish(exchange.hasEndMark);
    } catch (error) {
      throw deadline.reason ?? explain(exchange.fault ?? error);
    } finally {
      deadline.dispose();
    }
  }

  /** Resolves with undefined if the server refuses, or its answer is not JSON. */
  lookUp(url: string, options: LookUp): Promise<unknown> {
    return this.fetchJson(url, options, async (response) => response);
  }

  /** Anthropic's list comes in pages of 20, unless more are asked for. */
  get listUrl(): string {
    return urlOf(this.server.baseUrl, `/models${this.speaksMessages ? '?limit=1000' : ''}`);
  }

  async listModels(): Promise<string[]> {
    const list = ModelList.safeParse(
      await this.fetchJson(this.listUrl, {}, (response) => this.unlessRefused(response)),
    );
    if (list.success) return list.data.data.map(({ id }) => id).sort();
    throw new ModelError(
      'url',
      `${this.server.baseUrl} lists no models. Check the base URL; most end in /v1.`,
    );
  }

  private async fetchJson(
    url: string,
    { signal, body, seconds = LOOKUP_SECONDS }: LookUp,
    check: (response: IncomingMessage) => Promise<IncomingMessage>,
  ): Promise<unknown> {
    const deadline = new Deadline(signal);
    const message = `${this.server.baseUrl} does not answer. Check the base URL.`;
    deadline.allow(seconds, () => new ModelError('url', message));
    try {
      const request = { headers: {}, body: body && JSON.stringify(body), deadline };
      const response = await check(await this.request(url, request));
      const text = await readText(response);
      return isOk(response) ? parseJson(text) : undefined;
    } catch (error) {
      throw deadline.reason ?? explain(error);
    } finally {
      deadline.dispose();
    }
  }

  private request(url: string, request: HttpRequest, beta?: string): Promise<IncomingMessage> {
    const { baseUrl, proxy } = this.server;
    if (proxy) this.agent ??= agentFor(proxy, baseUrl);
    const headers = { ...request.headers, ...this.headers };
    if (beta) headers['anthropic-beta'] = [headers['anthropic-beta'] ?? [], beta].flat().join();
    return send(url, { ...request, headers, agent: this.agent }).catch((error) => {
      throw unreachable(this.server, error);
    });
  }

  private async unlessRefused(response: IncomingMessage): Promise<IncomingMessage> {
    if (isOk(response)) return response;
    throw classify({
      status: response.statusCode,
      body: clipEnd(await readText(response), MAX_REFUSAL_CHARS),
      retryAfter: response.headers['retry-after'],
      hadNoKey: !this.server.apiKey,
    });
  }
}

function isOk({ statusCode = 0 }: IncomingMessage): boolean {
  return statusCode < 300;
}

function unreachable({ baseUrl, proxy }: Server, error: NodeJS.ErrnoException): ModelError {
  if (!proxy && /wrong version number|packet length too long/.test(error.message))
    return new ModelError(
      'url',
      `${baseUrl} does not answer to https. Try ${baseUrl.replace(/^https/i, 'http')}, which is not encrypted.`,
    );
  const isTransient = hasCode(error, 'ECONNRESET', 'EPIPE', 'ETIMEDOUT', 'EAI_AGAIN');
  const route = proxy ? ` through the proxy ${new URL(proxy).host}` : '';
  const advice = UNTRUSTED.test(error.code ?? '')
    ? "If its certificate comes from a private authority, name that authority's file in NODE_EXTRA_CA_CERTS."
    : `Check that the ${proxy ? 'proxy' : 'server'} runs, and the base URL.`;
  return new ModelError(
    isTransient ? 'passing' : 'url',
    `Cannot reach ${baseUrl}${route} (${error.message || error.code}). ${advice}`,
  );
}

function explain(error: unknown): ModelError {
  if (error instanceof ModelError) return error;
  // Both clients throw an error event with its content in `error`.
  if (error instanceof Error && 'error' in error && error.error) return classifyEvent(error.error);
  const isMalformed = error instanceof SyntaxError || error instanceof z.ZodError;
  return brokenStream(isMalformed ? 'malformed' : `cut off (${messageOf(error)})`);
}

import type { IncomingMessage } from 'node:http';
import { ReadableStream } from 'node:stream/web';
import { ModelError } from './errors';
import type { HttpRequest } from './transport';

type Send = (url: string, request: Omit<HttpRequest, 'deadline'>) => Promise<IncomingMessage>;

// The client's other headers describe this computer, or come from variables that are meant for
// another server.
const PASSED_HEADERS = ['accept', 'anthropic-version'];
const END_MARK = /\ndata: ?\[DONE\]/;
const END_MARK_BYTES = 32;
const OPENING_BYTES = 4096;
const TIME_TO_CLOSE_MS = 1000;

const MAX_EVENT_BYTES = 8 * 1024 * 1024;

function tooLarge(what: string): ModelError {
  return new ModelError(
    'url',
    `The server sent too much. ${what} has over 8 MB. Check that the base URL is a model server's.`,
  );
}

/** Reads a response that is not a stream. */
export async function readText(response: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response) {
    bytes += chunk.length;
    if (bytes > MAX_EVENT_BYTES) throw tooLarge('Its answer');
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

/**
 * Carries one streamed request of a vendor's client over our transport, and records what the client
 * hides.
 */
export class Exchange {
  /**
   * The error is kept here, since the client would wrap it and drop most of what the server said.
   */
  fault: unknown;
  /** The first bytes of the response. */
  opening = '';
  hasEndMark = false;
  /** The caller sets this after a protocol's last event. */
  isOver = false;
  /** The caller sets this to 0 after each event. */
  bytesSinceEvent = 0;

  constructor(
    private readonly send: Send,
    /** This is called for any bytes, even a comment that only keeps the stream open. */
    private readonly onBytes: () => void,
  ) {}

  async fetch(url: string, init: RequestInit): Promise<Response> {
    const headers = Object.fromEntries(
      [...new Headers(init.headers)].filter(([name]) => PASSED_HEADERS.includes(name)),
    );
    try {
      const response = await this.send(url, {
        headers,
        body: String(init.body),
      });
      return new Response(ReadableStream.from(this.read(response)) as BodyInit);
    } catch (error) {
      this.fault = error;
      throw error;
    }
  }

  /** Some servers leave the response open after its end. */
  private async *read(response: IncomingMessage): AsyncGenerator<Buffer> {
    let tail = '\n';
    // The clients copy and scan all of an unfinished line for each piece, so they get whole lines.
    let unfinished: Buffer[] = [];
    try {
      for await (const chunk of response.iterator({ destroyOnReturn: false })) {
        tail = tail.slice(-END_MARK_BYTES) + chunk.subarray(-END_MARK_BYTES).toString();
        this.opening ||= chunk.toString('utf8', 0, OPENING_BYTES);
        this.hasEndMark = END_MARK.test(tail);
        this.onBytes();
        this.bytesSinceEvent += chunk.length;
        if (this.bytesSinceEvent > MAX_EVENT_BYTES) throw tooLarge('One event of its reply');
        unfinished.push(chunk);
        if (!chunk.includes('\n') && !chunk.includes('\r') && !this.hasEndMark) continue;
        yield Buffer.concat(unfinished);
        unfinished = [];
        if (!response.complete && (this.hasEndMark || this.isOver)) return;
      }
      yield Buffer.concat(unfinished);
    } finally {
      // A response that is read to its end leaves its connection for the next request.
      response.on('error', () => {}).resume();
      if (!response.complete) setTimeout(() => response.destroy(), TIME_TO_CLOSE_MS).unref();
    }
  }
}

import type { IncomingMessage } from 'node:http';
import { ModelError } from './errors';
import type { HttpRequest } from './transport';

type Send = (url: string, request: Omit<HttpRequest, 'deadline'>) => Promise<IncomingMessage>;

// The others describe this computer, or come from variables that are meant for another server.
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

/** For an answer that is no stream. */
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

/** One streamed request of a vendor's client, carried by our transport. It sees what the client hides. */
export class Exchange {
  /** The client would wrap it, and drop most of what the server said. */
  fault: unknown;
  /** The first bytes of the response. */
  opening = '';
  hasEndMark = false;
  /** Set it after a protocol's last event. */
  isOver = false;
  /** Set it to 0 after each event. */
  bytesSinceEvent = 0;

  constructor(
    private readonly send: Send,
    /** Also for a comment that only keeps the stream open. */
    private readonly onBytes: () => void,
  ) {}

  /** The clients read only these parts of a response, and Node's own class is slow to load. */
  async fetch(url: string, init: RequestInit): Promise<Partial<Record<keyof Response, unknown>>> {
    const given = init.headers as Headers;
    const headers = Object.fromEntries(
      [...given].filter(([name]) => PASSED_HEADERS.includes(name)),
    );
    try {
      const response = await this.send(url, {
        headers,
        body: String(init.body),
      });
      return { ok: true, status: 200, url, headers: new Map(), body: this.read(response) };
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

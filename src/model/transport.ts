import http, { type IncomingMessage } from 'node:http';
import { urlToHttpOptions } from 'node:url';
import { hasCode } from '../util/errors';
import type { Deadline } from './deadline';

export interface HttpRequest {
  headers: Record<string, string>;
  /** A request with a body is a POST. */
  body?: string;
  deadline: Deadline;
  agent?: http.Agent;
}

const targets = new Map<string, http.RequestOptions>();

/** Every step posts to the same URL, so it is read once. */
function targetOf(url: string): http.RequestOptions {
  const { protocol, hostname, port, path } = targets.get(url) ?? urlToHttpOptions(new URL(url));
  const target = { protocol, hostname, port, path };
  targets.set(url, target);
  return target;
}

/**
 * Uses Node's http modules and not `fetch`, which is slow to load and gives up after five silent
 * minutes whatever the user has set. The editor applies its proxy and certificate settings to them.
 * Redirects are not followed, so a key goes nowhere else.
 */
export async function send(url: string, request: HttpRequest): Promise<IncomingMessage> {
  const { body, deadline, ...options } = request;
  const client = url.startsWith('https:') ? (await import('node:https')).default : http;
  return new Promise((resolve, reject) => {
    if (deadline.reason) return reject(deadline.reason);
    let isAnswered = false;
    const outgoing = client.request(
      { method: body ? 'POST' : 'GET', ...targetOf(url), ...options },
      (response) => {
        isAnswered = true;
        resolve(response);
      },
    );
    // Destroyed with an error, it can raise that on a socket that nobody listens to any more.
    deadline.onPassed = () => outgoing.destroy();
    outgoing.on('error', (error) => {
      // The server closed a kept-alive connection just as it was reused, as llama.cpp often does.
      const wasStale =
        outgoing.reusedSocket &&
        !isAnswered &&
        !deadline.reason &&
        hasCode(error, 'ECONNRESET', 'EPIPE');
      if (wasStale) resolve(send(url, request));
      else reject(error);
    });
    outgoing.end(body && Buffer.from(body));
  });
}

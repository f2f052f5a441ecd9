import http, { type IncomingMessage } from 'node:http';
import { hasCode } from '../util/errors';
import type { Deadline } from './deadline';

export interface HttpRequest {
  headers: Record<string, string>;
  /** A request with a body is a POST. */
  body?: string;
  deadline: Deadline;
  agent?: http.Agent;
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
      url,
      { method: body ? 'POST' : 'GET', ...options },
      (response) => {
        isAnswered = true;
        resolve(response);
      },
    );
    // No error is passed, since it could be raised on a socket that nobody listens to any more.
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

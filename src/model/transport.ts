import http from 'node:http';
import https from 'node:https';
import { Readable } from 'node:stream';
import { hasCode } from '../util/errors';

/**
 * `fetch` over Node's http modules. The built-in one gives up after five silent minutes whatever
 * the user has set, while these have no limit of their own, and the editor applies its proxy and
 * certificate settings to them. Redirects are not followed, so a key goes nowhere else.
 */
export function patientFetch(
  input: string | URL | Request,
  init: RequestInit = {},
): Promise<Response> {
  const url = new URL(input instanceof Request ? input.url : input);
  const options = {
    method: init.method,
    headers: Object.fromEntries(new Headers(init.headers)),
    signal: init.signal ?? undefined,
  };
  return new Promise((resolve, reject) => {
    const request = (url.protocol === 'https:' ? https : http).request(url, options, (response) => {
      try {
        resolve(toResponse(response));
      } catch (error) {
        response.destroy();
        reject(error);
      }
    });
    let isAnswered = false;
    request.once('response', () => {
      isAnswered = true;
    });
    request.on('error', (error) => {
      // The server closed a kept-alive connection just as it was reused, as llama.cpp often does.
      const wasStale = request.reusedSocket && !isAnswered && hasCode(error, 'ECONNRESET', 'EPIPE');
      if (wasStale) resolve(patientFetch(input, init));
      else reject(error);
    });
    request.end(init.body);
  });
}

function toResponse(message: http.IncomingMessage): Response {
  const headers = Object.entries(message.headers).map(([name, value]): [string, string] => [
    name,
    String(value),
  ]);
  const body = Readable.toWeb(message) as ReadableStream<Uint8Array>;
  return new Response(body, { status: message.statusCode, headers });
}

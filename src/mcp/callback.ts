import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { deferred } from '../util/async';
import { messageOf, Problem } from '../util/errors';

export interface Callback {
  url: string;
  /** The query of the first request that has the right `state`. */
  answer: Promise<URLSearchParams>;
  close(): void;
}

/**
 * Listens for the browser's return after a sign-in. A client that was registered by hand has a
 * fixed port.
 */
export async function listenForCallback(state: string, port?: number): Promise<Callback> {
  const answer = deferred<URLSearchParams>();
  const server = createServer((request, response) => {
    const query = new URLSearchParams(request.url?.split('?')[1]);
    const isOurs = query.get('state') === state;
    response.writeHead(isOurs ? 200 : 400, { 'content-type': 'text/plain', connection: 'close' });
    response.end(isOurs ? 'You can go back to Redline.' : 'Redline did not start this sign-in.');
    if (isOurs) answer.resolve(query);
  });
  await once(server.listen(port ?? 0, '127.0.0.1'), 'listening').catch((error) => {
    throw new Problem(`The sign-in needs the port ${port}, which is not free: ${messageOf(error)}`);
  });
  const host = port ? `localhost:${port}` : `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url: `http://${host}/callback`, answer: answer.promise, close: () => server.close() };
}

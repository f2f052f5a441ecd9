import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { freePort, serve } from '../../scripts/lib/system.mjs';
import { packageRoot } from '../../src/util/assets';
import { Scratch } from './scratch';

export const official = (name, file = 'index.js') =>
  join(packageRoot, 'node_modules', '@modelcontextprotocol', name, 'dist', file);
export const support = (name) => join(packageRoot, 'test', 'support', name);
export const config = (servers) =>
  `\ufeff// comments are fine\r\n${JSON.stringify({ mcpServers: servers }).replace(/}$/, ',}')}`;
export const ownConfig = (servers) => new Scratch({ 'mcp.json': config(servers) }).path('mcp.json');
export const variable = (name) => `$\{${name}}`;

export const offered = (rig) =>
  rig.server.requests
    .at(-1)
    .tools.map((tool) => tool.function.name)
    .filter((name) => name.includes('__'));

async function serveOnLoopback(args, port, env) {
  const origin = `http://localhost:${port}`;
  const loopback = ['--import', pathToFileURL(support('loopback-only.mjs')).href];
  const isReady = () => fetch(origin).catch(() => undefined);
  const { stop } = await serve(process.execPath, [...loopback, ...args], { env, isReady });
  return { origin, port, stop };
}

export async function startEverything(transport, given = undefined) {
  const port = given ?? (await freePort());
  return serveOnLoopback([official('server-everything'), transport], port, { PORT: port });
}

/** The SDK's own example. Its sign-in page leads straight back, so `fetch` can play the browser. */
export async function startOAuthExample() {
  const [port, authPort] = [await freePort(), await freePort()];
  const script = official('sdk', 'esm/examples/server/simpleStreamableHttp.js');
  return serveOnLoopback([script, '--oauth'], port, { MCP_PORT: port, MCP_AUTH_PORT: authPort });
}

/** A server over HTTP that offers any tools, however wrong. `intercept` may answer first. */
export async function startPlainServer({ tools, instructions = undefined, intercept = undefined }) {
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const json = (value, status = 200, headers = {}) =>
      response
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify(value));
    if (intercept?.({ request, response, body, json })) return;
    if (request.method !== 'POST') return json({}, 405);
    const { id, method, params } = JSON.parse(body);
    if (id === undefined) return response.writeHead(202).end();
    const result = {
      initialize: () => ({
        protocolVersion: '2025-06-18',
        capabilities: { tools: {} },
        serverInfo: { name: 'plain', version: '1' },
        instructions,
      }),
      'tools/list': () => ({
        tools: tools.map((tool) => ({ inputSchema: { type: 'object' }, ...tool })),
      }),
      'tools/call': () => ({
        content: [{ type: 'text', text: `${params.name} ${JSON.stringify(params.arguments)}` }],
      }),
    }[method]?.();
    const answer = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
    json({ jsonrpc: '2.0', id, ...answer }, 200, { 'mcp-session-id': 'one' });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  return { origin, url: `${origin}/mcp`, stop: () => server.close().closeAllConnections() };
}

/** A server behind OAuth, whose token can be renewed once. Its sign-in page is at `pageHost`. */
export async function startGuardedServer(pageHost = '127.0.0.1') {
  const service = { valid: 'none', issued: 0, page: undefined };
  const intercept = ({ request, response, body, json }) => {
    const { pathname, searchParams: query } = new URL(request.url, server.origin);
    switch (pathname) {
      case '/mcp':
        return request.headers.authorization !== `Bearer ${service.valid}` && json({}, 401);
      case '/.well-known/oauth-authorization-server':
        return json({
          issuer: server.origin,
          authorization_endpoint:
            service.page ?? `${server.origin.replace('127.0.0.1', pageHost)}/authorize`,
          token_endpoint: `${server.origin}/token`,
          response_types_supported: ['code'],
          code_challenge_methods_supported: ['S256'],
        });
      case '/authorize': {
        const location = `${query.get('redirect_uri')}?code=granted&state=${query.get('state')}`;
        return response.writeHead(302, { location }).end();
      }
      case '/token':
        if (!body.includes(service.issued === 0 ? 'code=granted' : 'refresh_token=refresh-1')) {
          return json({ error: 'invalid_grant' }, 400);
        }
        service.valid = `access-token-number-${++service.issued}`;
        return json({
          access_token: service.valid,
          token_type: 'Bearer',
          refresh_token: `refresh-${service.issued}`,
        });
      default:
        return json({}, 404);
    }
  };
  const server = await startPlainServer({ tools: [{ name: 't' }], intercept });
  return { ...server, service };
}

/** Call inside `describe`. Stops what it is given after each test. */
export function useStopping() {
  const started = [];
  afterEach(() => Promise.all(started.splice(0).map((one) => one.stop())));
  return async (starting) => started[started.push(await starting) - 1];
}

import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

// Speaks only the current revision: over HTTP if PORT is set, and otherwise over stdio.
function create() {
  const server = new McpServer({ name: 'current', version: '1' });
  const { env, argv } = process;
  server.registerTool('where', {}, () => ({
    content: [{ type: 'text', text: 'Here it is.' }],
    structuredContent: { cwd: process.cwd(), args: argv.slice(2), A: env.A, B: env.B, C: env.C },
  }));
  return server;
}

if (process.env.PORT) {
  const handler = createMcpHandler(create, { legacy: 'reject' });
  createServer(async (request, response) => {
    const { method, headers } = request;
    const body = method === 'POST' ? await buffer(request) : undefined;
    const answer = await handler.fetch(
      new Request('http://localhost/mcp', { method, headers, body }),
    );
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    Readable.from(answer.body ?? []).pipe(response);
  }).listen(Number(process.env.PORT), '127.0.0.1');
} else {
  serveStdio(create, { legacy: 'reject' });
}

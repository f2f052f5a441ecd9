import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

// An awkward MCP server: paged tools, odd names, a child of its own, and calls that fail.
const LONG = 'a_tool_with_a_name_of_forty_characters__';
const PAGES = {
  first: [`${LONG}1`, 'dotted.name', 'env'],
  second: [`${LONG}2`, 'fail', 'hang', 'crash'],
};

spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)', process.argv[2]], {
  stdio: 'ignore',
});
console.error('awkward server is up');
console.log('a line that is not JSON');

const text = (value, isError = false) => ({ content: [{ type: 'text', text: value }], isError });
const HANDLERS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'awkward', version: '1' },
  }),
  'tools/list': ({ cursor = 'first' } = {}) => ({
    tools: PAGES[cursor].map((name) => ({ name, inputSchema: { type: 'object' } })),
    nextCursor: cursor === 'first' ? 'second' : undefined,
  }),
  'tools/call': ({ name }) => {
    if (name === 'crash') process.exit(1);
    if (name === 'env') return text(JSON.stringify(process.env));
    return name === 'hang' ? undefined : text(`called ${name}`, name === 'fail');
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = HANDLERS[method]?.(params);
  if (result) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
}

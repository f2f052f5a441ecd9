import { once } from 'node:events';
import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { chat, chunk } from './providers/chat';
import { messages } from './providers/messages';
import { PromptCache } from './providers/prompt-cache';
import { responses } from './providers/responses';
import { sse } from './providers/wire';

export const say = (text) => ({ text });
export const call = (name, args = {}) => ({ calls: [{ name, args }] });
/** All of a long file, which is what a whole write needs first. */
export const readInPages = (path, lines) =>
  together(
    ...Array.from({ length: lines / 5000 }, (_, page) =>
      call('read_file', { path, offset: page * 5000, limit: 5000 }),
    ),
  );

export const together = (...steps) => ({
  text: steps.map((step) => step.text ?? '').join(''),
  calls: steps.flatMap((step) => step.calls ?? []),
});
export const read = (path) => call('read_file', { path });
export const write = (path, content) => call('write_file', { path, content });
export const edit = (path, old_string, new_string, more = {}) =>
  call('edit_file', { path, old_string, new_string, ...more });
export const shell = (command, more = {}) => call('execute_command', { command, ...more });

export const patch = (...lines) =>
  call('apply_patch', { input: ['*** Begin Patch', ...lines, '*** End Patch'].join('\n') });

export { chunk, sse };

const PROTOCOLS = { completions: chat, responses, messages };
const VENDORS = /anthropic|openai|deepseek|openrouter|mistral|gateway|(googleapis)/;

/** Answers with exactly these bytes, then ends, resets or stays silent. */
export const raw =
  (body, then = 'end') =>
  (_, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.write(body, () => then !== 'hang' && response[then]());
  };

export const refuse =
  (status, error, headers = {}) =>
  (_, response) => {
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    response.end(JSON.stringify({ error: typeof error === 'string' ? { message: error } : error }));
  };

/**
 * A model server that follows a script, and refuses what real ones would. A step is a reply, or a
 * function of the request that returns one or answers by itself. Asked under a provider's host, it
 * also has that provider's rules and cache.
 */
export class ScriptedServer {
  requests = [];
  violations = [];
  steps = [];
  /** What GET requests receive, by path. */
  pages = {
    '/v1/models': {
      data: [
        { id: 'scripted', context_length: 128_000 },
        { id: 'other', context_length: 128_000 },
        { id: 'wide', context_length: 2_000_000 },
      ],
    },
  };
  /** Answers once the script has run out. */
  fallback = say('Done.');
  /** If set, it answers requests without tools, and the script is kept for the others. */
  summary = undefined;
  key = undefined;
  headers = {};
  keepsRequests = true;
  /** The rules know only the fields that Redline sends, so another agent is spared them. */
  isStrict = true;
  url = '';
  private calls = 0;
  private replies = 0;
  private readonly cache = new PromptCache();
  private readonly server;

  constructor(create = createServer) {
    this.server = create((request, response) =>
      this.handle(request, response).catch((error) => response.destroy(error)),
    );
  }

  async start() {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${this.server.address().port}/v1`;
    return this;
  }

  script(...steps) {
    this.steps = steps;
  }

  /** The tool results in the latest request. */
  get results() {
    return this.requests
      .at(-1)
      .messages.filter(({ role }) => role === 'tool')
      .map(({ content }) => content);
  }

  async stop() {
    this.server.closeAllConnections();
    await new Promise((done) => this.server.close(done));
  }

  private async handle(request, response) {
    if (this.key && request.headers.authorization !== `Bearer ${this.key}`) {
      return refuse(401, 'Incorrect API key provided')(undefined, response);
    }
    const { pathname: path, hostname } = new URL(request.url, this.url);
    const [name, isGemini] = VENDORS.exec(hostname) ?? [];
    const vendor = isGemini ? 'gemini' : name;
    const protocol = PROTOCOLS[/\/(?:v1|openai)\/(?:chat\/)?(\w+)$/.exec(path)?.[1]];
    if (!protocol) {
      if (!this.pages[path]) return refuse(404, 'Not found')(undefined, response);
      return response
        .setHeader('content-type', 'application/json')
        .end(JSON.stringify(this.pages[path]));
    }

    const arrivedAt = performance.now();
    const json = await readText(request);
    const body = Object.defineProperties(JSON.parse(json), {
      size: { value: json.length },
      arrivedAt: { value: arrivedAt },
      url: { value: request.url },
    });
    this.headers = request.headers;
    if (!this.keepsRequests) this.requests.length = 0;
    this.requests.push(body);
    const asked = { body, vendor, headers: request.headers, number: ++this.replies };
    const violation = this.isStrict && protocol.violation(asked);
    if (violation) {
      this.violations.push(violation);
      return refuse(400, `Malformed history: ${violation}`)(body, response);
    }
    const setback = this.isStrict && protocol.setback?.(asked);
    if (setback) return refuse(400, setback)(body, response);
    let step =
      (body.tools?.length ? undefined : this.summary) ?? this.steps.shift() ?? this.fallback;
    while (typeof step === 'function') step = await step(body, response);
    if (!step) return;

    const calls = (step.calls ?? []).map(({ name, args, id }) => ({
      id: id ?? `call_${++this.calls}`,
      name,
      arguments: typeof args === 'string' ? args : JSON.stringify(args),
    }));
    const counts = PromptCache.existsAt(vendor)
      ? this.cache.use(vendor, body, protocol.blocks(body))
      : { input: Math.ceil(json.length / 4), cached: 4 };
    const usage = {
      ...counts,
      input: step.inputTokens ?? counts.input,
      output: step.outputTokens ?? 10,
    };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const events = protocol.events({ ...step, calls }, usage, asked).join('');
    Object.defineProperty(body, 'answeredAt', { value: performance.now() });
    response.end(events);
  }
}

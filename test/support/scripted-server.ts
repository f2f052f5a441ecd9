import { once } from 'node:events';
import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { chatViolation, responsesViolation } from './strictness';

export const say = (text) => ({ text });
export const call = (name, args = {}) => ({ calls: [{ name, args }] });
export const together = (...steps) => ({
  text: steps.map((step) => step.text ?? '').join(''),
  calls: steps.flatMap((step) => step.calls ?? []),
});
export const read = (path) => call('read_file', { path });
export const write = (path, content) => call('write_file', { path, content });
export const edit = (path, old_string, new_string, more = {}) =>
  call('edit_file', { path, old_string, new_string, ...more });
export const shell = (command, more = {}) => call('execute_command', { command, ...more });

export const sse = (event) => `data: ${JSON.stringify(event)}\n\n`;
export const chunk = (delta, finish_reason = null) =>
  sse({ choices: [{ index: 0, delta, finish_reason }] });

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
 * A model server that follows a script, and refuses a malformed history as real ones do. A step is
 * a reply, or a function of the request that returns one or answers by itself.
 */
export class ScriptedServer {
  requests = [];
  violations = [];
  steps = [];
  /** What GET requests receive, by path. */
  pages = { '/v1/models': { data: [{ id: 'scripted' }, { id: 'other' }] } };
  /** Answers once the script has run out. */
  fallback = say('Done.');
  /** If set, it answers requests without tools, and the script is kept for the others. */
  summary = undefined;
  key = undefined;
  headers = {};
  keepsRequests = true;
  url = '';
  private calls = 0;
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
    const path = new URL(request.url, this.url).pathname;
    const isResponses = path === '/v1/responses';
    if (!isResponses && path !== '/v1/chat/completions') {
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
    });
    this.headers = request.headers;
    if (!this.keepsRequests) this.requests.length = 0;
    this.requests.push(body);
    const violation = isResponses ? responsesViolation(body) : chatViolation(body);
    if (violation) {
      this.violations.push(violation);
      return refuse(400, `Malformed history: ${violation}`)(body, response);
    }
    let step = (body.tools ? undefined : this.summary) ?? this.steps.shift() ?? this.fallback;
    while (typeof step === 'function') step = await step(body, response);
    if (!step) return;

    const calls = (step.calls ?? []).map(({ name, args, id }) => ({
      id: id ?? `call_${++this.calls}`,
      name,
      arguments: typeof args === 'string' ? args : JSON.stringify(args),
    }));
    const input = step.inputTokens ?? Math.ceil(json.length / 4);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const events = (isResponses ? responsesEvents : chatEvents)({ ...step, calls }, input).join('');
    Object.defineProperty(body, 'answeredAt', { value: performance.now() });
    response.end(events);
  }
}

function halves(text) {
  const middle = text.length >> 1;
  return [text.slice(0, middle), text.slice(middle)];
}

function chatEvents({ text = '', reasoning, calls, finish }, input) {
  const usage = {
    prompt_tokens: input,
    completion_tokens: 10,
    prompt_tokens_details: { cached_tokens: 4 },
  };
  return [
    chunk({ role: 'assistant', reasoning_content: reasoning }),
    ...halves(text).map((content) => chunk({ content })),
    ...calls.flatMap(({ id, name, arguments: args }, index) => [
      chunk({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] }),
      ...halves(args).map((part) =>
        chunk({ tool_calls: [{ index, function: { arguments: part } }] }),
      ),
    ]),
    chunk({}, finish ?? (calls.length > 0 ? 'tool_calls' : 'stop')),
    sse({ choices: [], usage }),
    'data: [DONE]\n\n',
  ];
}

function responsesEvents({ text, reasoning, calls, finish }, input) {
  const items = [
    reasoning && {
      type: 'reasoning',
      id: 'rs_1',
      summary: [],
      encrypted_content: `sealed:${reasoning}`,
    },
    text && {
      type: 'message',
      id: 'msg_1',
      role: 'assistant',
      phase: 'commentary',
      content: [{ type: 'output_text', text }],
    },
    ...calls.map(({ id, ...rest }) => ({
      type: 'function_call',
      id: `fc_${id}`,
      call_id: id,
      ...rest,
    })),
  ].filter(Boolean);
  const usage = {
    input_tokens: input,
    output_tokens: 10,
    total_tokens: input + 10,
    input_tokens_details: { cached_tokens: 4 },
  };
  const incomplete_details = finish === 'length' ? { reason: 'max_output_tokens' } : undefined;
  return [
    { type: 'response.created', response: { id: 'resp_1' } },
    reasoning && { type: 'response.reasoning_summary_text.delta', delta: reasoning },
    text && { type: 'response.output_text.delta', delta: text },
    ...items.map((item) => ({ type: 'response.output_item.done', item })),
    {
      type: incomplete_details ? 'response.incomplete' : 'response.completed',
      response: { id: 'resp_1', usage, incomplete_details },
    },
  ]
    .filter(Boolean)
    .map((event) => `event: ${event.type}\n${sse(event)}`);
}

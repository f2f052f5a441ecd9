import type { ModelOptions } from '../config';
import { ModelError } from '../errors';
import type { Message, Model, ModelRequest, Reply, ToolCall, ToolSpec } from '../model';
import { signatureOf } from '../signature';
import { findWrittenCalls } from './find';
import { divertingThoughts, withThoughtsApart } from './thoughts';

type CompleteRequest = Model['complete'];

function describeTools(tools: ToolSpec[]): string {
  return [
    '\n\nTools:',
    ...tools.map((tool) => `- ${signatureOf(tool)}: ${tool.description}`),
    '',
    'To call a tool, write one line like this, with JSON arguments and no code block, then stop:',
    'tool: read_file({"path":"README.md"})',
    'The answer comes back as tool_result({...}). When the task is done, reply without a tool line.',
  ].join('\n');
}

function asText(messages: Message[]): Message[] {
  const names = new Map<string, string>();
  return messages.map((message) => {
    if (message.role === 'user') return message;
    if (message.role === 'tool') {
      const result = { name: names.get(message.callId), result: message.text };
      return { role: 'user', text: `tool_result(${JSON.stringify(result)})` };
    }
    for (const { id, name } of message.calls) names.set(id, name);
    const lines = message.calls.map((call) => `tool: ${call.name}(${call.arguments})`);
    return { role: 'assistant', text: [message.text, ...lines].join('\n').trim(), calls: [] };
  });
}

/** Streams text up to the first line that starts a call. `flush` sends what was held back. */
function hidingCalls({ onDelta }: ModelRequest): {
  onDelta: ModelRequest['onDelta'];
  flush(): void;
} {
  let held = '';
  let atLineStart = true;
  return {
    flush: () => held && onDelta('text', held),
    onDelta(channel, delta) {
      if (channel !== 'text') return onDelta(channel, delta);
      for (const piece of delta.split(/(?<=\n)/)) {
        held += piece;
        if (atLineStart && (held.startsWith('tool:') || 'tool:'.startsWith(held))) continue;
        onDelta('text', held);
        atLineStart = held.endsWith('\n');
        held = '';
      }
    },
  };
}

/** gpt-oss's servers leave its namespace and its next token in the name. */
function withPlainName(call: ToolCall): ToolCall {
  return { ...call, name: call.name.replace(/^functions\.|<\|.*/gs, '').trim() };
}

async function readingText(
  complete: CompleteRequest,
  request: ModelRequest,
  tools: ToolSpec[],
  callLines: boolean,
): Promise<Reply> {
  // A call that the model only thinks about is not made.
  const reply = withThoughtsApart(
    await complete({ ...request, onDelta: divertingThoughts(request.onDelta) }),
  );
  const names = tools.map(({ name }) => name);
  const isPlain = reply.calls.length > 0 || tools.length === 0;
  const read = isPlain
    ? reply
    : { ...reply, ...findWrittenCalls(reply.text, names, { callLines }) };
  return { ...read, calls: read.calls.map(withPlainName) };
}

async function inText(complete: CompleteRequest, request: ModelRequest): Promise<Reply> {
  const { tools } = request;
  const { onDelta, flush } = hidingCalls(request);
  const system = request.system + (tools.length > 0 ? describeTools(tools) : '');
  const messages = asText(request.messages);
  const reply = await readingText(
    complete,
    { ...request, system, tools: [], messages, onDelta },
    tools,
    true,
  );
  if (reply.calls.length === 0) flush();
  return reply;
}

/** Gives any model tools: natively where it can, and otherwise through lines of text. */
export function withToolProtocol(
  complete: CompleteRequest,
  protocol: ModelOptions['toolProtocol'],
): CompleteRequest {
  let usesText = protocol === 'text';
  return async (request) => {
    try {
      if (!usesText) return await readingText(complete, request, request.tools, false);
    } catch (error) {
      usesText = protocol === 'auto' && error instanceof ModelError && error.kind === 'no-tools';
      if (!usesText) throw error;
    }
    return inText(complete, request);
  };
}

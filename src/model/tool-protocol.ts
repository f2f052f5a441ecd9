import type { ModelOptions } from './config';
import { ModelError } from './errors';
import type { Message, Model, ModelRequest, Reply, ToolSpec } from './model';
import { signatureOf } from './signature';
import { findWrittenCalls } from './written-calls';

type Complete = Model['complete'];

const THINKING = /^\s*<think>([\s\S]*?)(?:<\/think>\s*|$)/;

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

function withWrittenCalls(reply: Reply, tools: ToolSpec[], callLines: boolean): Reply {
  // A call that the model only thinks about is not made.
  const [thought = '', reasoning = reply.reasoning] = THINKING.exec(reply.text) ?? [];
  const spoken = { ...reply, reasoning, text: reply.text.slice(thought.length) };
  if (reply.calls.length > 0 || tools.length === 0) return spoken;
  const names = tools.map(({ name }) => name);
  return { ...spoken, ...findWrittenCalls(spoken.text, names, { callLines }) };
}

async function inText(complete: Complete, request: ModelRequest): Promise<Reply> {
  const { tools } = request;
  const { onDelta, flush } = hidingCalls(request);
  const system = request.system + (tools.length > 0 ? describeTools(tools) : '');
  const raw = await complete({
    ...request,
    system,
    tools: [],
    messages: asText(request.messages),
    onDelta,
  });
  const reply = withWrittenCalls(raw, tools, true);
  if (reply.calls.length === 0) flush();
  return reply;
}

/** Gives any model tools: natively where it can, and otherwise through lines of text. */
export function withToolProtocol(
  complete: Complete,
  protocol: ModelOptions['toolProtocol'],
): Complete {
  let usesText = protocol === 'text';
  return async (request) => {
    try {
      if (!usesText) return withWrittenCalls(await complete(request), request.tools, false);
    } catch (error) {
      usesText = protocol === 'auto' && error instanceof ModelError && error.kind === 'no-tools';
      if (!usesText) throw error;
    }
    return inText(complete, request);
  };
}

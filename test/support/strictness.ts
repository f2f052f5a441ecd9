/** Why a real provider would refuse this Chat Completions history, if it would. */
export function chatViolation({ messages }) {
  const ids = new Set();
  let open = new Set();
  let previous;
  if (messages.find(({ role }) => role !== 'system')?.role !== 'user')
    return 'the first message must be a user message';
  for (const message of messages) {
    if (!JSON.stringify(message).match(/^(?!.*(?<!\\)\\ud[89a-f])/is))
      return 'half of a surrogate pair';
    if (message.role === 'tool') {
      if (!open.delete(message.tool_call_id)) return 'a tool result without its call';
    } else if (open.size > 0) {
      return 'a tool call without its result';
    } else if (message.role === previous) {
      return 'roles must alternate';
    }
    const calls = message.tool_calls ?? [];
    if (!message.content && calls.length === 0) return 'an empty message';
    for (const call of calls) {
      if (!call.id || ids.has(call.id)) return 'a missing or repeated call id';
      if (!/^[\w-]{1,64}$/.test(call.function.name)) return 'a bad tool name';
      if (!isJson(call.function.arguments)) return 'arguments that are not JSON';
      ids.add(call.id);
    }
    if (calls.length > 0) open = new Set(calls.map(({ id }) => id));
    previous = message.role;
  }
  if (open.size > 0) return 'a tool call without its result';
  return previous === 'assistant' ? 'the last message is an assistant message' : undefined;
}

/** The same for the input of the Responses API. */
export function responsesViolation({ input }) {
  const open = new Set();
  for (const item of input) {
    if (item.type === 'function_call') open.add(item.call_id);
    else if (item.type === 'function_call_output' && !open.delete(item.call_id))
      return 'an output without its call';
    else if (item.role === 'user' && open.size > 0) return 'a call without its output';
  }
  return open.size > 0 ? 'a call without its output' : undefined;
}

function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

import { first, halves, isJson, isToolName, named, unknownField } from './wire';

const FIELDS =
  'model instructions input tools stream store include temperature reasoning max_output_tokens prompt_cache_key';

function itemViolation(item, before, next, model) {
  if (item.type === 'reasoning') {
    return first(
      !item.encrypted_content?.startsWith(`sealed:${model}:`) &&
        'encrypted content that cannot be verified',
      !item.summary && 'reasoning without a summary',
      next?.role !== 'assistant' &&
        next?.type !== 'function_call' &&
        'reasoning without its following item',
    );
  }
  if (item.type === 'function_call') {
    return first(
      item.call_id.length > 64 && 'a call id of over 64 characters',
      !isToolName(item.name) && 'a bad tool name',
      !isJson(item.arguments) && 'arguments that are not JSON',
      item.id?.endsWith('_reasoned') &&
        !before.some(({ type }) => type === 'reasoning') &&
        'a call without its required reasoning item',
    );
  }
  const allowed = item.role === 'assistant' ? ['output_text'] : ['input_text', 'input_image'];
  return (
    Array.isArray(item.content) &&
    item.content.some(({ type }) => !allowed.includes(type)) &&
    'a part of the wrong type'
  );
}

function pairingViolation(input) {
  const open = new Set();
  for (const item of input) {
    if (item.type === 'function_call') open.add(item.call_id);
    else if (item.type === 'function_call_output' && !open.delete(item.call_id))
      return 'an output without its call';
    else if (item.role === 'user' && open.size > 0) return 'a call without its output';
  }
  return open.size > 0 ? 'a call without its output' : undefined;
}

export const responses = {
  violation({ body }) {
    const { input, model, tools = [], reasoning } = body;
    const ids = input.flatMap(({ id }) => id ?? []);
    return first(
      unknownField(body, FIELDS),
      pairingViolation(input),
      input.map((item, at) => itemViolation(item, input.slice(0, at), input[at + 1], model)),
      new Set(ids).size < ids.length && 'a repeated item id',
      body.store !== false && 'the reply would be stored',
      tools.some(({ name, strict }) => !isToolName(name) || strict !== false) &&
        'a tool that fails strict mode',
      body.max_output_tokens < 16 && 'max_output_tokens is below 16',
      body.prompt_cache_key?.length > 64 && 'prompt_cache_key is too long',
      reasoning && /gpt-4/.test(model) && 'reasoning is not supported with this model',
      reasoning?.effort &&
        reasoning.effort !== 'none' &&
        'temperature' in body &&
        'temperature with reasoning',
    );
  },

  blocks: ({ tools = [], instructions, input }) => [...tools, instructions, ...input],

  events({ text, reasoning, sealed = reasoning, calls, finish }, usage, { body, number }) {
    const items = [
      reasoning && {
        type: 'reasoning',
        id: `rs_${number}`,
        summary: [],
        encrypted_content: `sealed:${body.model}:${sealed}`,
      },
      text && {
        type: 'message',
        id: `msg_${number}`,
        role: 'assistant',
        phase: 'commentary',
        content: [{ type: 'output_text', text }],
      },
      ...calls.map(({ id, ...rest }) => ({
        type: 'function_call',
        id: `fc_${id}${reasoning ? '_reasoned' : ''}`,
        call_id: id,
        ...rest,
      })),
    ].filter(Boolean);
    const incomplete_details = finish === 'length' ? { reason: 'max_output_tokens' } : undefined;
    const summary = body.reasoning?.summary && reasoning ? halves(reasoning) : [];
    return [
      { type: 'response.created', response: { id: 'resp_1' } },
      ...summary.map((delta) => ({ type: 'response.reasoning_summary_text.delta', delta })),
      ...(text ? halves(text) : []).map((delta) => ({ type: 'response.output_text.delta', delta })),
      ...items.map((item) => ({ type: 'response.output_item.done', item })),
      {
        type: incomplete_details ? 'response.incomplete' : 'response.completed',
        response: {
          id: 'resp_1',
          incomplete_details,
          usage: {
            input_tokens: usage.input,
            output_tokens: usage.output,
            total_tokens: usage.input + usage.output,
            input_tokens_details: { cached_tokens: usage.cached },
          },
        },
      },
    ].map(named);
  },
};

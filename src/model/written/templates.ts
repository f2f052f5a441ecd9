import * as z from 'zod';
import { newId } from '../../util/hash';
import { parseJson } from '../../util/text';
import { argumentsIn, type ToolCall } from '../model';

export interface CallsAtStart {
  calls: ToolCall[];
  /** The calls took up this many characters of the text. */
  length: number;
}

/** Reads calls from the start of the text, in the form that one family of models writes them. */
export type Template = (text: string) => CallsAtStart | undefined;

const Arguments = z.union([z.string(), z.looseObject({})]);
const NamedCall = z.lazy(() =>
  z.union([
    z.strictObject({
      name: z.string(),
      arguments: Arguments,
      id: z.string().optional(),
      type: z.string().optional(),
    }),
    z
      .strictObject({ name: z.string(), parameters: Arguments, type: z.string().optional() })
      .transform(({ name, parameters }) => ({ name, arguments: parameters })),
  ]),
);

function callOf(name: string, args: unknown): ToolCall {
  return {
    id: `call_${newId()}`,
    name,
    arguments: typeof args === 'string' ? args : JSON.stringify(args),
  };
}

/** Reads one `{name, arguments}` object, or a list of them. */
export function namedCalls(json: string): ToolCall[] {
  if (!parseJson(json)) return [];
  const parsed = z.array(NamedCall).safeParse([argumentsIn(`{"calls":${json}}`)?.calls].flat());
  return (parsed.data ?? []).map((call) => callOf(call.name, call.arguments));
}

/** The length of the JSON value that starts the text, or all of the text if it never closes. */
function jsonLength(text: string): number {
  let depth = 0;
  let inString = false;
  for (let index = 0; index < text.length; index++) {
    const char = text[index];
    if (inString && char === '\\') index++;
    else if (char === '"') inString = !inString;
    else if (!inString && (char === '{' || char === '[')) depth++;
    else if (!inString && (char === '}' || char === ']') && --depth === 0) return index + 1;
  }
  return text.length;
}

/**
 * Reads the JSON after an opening: as arguments if the opening names the tool, and otherwise as
 * whole calls.
 */
function jsonAfter(opening: RegExp): Template {
  return (text) => {
    const [opened, name] = opening.exec(text) ?? [];
    const body = text.slice(opened?.length);
    if (opened === undefined || !/^[{[]/.test(body)) return undefined;
    const json = body.slice(0, jsonLength(body));
    const length =
      opened.length +
      json.length +
      (/^\s*```\s*(?=<｜)/.exec(body.slice(json.length))?.[0].length ?? 0);
    // A garbled call goes back to the model as an error.
    const garbled = /"name":\s*"([\w-]+)"/.exec(json)?.[1];
    const calls = name ? [callOf(name, json)] : namedCalls(json);
    if (calls.length === 0 && garbled) calls.push(callOf(garbled, '{'));
    return calls.length > 0 ? { calls, length } : undefined;
  };
}

/**
 * Reads a call that has each argument in its own tags. Without the closing tag the call may be cut,
 * and is not read.
 */
function tagged(opening: RegExp, argument: RegExp, closing: RegExp): Template {
  return (text) => {
    const [opened, name] = opening.exec(text) ?? [];
    if (!opened || !name) return undefined;
    const args = new Map<string, string>();
    let length = opened.length;
    for (;;) {
      const [closed] = closing.exec(text.slice(length)) ?? [];
      if (closed)
        return { calls: [callOf(name, Object.fromEntries(args))], length: length + closed.length };
      const [whole, key = '', value = ''] = argument.exec(text.slice(length)) ?? [];
      if (!whole) return undefined;
      args.set(key, value);
      length += whole.length;
    }
  };
}

/** Tags that only wrap calls. */
export const WRAPPERS =
  /^(?:\s*(?:<\/?(?:[\w-]+:|｜DSML｜)?(?:tool_calls?|function_calls|TOOLCALL)>|<\/function>|<｜tool▁calls?▁(?:begin|end)｜>|<\|(?:tool_calls?(?:_section)?(?:_begin|_end)?|\/tool_call|call|eom_id|python_tag)\|>|<\|start\|>assistant))+[ \t]*\n?/;

/** Each template reads the text that follows the wrappers, if there are any. */
export const TEMPLATES: Record<string, Template> = {
  Llama: jsonAfter(/^\s*<function=([\w.-]+)>\s*/),
  Mistral: jsonAfter(/^\[TOOL_CALLS\]\s*(?:([\w.-]+)(?:\[CALL_ID\]\w+)?(?:\[ARGS\])?\s*)?/),
  'gpt-oss': jsonAfter(
    /^\s*(?:<\|channel\|>\w+ )?to=(?:functions\.)?([\w-]+)[^{\n]{0,80}?<\|message\|>/,
  ),
  Kimi: jsonAfter(/^\s*(?:functions\.)?([\w-]+):\d+\s*<\|tool_call_argument_begin\|>\s*/),
  'DeepSeek V3': jsonAfter(/^function<｜tool▁sep｜>([\w.-]+)\s*```json\s*/),
  'DeepSeek V3.1': jsonAfter(/^([\w.-]+)<｜tool▁sep｜>\s*/),
  // The line breaks next to the tags belong to the template.
  'Qwen3-Coder': tagged(
    /^\s*<function=([\w.-]+)>/,
    /^\s*<parameter=([\w.-]+)>\n?([\s\S]*?)\n?<\/parameter>/,
    /^\s*<\/function>/,
  ),
  'Claude, MiniMax and DeepSeek V3.2': tagged(
    /^\s*<(?:\w+:|｜DSML｜)?invoke name="([\w.-]+)">/,
    /^\s*<(?:\w+:|｜DSML｜)?parameter name="([\w.-]+)"[^>\n]*>([\s\S]*?)<\/(?:\w+:|｜DSML｜)?parameter>/,
    /^\s*<\/(?:\w+:|｜DSML｜)?invoke>/,
  ),
  GLM: tagged(
    /^([\w.-]+)(?=\s*<(?:arg_key|\/tool_call)>)/,
    /^\s*<arg_key>([\w.-]+)<\/arg_key>\s*<arg_value>([\s\S]*?)<\/arg_value>/,
    /^\s*<\/tool_call>/,
  ),
};

/** Hermes, Qwen, Granite and others write plain JSON, which is a call only inside a wrapper. */
export const wrappedJson: Template = jsonAfter(/^\s*/);

/** Reads a call in Redline's own text protocol. */
export const callLine: Template = (text) => {
  const [opening, name] = /^tool: ?([\w-]+)\(\s*/.exec(text) ?? [];
  if (!opening || !name) return undefined;
  const body = text.slice(opening.length);
  const args = body.startsWith('{')
    ? body.slice(0, jsonLength(body))
    : (/^[^)\n]*/.exec(body)?.[0] ?? '');
  // Words after the call on its line make it a mention.
  const [closing] = /^\s*\)?;?[ \t\r]*(\n|$)/.exec(body.slice(args.length)) ?? [];
  return closing === undefined
    ? undefined
    : { calls: [callOf(name, args)], length: opening.length + args.length + closing.length };
};

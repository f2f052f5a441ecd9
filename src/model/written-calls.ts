import * as z from 'zod';
import { newId } from '../util/hash';
import { parseJson } from '../util/text';
import type { ToolCall } from './model';

export interface WrittenCalls {
  /** The reply without its calls. */
  text: string;
  calls: ToolCall[];
}

const FENCE = /^\s*(`{3,}|~{3,})/;
const CALL_LINE = /^tool: ?([\w-]+)\(\s*/;
const INVENTED_RESULT = /^(tool_result\(|<tool_response>)/;
const OPEN_TAG = '<tool_call>';
const CLOSE_TAG = '</tool_call>';

const Arguments = z.union([z.string(), z.looseObject({})]);
const NamedCall = z.union([
  z.strictObject({ name: z.string(), arguments: Arguments }),
  z
    .strictObject({ name: z.string(), parameters: Arguments })
    .transform(({ name, parameters }) => ({ name, arguments: parameters })),
]);

function callOf(name: string, args: unknown): ToolCall {
  return {
    id: `call_${newId()}`,
    name,
    arguments: typeof args === 'string' ? args : JSON.stringify(args),
  };
}

function namedCalls(json: string): ToolCall[] {
  const parsed = z.array(NamedCall).safeParse([parseJson(json)].flat());
  return parsed.data?.map((call) => callOf(call.name, call.arguments)) ?? [];
}

/** The length of the JSON object that starts the text, or all of the text if it never closes. */
function objectLength(text: string): number {
  let depth = 0;
  let inString = false;
  for (let index = 0; index < text.length; index++) {
    const char = text[index];
    if (inString && char === '\\') index++;
    else if (char === '"') inString = !inString;
    else if (!inString && char === '{') depth++;
    else if (!inString && char === '}' && --depth === 0) return index + 1;
  }
  return text.length;
}

interface Found {
  calls: ToolCall[];
  length: number;
}

function readCallLine(rest: string): Found | undefined {
  const [opening, name] = CALL_LINE.exec(rest) ?? [];
  if (!opening || !name) return undefined;
  const body = rest.slice(opening.length);
  const args = body.startsWith('{')
    ? body.slice(0, objectLength(body))
    : (/^[^)\n]*/.exec(body)?.[0] ?? '');
  // Words after the call on its line make it a mention.
  const [closing] = /^\s*\)?;?[ \t\r]*(\n|$)/.exec(body.slice(args.length)) ?? [];
  return closing === undefined
    ? undefined
    : { calls: [callOf(name, args)], length: opening.length + args.length + closing.length };
}

function readTags(rest: string): Found | undefined {
  if (!rest.startsWith(OPEN_TAG)) return undefined;
  const end = rest.includes(CLOSE_TAG) ? rest.indexOf(CLOSE_TAG) : rest.length;
  const json = rest.slice(OPEN_TAG.length, end);
  const calls = namedCalls(json);
  // A garbled call goes back to the model as an error, and is not taken for an answer.
  const garbled = /"name":\s*"([\w-]+)"/.exec(json)?.[1];
  if (calls.length === 0 && garbled) calls.push(callOf(garbled, '{'));
  return calls.length > 0 ? { calls, length: end + CLOSE_TAG.length } : undefined;
}

/**
 * Finds the calls that a model wrote as text: `tool:` lines, tags, or a reply that is one JSON
 * call. Only a call that starts its line counts, and never one inside a code block.
 */
export function findWrittenCalls(
  reply: string,
  toolNames: string[],
  { callLines }: { callLines: boolean },
): WrittenCalls {
  const whole = namedCalls(reply);
  if (whole.length > 0 && whole.every(({ name }) => toolNames.includes(name))) {
    return { text: '', calls: whole };
  }

  const readCalls = (rest: string): Found | undefined =>
    (callLines ? readCallLine(rest) : undefined) ?? readTags(rest);
  const calls: ToolCall[] = [];
  let text = '';
  let fence: string | undefined;
  let rest = reply.replace(/^\s+(?=tool:|<tool_call>)/, '');
  while (rest !== '') {
    const line = rest.slice(0, rest.indexOf('\n') + 1 || undefined);
    const marker = FENCE.exec(line)?.[1];
    if (marker && !fence) fence = marker;
    else if (fence && marker?.startsWith(fence) && line.trim() === marker) fence = undefined;
    // What follows a result that the model made up rests on nothing.
    if (!fence && calls.length > 0 && INVENTED_RESULT.test(line)) break;

    const found = fence ? undefined : readCalls(rest);
    if (found) calls.push(...found.calls);
    else text += line;
    rest = rest.slice(found?.length ?? line.length);
  }
  return { text: calls.length > 0 ? text.trim() : reply, calls };
}

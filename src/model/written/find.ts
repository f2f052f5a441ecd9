import { escapeRegExp } from '../../util/text';
import type { Reply, ToolCall } from '../model';
import {
  type CallsAtStart,
  callLine,
  namedCalls,
  TEMPLATES,
  WRAPPERS,
  wrappedJson,
} from './templates';

/** The calls found in a reply's text, and that text without them. */
export type WrittenCalls = Pick<Reply, 'text' | 'calls' | 'hasStrayCall'>;

const THOUGHT_OPENS = /^\s*<(think|thinking|thought)>/;
const THOUGHT_CLOSES = /^[^\n]*?(?<!`)<\/(think|thinking|thought)>/;
const FENCE = /^\s*(?:(?:[-*]|\d+\.) +)?(`{3,}|~{3,})/;
const QUOTED = /^(\s*>| {4}|\t)/;
const INVENTED_RESULT =
  /^(tool_result\(|<tool_response>|<function_results>|<｜tool▁outputs?▁begin｜>)/;
// No prose has these marks, so a mark followed by a tool's name is a call in some template.
const MARKS =
  /<[|｜]?(?:[\w-]+:|DSML｜)?(?:(?:start_)?(?:tool|function)[_▁]?(?:calls?|use|code)|function[= ]|invoke |python_tag)|\[TOOL_(?:CALLS|REQUEST)\]|\bto=(?=functions\.)|\bdefault_api[.:]|"recipient_name":|^functools\[|^`{3}tool_(?:code|call)/gim;
const CHARS_TO_NAME = 160;

function readCalls(text: string, callLines: boolean): CallsAtStart | undefined {
  const wrappers = WRAPPERS.exec(text)?.[0] ?? '';
  const inside = text.slice(wrappers.length);
  const templates = [
    ...Object.values(TEMPLATES),
    ...(wrappers ? [wrappedJson] : callLines ? [callLine] : []),
  ];
  for (const template of templates) {
    const found = template(inside);
    if (found) return { calls: found.calls, length: wrappers.length + found.length };
  }
  return undefined;
}

function hasStrayCall(prose: string, toolNames: string[]): boolean {
  const names = toolNames.map(escapeRegExp).join('|');
  const named = new RegExp(`(?<![\\w-])(${names})(?![\\w-])`);
  // This matches calls in Python's syntax, tags named after the tool, and a bare patch.
  const opensLine = new RegExp(`^(\\[(${names})\\(.*=|<(${names})>|\\*\\*\\* Begin Patch)`, 'm');
  const plain = prose.replace(/(?<!`)`[^`\n]+`/g, '');
  return (
    opensLine.test(plain) ||
    [...plain.matchAll(MARKS)].some(({ index }) =>
      named.test(plain.slice(index, index + CHARS_TO_NAME)),
    )
  );
}

/**
 * Finds the calls that a model wrote as text. A call is run only if it starts its line, and is not
 * in a code block or a quotation. Any other call outside those is a stray call.
 */
export function findWrittenCalls(
  reply: string,
  toolNames: string[],
  { callLines }: { callLines: boolean },
): WrittenCalls {
  const whole = /^\s*[{[]/.test(reply) ? namedCalls(reply) : [];
  if (whole.length > 0 && whole.every(({ name }) => toolNames.includes(name))) {
    return { text: '', calls: whole };
  }

  let calls: ToolCall[] = [];
  let text = '';
  let prose = '';
  let fence: string | undefined;
  let isThought = false;
  let isExample = false;
  let rest = reply.replace(/^\s+(?=tool:|<|\[TOOL)/, '');
  while (rest !== '') {
    const line = rest.slice(0, rest.indexOf('\n') + 1 || undefined);
    const marker = FENCE.exec(line)?.[1];
    if (marker && !fence) [fence, isExample] = [marker, !/^\W+tool_(code|call)/.test(line)];
    else if (fence && marker?.startsWith(fence) && line.trim() === marker)
      [fence, isExample] = [undefined, false];
    isThought ||= !fence && THOUGHT_OPENS.test(line);
    // What follows a result that the model made up rests on nothing.
    if (!fence && calls.length > 0 && INVENTED_RESULT.test(line)) break;

    const isQuoted = isThought || QUOTED.test(line) || line.trim() === '';
    const closing = calls.length > 0 && !fence && !isThought ? WRAPPERS.exec(rest)?.[0] : undefined;
    const found = fence || (isQuoted && !closing) ? undefined : readCalls(rest, callLines);
    const thoughtEnd = found || closing || fence ? null : THOUGHT_CLOSES.exec(line);
    const length = found?.length ?? closing?.length ?? (thoughtEnd?.[0] ?? line).length;
    calls.push(...(found?.calls ?? []));
    if (!found && !closing) text += rest.slice(0, length);
    if (!found && !closing && !isExample && !isQuoted) prose += line;
    // Some chat templates open the thought themselves, so all before a closing tag was thought.
    if (thoughtEnd && !isThought) [calls, prose] = [[], ''];
    if (thoughtEnd) isThought = false;
    rest = rest.slice(length);
  }
  return {
    text: calls.length > 0 ? text.trim() : reply,
    calls,
    hasStrayCall: hasStrayCall(prose, toolNames),
  };
}

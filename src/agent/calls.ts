import type { BodyOf } from '../chat/events';
import { inFolder } from '../exec/shell/script';
import { argumentsIn, type Reply, type ToolCall } from '../model/model';
import { signatureOf } from '../model/signature';
import { Refused } from '../policy/gate';
import { applyPatch, asPatchCall } from '../tools/apply-patch';
import { CUT_OFF, InvalidCall, parseArguments } from '../tools/arguments';
import { specOf } from '../tools/spec';
import { maxResultChars, type Tool } from '../tools/tool';
import { untilAborted } from '../util/async';
import { Denied, messageOf, Problem } from '../util/errors';
import { clipEnd, clipMiddle, joinLines } from '../util/text';
import { trace } from '../util/trace';
import { offeredTools, situationOf, type Turn, toolNamed } from './turn';

export type CallResult = Omit<BodyOf<'result'>, 'type' | 'id'>;

const MAX_TITLE_CHARS = 2000;

/** Runs a reply's calls: neighbouring reads side by side, and everything else in order. */
export async function runCalls(
  turn: Turn,
  { calls, cut }: Pick<Reply, 'calls' | 'cut'>,
): Promise<CallResult[]> {
  const results: CallResult[] = [];
  let started: { call: ToolCall; result: Promise<CallResult> }[] = [];
  const finishStarted = async (): Promise<void> => {
    for (const { call, result: pending } of started) {
      const result = await pending;
      const text = clipMiddle(result.text, maxResultChars(situationOf(turn))) || '[No output.]';
      turn.chat.emit({ type: 'result', id: call.id, ...result, text });
      results.push(result);
    }
    started = [];
  };

  /** The calls since the last that may have changed something, with that one. */
  const sinceChange = new Map<string, Promise<CallResult>>();
  for (const [index, given] of calls.entries()) {
    const call = toolNamed(turn, applyPatch.name) === applyPatch ? asPatchCall(given) : given;
    const tool = toolNamed(turn, call.name);
    const onlyReads = tool?.affects === 'read';
    // Some servers close the JSON of a call that the output limit cut short.
    const isCutOff = cut && index === calls.length - 1;
    if (!onlyReads) await finishStarted();
    const key = `${call.name} ${JSON.stringify(Object.entries(argumentsIn(call.arguments) ?? { index }).sort(([a], [b]) => (a < b ? -1 : 1)))}`;
    const twin = sinceChange.get(key);
    const result = twin
      ? repeated(turn, call, twin)
      : runCall(turn, call, tool, isCutOff).catch((error) => failure(turn, call, error));
    if (!twin && !onlyReads) sinceChange.clear();
    sinceChange.set(key, twin ?? result);
    started.push({ call, result });
    if (!onlyReads) await finishStarted();
  }
  await finishStarted();
  return results;
}

function announce({ chat }: Turn, call: ToolCall, tool: Tool | undefined, title: string): void {
  const { icon = 'question', affects = 'read' } = tool ?? {};
  chat.emit({
    type: 'call',
    id: call.id,
    tool: call.name,
    title: clipEnd(title, MAX_TITLE_CHARS),
    icon,
    affects,
  });
}

async function repeated(
  turn: Turn,
  call: ToolCall,
  twin: Promise<CallResult>,
): Promise<CallResult> {
  announce(turn, call, undefined, `${call.name}, repeated`);
  const { status } = await twin;
  return {
    status,
    text: 'This is the same call as one before it in your reply, so it ran only once. See that result.',
  };
}

function understand(
  turn: Turn,
  call: ToolCall,
  tool: Tool | undefined,
  isCutOff: boolean,
): { tool: Tool; args: unknown } {
  try {
    if (!tool) {
      const names = offeredTools(turn).map(({ name }) => name);
      throw new InvalidCall(
        `There is no tool named "${call.name}". The tools are: ${names.join(', ')}.`,
      );
    }
    if (isCutOff) throw new InvalidCall(CUT_OFF);
    const usage = (): string => signatureOf(specOf(tool, situationOf(turn)));
    return { tool, args: parseArguments(tool, call.arguments, usage) };
  } catch (error) {
    announce(turn, call, tool, call.name);
    throw error;
  }
}

async function runCall(
  turn: Turn,
  call: ToolCall,
  named: Tool | undefined,
  isCutOff: boolean,
): Promise<CallResult> {
  const { chat, commands, scratchpad, signal } = turn;
  const { id } = call;
  signal.throwIfAborted();
  const { tool, args: given } = understand(turn, call, named, isCutOff);
  announce(turn, call, tool, tool.title(given));
  const inScratchpad = tool.inScratchpad?.(given, scratchpad);
  const [args, files] = inScratchpad
    ? [inScratchpad, await scratchpad.files()]
    : [given, turn.files];

  const command = await tool.command?.(args, { files, scratchpad });
  const subject =
    (command && inFolder(command.folder, command.text)) ??
    (tool.affects === 'external' ? `${tool.name} ${JSON.stringify(args, null, 2)}` : tool.name);
  const permit = await turn.gate.admit(
    { id, tool: tool.name, affects: tool.affects, subject, command },
    signal,
  );
  if (tool.affects === 'external') await turn.beforeActing();
  const work = tool.run(args, {
    callId: id,
    signal,
    permit,
    chat,
    files,
    scratchpad,
    commands,
    language: turn.language,
    delegate: (question) => turn.delegate(id, question),
    situation: situationOf(turn),
  });
  // A command is awaited even after Stop, so that its processes are gone when the turn ends.
  const output = await (command ? work : untilAborted(work, signal));

  if (inScratchpad) {
    return {
      status: 'ok',
      text: joinLines(output.text, await scratchpad.write(output.changes ?? [])),
    };
  }
  const settlement = output.changes?.length ? await turn.propose(id, output.changes) : undefined;
  if (output.run) chat.emit({ type: 'ran', id, run: output.run });
  const isUnwritten = settlement?.outcome === 'rejected' || settlement?.outcome === 'unwritten';
  if (signal.aborted && (isUnwritten || output.failed)) {
    return { status: 'stopped', text: output.text || 'Stopped by the user. Nothing was written.' };
  }
  const text = joinLines(output.text, settlement?.report);
  if (isUnwritten) {
    return { status: settlement.outcome === 'rejected' ? 'refused' : 'failed', text };
  }
  return { status: output.failed ? 'failed' : 'ok', text, seen: output.seen };
}

function failure({ chat, signal }: Turn, { id }: ToolCall, error: unknown): CallResult {
  if (signal.aborted) return { status: 'stopped', text: 'Stopped by the user before it finished.' };
  if (!(error instanceof Problem)) trace('A tool failed', error);
  if (!(error instanceof Denied)) {
    return {
      status: error instanceof InvalidCall ? 'invalid' : 'failed',
      text: `Error: ${messageOf(error)}`,
    };
  }
  if (error instanceof Refused) return { status: 'refused', text: error.message };
  chat.emit({
    type: 'decision',
    id,
    allowed: false,
    by: 'policy',
    rule: error.rule,
    reason: error.message,
  });
  return { status: 'refused', text: `Refused: ${error.message}` };
}

import { inFolder } from '../exec/shell/script';
import { argumentsIn, callKey, type Reply, type ToolCall } from '../model/model';
import { signatureOf } from '../model/signature';
import { Refused } from '../policy/gate';
import { applyPatch, asPatchCall } from '../tools/apply-patch';
import { CUT_OFF, InvalidCall, parseArguments } from '../tools/arguments';
import type { ToolOutput } from '../tools/output';
import { specOf } from '../tools/spec';
import { maxResultChars, type Tool } from '../tools/tool';
import { untilAborted } from '../util/async';
import { Denied, messageOf, Problem } from '../util/errors';
import { clipEnd, clipMiddle, joinLines } from '../util/text';
import { trace } from '../util/trace';
import { refuseUnreadRules } from './rules';
import type { CallContext, CallResult, Settlement } from './turn';

const MAX_TITLE_CHARS = 2000;

/** A call that has run. If its changes are held, its result depends on their review. */
interface Ran {
  isHeld?: boolean;
  seen?: ToolOutput['seen'];
  result(settlements: Map<string, Settlement>): CallResult;
}

const ended = (result: CallResult): Ran => ({ seen: result.seen, result: () => result });

/**
 * Runs a reply's calls: neighbouring reads side by side, and everything else in order. Edits are
 * reviewed together, at the end or before a call that needs them written.
 */
export async function runCalls(
  context: CallContext,
  { calls, cut }: Pick<Reply, 'calls' | 'cut'>,
): Promise<CallResult[]> {
  const results: CallResult[] = [];
  const started: { call: ToolCall; ran: Promise<Ran> }[] = [];
  const allStarted = (): Promise<Ran[]> => Promise.all(started.map(({ ran }) => ran));
  const settlements = new Map<string, Settlement>();
  let holdsEdits = false;
  const finishStarted = async (): Promise<void> => {
    if (holdsEdits) {
      await allStarted();
      for (const [id, settlement] of await context.reviewHeld()) settlements.set(id, settlement);
    }
    holdsEdits = false;
    context.files.knowledge.expect([]);
    for (const { call, ran } of started.splice(0)) {
      const result = (await ran).result(settlements);
      const text =
        clipMiddle(result.text, maxResultChars(context.toolset.situation)) || '[No output.]';
      context.chat.emit({ type: 'result', id: call.id, ...result, text });
      results.push(result);
    }
  };

  /** This holds the last call that may have changed something, and the calls since. */
  const sinceChange = new Map<string, Promise<Ran>>();
  for (const [index, given] of calls.entries()) {
    const call = context.toolset.named(applyPatch.name) === applyPatch ? asPatchCall(given) : given;
    const tool = context.toolset.named(call.name);
    const runsAlone = tool !== undefined && (tool.affects !== 'read' || tool.waitsForUser);
    const joinsHeld = (): boolean => holdsEdits && tool?.affects === 'change';
    // Some servers close the JSON of a call that the output limit cut short.
    const isCutOff = cut && index === calls.length - 1;
    if (joinsHeld()) context.files.knowledge.expect((await allStarted()).map(({ seen }) => seen));
    else if (runsAlone) await finishStarted();
    // A call whose arguments cannot be read has no twin.
    const key = argumentsIn(call.arguments) ? callKey(call) : String(index);
    const twin = sinceChange.get(key);
    const ran = twin
      ? repeated(context, call, twin)
      : runCall(context, call, tool, isCutOff).catch((error) =>
          ended(failure(context, call, error)),
        );
    if (!twin && runsAlone) sinceChange.clear();
    sinceChange.set(key, twin ?? ran);
    started.push({ call, ran });
    if (!runsAlone) continue;
    holdsEdits = Boolean((await ran).isHeld) || holdsEdits;
    if (!joinsHeld()) await finishStarted();
  }
  await finishStarted();
  return results;
}

function announce(
  { chat }: CallContext,
  call: ToolCall,
  tool: Tool | undefined,
  title: string,
): void {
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

async function repeated(context: CallContext, call: ToolCall, twin: Promise<Ran>): Promise<Ran> {
  announce(context, call, undefined, `${call.name}, repeated`);
  const first = await twin;
  return {
    result: (settlements) => ({
      status: first.result(settlements).status,
      text: 'This is the same call as one before it in your reply, so it ran only once. See that result.',
    }),
  };
}

function understand(
  context: CallContext,
  call: ToolCall,
  tool: Tool | undefined,
  isCutOff: boolean,
): { tool: Tool; args: unknown } {
  try {
    if (!tool) {
      const names = context.toolset.offered.map(({ name }) => name);
      throw new InvalidCall(
        `There is no tool named "${call.name}". The tools are: ${names.join(', ')}.`,
      );
    }
    if (isCutOff) throw new InvalidCall(CUT_OFF);
    const usage = (): string => signatureOf(specOf(tool, context.toolset.situation));
    return { tool, args: parseArguments(tool, call.arguments, usage) };
  } catch (error) {
    announce(context, call, tool, call.name);
    throw error;
  }
}

async function runCall(
  context: CallContext,
  call: ToolCall,
  named: Tool | undefined,
  isCutOff: boolean,
): Promise<Ran> {
  const { chat, commands, scratchpad, signal } = context;
  const { id } = call;
  signal.throwIfAborted();
  const { tool, args: given } = understand(context, call, named, isCutOff);
  announce(context, call, tool, tool.title(given));
  const inScratchpad = tool.inScratchpad?.(given, scratchpad);
  const [args, files] = inScratchpad
    ? [inScratchpad, await scratchpad.files()]
    : [given, context.files];

  const command = await tool.command?.(args, { files, scratchpad });
  const subject =
    (command && inFolder(command.folder, command.text)) ??
    (tool.affects === 'external' ? `${tool.name} ${JSON.stringify(args, null, 2)}` : tool.name);
  const permit = await context.gate.admit(
    { id, tool: tool.name, affects: tool.affects, subject, command },
    signal,
  );
  if (tool.affects === 'external') await context.beforeActing();
  const earlier = tool.affects === 'change' && (await context.proposedEarlier?.(id));
  const work = earlier
    ? Promise.resolve<ToolOutput>({ text: '', ...earlier })
    : tool.run(args, {
        callId: id,
        signal,
        permit,
        admitSite: (site) => context.gate.admitSite(id, site, signal),
        admitFile: (path) => context.admitFile(id, path),
        chat,
        files,
        scratchpad,
        commands,
        language: context.language,
        delegate: (question) => context.delegate(id, question),
        ask: context.ask,
        situation: context.toolset.situation,
      });
  // A command is awaited even after Stop, so that its processes are gone when the turn ends.
  const made = await (command ? work : untilAborted(work, signal));

  if (inScratchpad)
    return ended({
      status: 'ok',
      images: made.images,
      text: joinLines(made.text, await scratchpad.write(made.changes ?? [])),
    });
  const output = tool.affects === 'change' && !earlier ? await context.format(made) : made;
  const { changes = [], seen } = output;
  if (tool.affects === 'change') await refuseUnreadRules(context, changes);
  const settlement = changes.length > 0 ? await context.propose(id, changes, seen) : undefined;
  if (output.run) chat.emit({ type: 'ran', id, run: output.run, checks: output.checks });
  if (settlement || changes.length === 0) return ended(resultOf(output, settlement, signal));
  return {
    isHeld: true,
    seen,
    result: (settlements) => resultOf(output, settlements.get(id), signal),
  };
}

function resultOf(
  output: ToolOutput,
  settlement: Settlement | undefined,
  signal: AbortSignal,
): CallResult {
  const isUnwritten = settlement?.outcome === 'rejected' || settlement?.outcome === 'unwritten';
  if (signal.aborted && (isUnwritten || output.failed)) {
    return { status: 'stopped', text: output.text || 'Stopped by the user. Nothing was written.' };
  }
  const text = joinLines(output.text, settlement?.report);
  if (isUnwritten) {
    return { status: settlement.outcome === 'rejected' ? 'refused' : 'failed', text };
  }
  const images = output.images?.length ? output.images : undefined;
  return { status: output.failed ? 'failed' : 'ok', text, images, seen: output.seen };
}

function failure({ chat, signal }: CallContext, { id }: ToolCall, error: unknown): CallResult {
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

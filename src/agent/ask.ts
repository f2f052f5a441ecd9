import { estimateTokens } from '../chat/history';
import { brokenStream, ModelError } from '../model/errors';
import {
  addUsage,
  type ModelRequest,
  NO_USAGE,
  type Reply,
  type ToolCall,
  type Usage,
} from '../model/model';
import { withRetries } from '../model/retry';
import { makeRoom } from './compaction';
import { type Preamble, preambleOf } from './preamble';
import type { ModelContext } from './turn';

const MAX_OVERFLOWS = 6;
// Some servers drop a call that they cannot parse. The same request would only get the same call.
const WAS_EMPTY =
  'Your reply arrived empty. If it was a tool call, check its name and its JSON, and send it again.';

/** Some servers number the calls of every reply from zero. */
function withUniqueIds(calls: ToolCall[], used: Set<string>): ToolCall[] {
  const fresh = new Set<string>();
  return calls.map((call) => {
    let { id } = call;
    for (let n = used.size; used.has(id) || fresh.has(id); n++) id = `${call.id.slice(0, 30)}_${n}`;
    fresh.add(id);
    return { ...call, id };
  });
}

/** `wasted` is what the empty replies before this one have cost. */
type Streamed = Reply & { wasted?: Usage };

async function stream(context: ModelContext, preamble: Preamble): Promise<Streamed> {
  const { chat, model, window, signal, cacheKey } = context;
  let streamed = '';
  let wasted: Usage | undefined;
  const discard = (): void => {
    streamed = '';
    chat.onLive.notify({ type: 'discard' });
  };
  const onDelta: ModelRequest['onDelta'] = (channel, delta) => {
    if (channel === 'text') streamed += delta;
    chat.onLive.notify({ type: 'delta', channel, delta });
  };
  const attempt = async (): Promise<Streamed> => {
    const messages = chat.history.messages();
    const room = window.roomAfter(preamble.tokens + chat.history.tokens);
    const reply = await model.complete({ ...preamble, messages, signal, onDelta, room, cacheKey });
    if (reply.text.trim() || reply.calls.length > 0 || reply.cut) return { ...reply, wasted };
    if (reply.usage) wasted = addUsage(wasted ?? NO_USAGE, reply.usage);
    chat.tellModel(WAS_EMPTY);
    throw brokenStream('empty');
  };
  try {
    return await withRetries(attempt, signal, (text) => {
      discard();
      chat.tellUser(text);
    });
  } catch (error) {
    // After Stop, the text that has streamed stays in the chat, and half-sent calls do not.
    if (signal.aborted && streamed) {
      chat.emit({ type: 'reply', model: model.name, text: streamed, calls: [] });
    } else {
      discard();
    }
    throw error;
  }
}

function record(
  { chat, model, window, budget }: ModelContext,
  { wasted, ...reply }: Streamed,
  estimate: number,
): Reply {
  const { text, reasoning, usage, replay } = reply;
  const calls = withUniqueIds(reply.calls, chat.ledger.callIds);
  const written = estimateTokens(text + JSON.stringify(calls));
  const spent = usage?.input
    ? usage
    : { input: window.inRealTokens(estimate), output: written, cached: 0 };
  const isDoubtful = !model.refusesOverflow && spent.input < estimate / 2;
  const wasTruncated = isDoubtful && window.noticeTruncation({ estimate, real: spent.input });
  // Reasoning that goes back is part of the next request.
  const isKept = replay && (text.trim() || calls.length > 0);
  const used = spent.input + (isKept ? Math.max(spent.output, written) : written);
  if (usage?.input && !isDoubtful) window.calibrate({ estimate: estimate + written, real: used });
  budget.addTokens(addUsage(spent, wasted));
  chat.emit({
    type: 'reply',
    model: model.name,
    text,
    reasoning: reasoning || undefined,
    calls,
    cut: reply.cut || undefined,
    usage: wasted ? addUsage(wasted, usage) : usage,
    replay,
    context: { used: spent.input + spent.output, size: window.size },
  });
  if (wasTruncated) {
    const advice =
      'Raise its context window (for Ollama, OLLAMA_CONTEXT_LENGTH). Until then requests are kept smaller.';
    chat.tellUser(`The server read only ${spent.input} of about ${estimate} tokens. ${advice}`);
  }
  return { ...reply, calls };
}

/** Streams one reply into the chat, making room for it first. */
export async function askModel(context: ModelContext): Promise<Reply> {
  let preamble = preambleOf(context.toolset, context.project);
  const requestTokens = (): number => preamble.tokens + context.chat.history.tokens;
  await makeRoom(context, preamble, { mayAskModel: true });
  for (let overflows = 0; ; ) {
    const estimate = requestTokens();
    try {
      const reply = await stream(context, preamble);
      context.toolset.toolbox.noteTaken(preamble.tools);
      return record(context, reply, estimate);
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      if (context.toolset.toolbox.offersFewer(error, preamble.tools, context.window.size)) {
        preamble = preambleOf(context.toolset, context.project);
        continue;
      }
      if (error.kind !== 'overflow' || overflows++ === MAX_OVERFLOWS) throw error;
      // A model that cannot read the history cannot summarise it either.
      const isNews = (error.detail.window ?? Number.POSITIVE_INFINITY) < context.window.size;
      context.window.overflowed(estimate, error.detail.window);
      preamble = preambleOf(context.toolset, context.project);
      await makeRoom(context, preamble, { mayAskModel: false });
      // A smaller window also lowers the output limit, which may be all that did not fit.
      if (requestTokens() >= estimate && !isNews) throw error;
    }
  }
}

import type { ModelRequest, Reply, ToolCall } from '../model/model';
import { completeWithRetries } from '../model/retry';
import { specOf } from '../tools/spec';
import { offeredTools, promptOf, situationOf, type Turn } from './turn';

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

/** Streams one reply into the chat. */
export async function askModel(turn: Turn): Promise<Reply> {
  const { chat, model, signal } = turn;
  let streamed = '';
  const discard = (): void => {
    streamed = '';
    chat.onLive.notify({ type: 'discard' });
  };
  const situation = situationOf(turn);
  const request: ModelRequest = {
    system: promptOf(turn),
    tools: offeredTools(turn).map((tool) => specOf(tool, situation)),
    messages: chat.history.messages(),
    signal,
    onDelta(channel, delta) {
      if (channel === 'text') streamed += delta;
      chat.onLive.notify({ type: 'delta', channel, delta });
    },
  };

  try {
    const reply = await completeWithRetries(model, request, (text) => {
      discard();
      chat.emit({ type: 'notice', text });
    });
    const calls = withUniqueIds(reply.calls, chat.ledger.callIds);
    const { text, reasoning, usage, replay } = reply;
    chat.emit({
      type: 'reply',
      model: model.name,
      text,
      reasoning: reasoning || undefined,
      calls,
      usage,
      replay,
    });
    return { ...reply, calls };
  } catch (error) {
    // After Stop the words that were read stay, and half-sent calls do not.
    if (signal.aborted && streamed)
      chat.emit({ type: 'reply', model: model.name, text: streamed, calls: [] });
    else discard();
    throw error;
  }
}

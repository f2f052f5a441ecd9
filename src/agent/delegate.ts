import { answerIn } from '../chat/answer';
import { Chat } from '../chat/chat';
import { INSPECTION_TOOLS } from '../tools/all';
import { Files } from '../tools/files';
import { knowledgeIn } from '../tools/knowledge';
import type { ToolOutput } from '../tools/output';

import { runLoop } from './loop';
import { Toolbox } from './toolbox';
import type { Turn } from './turn';

const BRIEF =
  'Answer this for another agent. Give only your conclusion, briefly, with path:line for each claim.';

/**
 * Runs a sub-agent: the same loop with its own context, under its parent's policy, budget and Stop.
 */
export async function delegate(
  parent: Pick<Turn, 'chat' | 'signal' | 'toolset' | 'model' | 'calls'>,
  id: string,
  question: string,
): Promise<ToolOutput> {
  const chat = Chat.inMemory();
  chat.onEvent.add(({ seq: _seq, at: _at, ...event }) => {
    const isStep =
      event.type === 'reply' ||
      event.type === 'call' ||
      event.type === 'decision' ||
      event.type === 'result';
    if (isStep && !parent.signal.aborted) parent.chat.emit({ type: 'delegated', id, event });
  });
  chat.emit({ type: 'user', text: `${BRIEF}\n\n${question}`, attachments: [] });
  const { signal, model, calls } = parent;
  const toolset = parent.toolset.forReading(INSPECTION_TOOLS, new Toolbox(chat, () => []));
  const files = new Files(calls.files.changeset, calls.files.boundary, knowledgeIn(chat));
  const { outcome, message } = await runLoop({
    chat,
    signal,
    toolset,

    model: { ...model, chat, toolset },
    calls: { ...calls, chat, toolset, files, gate: calls.gate.loggingTo(chat) },
    isDone: () => false,
    sendsWorkBack: async () => false,
  });
  return outcome === 'finished'
    ? { text: answerIn(chat.events) }
    : { text: `The helper reached no conclusion. ${message}`, failed: true };
}

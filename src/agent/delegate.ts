import { answerIn } from '../chat/answer';
import { Chat } from '../chat/chat';
import { INSPECTION_TOOLS } from '../tools/all';
import { Files } from '../tools/files';
import { knowledgeIn } from '../tools/knowledge';
import type { ToolOutput } from '../tools/tool';
import { runLoop } from './loop';
import { Toolbox } from './toolbox';
import type { Turn } from './turn';

const BRIEF =
  'Answer this for another agent. Give only your conclusion, briefly, with path:line for each claim.';

/** The same loop with a context of its own, under its parent's policy, budget and Stop. */
export async function delegate(parent: Turn, id: string, question: string): Promise<ToolOutput> {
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
  const { outcome, message } = await runLoop({
    ...parent,
    chat,
    gate: parent.gate.loggingTo(chat),
    files: new Files(parent.files.changeset, parent.files.boundary, knowledgeIn(chat)),
    tools: INSPECTION_TOOLS,
    toolbox: new Toolbox(chat, () => []),
    inbox: [],
    isDone: () => false,
    sendsWorkBack: async () => false,
    policy: () => ({ ...parent.policy(), mode: 'read-only' }),
  });
  return outcome === 'finished'
    ? { text: answerIn(chat.events) }
    : { text: `The helper reached no conclusion. ${message}`, failed: true };
}

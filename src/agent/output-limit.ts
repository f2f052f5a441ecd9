import { estimateTokens } from '../chat/history';
import type { Reply } from '../model/model';
import type { ModelContext } from './turn';

/** Raises the output limit if reasoning took most of a cut reply. Returns true if it was raised. */
export function raiseAfterReasoning(
  { chat, window }: Pick<ModelContext, 'chat' | 'window'>,
  reply: Reply,
): boolean {
  const said = estimateTokens(
    reply.text.trim() + reply.calls.map((call) => call.arguments).join(''),
  );
  const spent = Math.max(reply.usage?.output ?? 0, said + estimateTokens(reply.reasoning));
  const raised = said <= spent / 3 && window.raiseOutputLimit(spent);
  if (raised) {
    chat.tellUser(
      `The reply was spent on reasoning, so the output limit is raised to ${raised} tokens.`,
    );
  }
  return Boolean(raised);
}

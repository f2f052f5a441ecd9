import type { BodyOf } from '../chat/events';
import { askModel } from './ask';
import { runCalls } from './calls';
import { Guards } from './guards';
import { noteRules } from './rules';
import type { Turn } from './turn';

export type Ending = Omit<BodyOf<'end'>, 'type' | 'facts'>;

const LOOKS_LIKE_A_PLAN = /^[^\w\n]*plan\b|^[ \t]*2[.)] /im;

/** The agent: ask the model, run its calls, and repeat until it answers. Stop throws. */
export async function runLoop(turn: Turn): Promise<Ending> {
  const { chat, budget, inbox, signal } = turn;
  const guards = new Guards(turn);
  for (;;) {
    signal.throwIfAborted();
    for (const message of inbox.splice(0)) chat.emit({ type: 'user', ...message });
    const limit = budget.takeStep();
    if (limit) return { outcome: 'limit', message: limit };

    const reply = await askModel(turn);
    if (reply.calls.length > 0) {
      const results = await runCalls(turn, reply);
      signal.throwIfAborted();
      await noteRules(turn);
      if (inbox.length === 0 && turn.isDone(results)) return { outcome: 'finished' };
      const stuck = guards.afterCalls(reply, results);
      if (stuck) return { outcome: 'stuck', message: stuck };
    } else if (reply.cut || reply.hasStrayCall) {
      const stuck = guards.afterNoAnswer(reply);
      if (stuck) return { outcome: 'stuck', message: stuck };
    } else if (inbox.length === 0 && !guards.holdsBackAnswer(reply)) {
      if ((await turn.sendsWorkBack()) || inbox.length > 0) continue;
      const offersPlan = turn.policy().mode === 'read-only' && LOOKS_LIKE_A_PLAN.test(reply.text);
      return { outcome: 'finished', offersPlan: offersPlan || undefined };
    }
  }
}

import type { BodyOf } from '../chat/events';
import { askModel } from './ask';
import { runCalls } from './calls';
import { Guards } from './guards';
import { noteRules } from './rules';
import type { Turn } from './turn';

export type Ending = Omit<BodyOf<'end'>, 'type' | 'facts'>;

const LOOKS_LIKE_A_PLAN = /^[^\w\n]*plan\b|^[ \t]*2[.)] /im;

/**
 * Asks the model, runs its calls, and repeats until it answers. Throws when the turn is stopped.
 */
export async function runLoop(turn: Turn): Promise<Ending> {
  const { chat, inbox, signal } = turn;
  const guards = new Guards(turn.model);
  for (;;) {
    signal.throwIfAborted();
    for (const message of inbox.splice(0)) chat.emit({ type: 'user', ...message });
    const limit = turn.model.budget.takeStep();
    if (limit) return { outcome: 'limit', message: limit };

    const reply = await askModel(turn.model);
    if (reply.calls.length > 0) {
      const results = await runCalls(turn.calls, reply);
      signal.throwIfAborted();
      await noteRules(turn.calls);
      if (inbox.length === 0 && turn.isDone(results)) return { outcome: 'finished' };
      const stuck = guards.afterCalls(reply, results);
      if (stuck) return { outcome: 'stuck', message: stuck };
    } else if (reply.cut || reply.hasStrayCall) {
      const stuck = guards.afterNoAnswer(reply);
      if (stuck) return { outcome: 'stuck', message: stuck };
    } else if (inbox.length === 0 && !guards.holdsBackAnswer(reply)) {
      if ((await turn.sendsWorkBack()) || inbox.length > 0) continue;
      const offersPlan = turn.toolset.situation.readOnly && LOOKS_LIKE_A_PLAN.test(reply.text);
      return { outcome: 'finished', offersPlan: offersPlan || undefined };
    }
  }
}

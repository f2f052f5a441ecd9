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
  const { chat, signal } = turn;
  const isSteered = (): boolean => chat.ledger.queued.length > 0;
  const guards = new Guards(turn.model);
  for (;;) {
    signal.throwIfAborted();
    chat.deliverQueued();
    const limit = turn.model.budget.takeStep();
    if (limit) return { outcome: 'limit', message: limit };

    const reply = await askModel(turn.model);
    if (reply.calls.length > 0) {
      const results = await runCalls(turn.calls, reply);
      signal.throwIfAborted();
      await noteRules(turn.calls);
      if (!isSteered() && turn.isDone(results)) return { outcome: 'finished' };
      const stuck = guards.afterCalls(reply, results);
      if (stuck) return { outcome: 'stuck', message: stuck };
    } else if (reply.cut || reply.hasStrayCall) {
      const stuck = guards.afterNoAnswer(reply);
      if (stuck) return { outcome: 'stuck', message: stuck };
    } else if (!isSteered() && !guards.holdsBackAnswer(reply)) {
      if ((await turn.sendsWorkBack()) || isSteered()) continue;
      const offersPlan = turn.toolset.situation.readOnly && LOOKS_LIKE_A_PLAN.test(reply.text);
      return { outcome: 'finished', offersPlan: offersPlan || undefined };
    }
  }
}

import type { ToolCall } from '../model/model';
import { REDACTED } from '../util/secrets/values';
import { activeEvents, type Chat } from './chat';

/**
 * Returns the call that waited for the user when its process ended, and the calls after it. None of
 * them has acted.
 */
export function waitingCalls({ events, ledger }: Chat): ToolCall[] {
  if (!ledger.waitingFor) return [];
  const reply = activeEvents(events).findLast((event) => event.type === 'reply');
  const calls = reply && !reply.cut ? reply.calls : [];
  const index = calls.findIndex(({ id }) => id === ledger.waitingFor);
  const rest = index === -1 ? [] : calls.slice(index);
  // The log is redacted, and what is bound for a file or a shell must not be.
  return rest.some((call) => call.arguments.includes(REDACTED)) ? [] : rest;
}

import type { Chat } from './chat';

export type WorkOutcome = 'ready' | 'failing' | 'unchanged' | 'accepted' | 'partial' | 'rejected';

/** What has become of a chat's draft, by its log alone. */
export function outcomeOfWork({ events, ledger }: Chat): WorkOutcome {
  const undone = new Set(events.flatMap((event) => (event.type === 'undo' ? event.rewind : [])));
  let outcome: WorkOutcome = 'unchanged';
  for (const event of events) {
    if (event.type === 'end' && event.facts?.drafted && event.facts.files.length > 0)
      outcome = 'ready';
    // Version 1 logged no facts.
    if (event.type === 'end' && !event.facts && ledger.turn.files.length > 0) outcome = 'ready';
    if (event.type === 'rewind' && event.draft && undone.has(event.seq)) outcome = 'ready';
    if (
      event.type === 'settled' &&
      !event.takesBack &&
      event.outcome !== 'unwritten' &&
      event.outcome !== 'torn'
    )
      outcome = event.outcome;
  }
  return outcome === 'ready' && ledger.turn.verdict.status === 'failed' ? 'failing' : outcome;
}

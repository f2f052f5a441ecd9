import { type Chat, undoneRewinds } from './chat';
import { takenBackIn } from './taken-back';

export type WorkOutcome =
  'ready' | 'failing' | 'unchanged' | 'accepted' | 'partial' | 'rejected' | 'reverted';

/** What has become of a chat's draft, by its log alone. */
export function outcomeOfWork({ events, ledger }: Chat): WorkOutcome {
  const undone = undoneRewinds(events);
  const takenBack = takenBackIn(events);
  let outcome: WorkOutcome = 'unchanged';
  let checkpoint = -1;
  for (const event of events) {
    if (event.type === 'checkpoint') checkpoint = event.seq;
    if (event.type === 'end' && event.facts?.drafted && event.facts.files.length > 0)
      outcome = 'ready';
    // A turn that could not be judged has no facts.
    if (event.type === 'end' && !event.facts && ledger.turn.files.length > 0) outcome = 'ready';
    if (event.type === 'rewind' && event.draft && undone.has(event.seq)) outcome = 'ready';
    if (
      event.type === 'settled' &&
      !event.takesBack &&
      event.outcome !== 'unwritten' &&
      event.outcome !== 'torn'
    ) {
      const back = event.written.filter((path) => takenBack.get(checkpoint)?.includes(path));
      const rest = back.length < event.written.length ? 'partial' : 'reverted';
      outcome = back.length > 0 ? rest : event.outcome;
    }
  }
  return outcome === 'ready' && ledger.turn.verdict.status === 'failed' ? 'failing' : outcome;
}

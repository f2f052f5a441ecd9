import { activeEvents, type Chat } from './chat';
import { type ChatState, isAccepted } from './state';
import { outcomeOfWork } from './work-outcome';

/**
 * Says how a chat stands. Only the log, and who holds it, decide that, so every list and every
 * window agrees. `attempts` are the states of the chats that run its request.
 */
export function stateOf(chat: Chat, isWorking: boolean, attempts: ChatState[] = []): ChatState {
  const { ledger } = chat;
  if (isWorking) return ledger.waitingFor || attempts.includes('waiting') ? 'waiting' : 'working';
  if (chat.isRunningElsewhere || attempts.includes('elsewhere')) return 'elsewhere';
  if (ledger.isOpen) return 'interrupted';
  if (ledger.attemptChats.length > 0 && !attempts.some(isAccepted)) return 'waiting';
  const events = activeEvents(chat.events);
  const end = events.findLast((event) => event.type === 'end');
  const work = ledger.isDrafting ? outcomeOfWork(chat) : 'unchanged';
  const isDecidedSince = events.some(
    ({ type, seq }) => type === 'settled' && seq > (end?.seq ?? 0),
  );
  if (end && end.outcome !== 'finished' && !isDecidedSince) return end.outcome;
  if (work === 'ready' || work === 'failing') return work;
  if (ledger.jobs?.commands.length) return 'job';
  return work !== 'unchanged' ? work : (attempts.find(isAccepted) ?? 'done');
}

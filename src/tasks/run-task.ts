import type { Ending } from '../agent/loop';
import type { Chat } from '../chat/chat';
import type { Host, Settings } from '../host/host';
import { Session } from '../session/session';
import { onAbort } from '../util/async';
import { plural } from '../util/text';
import type { Attempt, Progress, Spent, Task } from './task';

export type Work = Pick<Task, 'request' | 'limits' | 'spent'>;

/** A task works on a draft of its own, and may spend what it has left. */
export function taskSettings(base: Settings, { limits, spent }: Work): Settings {
  return {
    ...base,
    reviewMode: 'draft',
    inBackground: true,
    maxSteps: Math.max(0, (limits.maxSteps ?? base.maxSteps) - spent.steps),
    maxTokens: limits.maxTokens && Math.max(1, limits.maxTokens - spent.tokens),
  };
}

/** Makes the session for a task with nobody to ask, as in a batch. */
export function taskSession(host: Host, chat: Chat, work: Work): Session {
  const settings = (): Settings => {
    const base = host.settings();
    return { ...taskSettings(base, work), answers: base.answers === 'yolo' ? 'yolo' : 'nobody' };
  };
  return new Session({ ...host, settings }, chat);
}

/** Starts the task, or goes on with it where an earlier attempt ended. */
export async function runTask(
  session: Pick<Session, 'chat' | 'close' | 'resume' | 'send' | 'stop'>,
  work: Work,
  signal: AbortSignal,
  onProgress: (progress: Progress) => void,
): Promise<Attempt & Ending> {
  const { chat } = session;
  let startedAt = Date.now();
  // Time that the task waits for the user does not count as spent.
  let waitingSince: number | undefined;
  const tokensNow = (): number => chat.ledger.usage.input + chat.ledger.usage.output;
  const tokensAtStart = tokensNow();
  let steps = 0;
  let activity = '';
  const spent = (): Spent => ({
    steps: work.spent.steps + steps,
    tokens: work.spent.tokens + tokensNow() - tokensAtStart,
    ms: work.spent.ms + (waitingSince ?? Date.now()) - startedAt,
  });
  const unsubscribe = chat.onEvent.add((event) => {
    const wasWaiting = waitingSince !== undefined;
    if (event.type === 'waiting') waitingSince ??= Date.now();
    if (waitingSince && !chat.ledger.waitingFor) {
      startedAt += Date.now() - waitingSince;
      waitingSince = undefined;
    }
    if (event.type === 'reply' || (event.type === 'delegated' && event.event.type === 'reply')) {
      steps++;
    }
    const isWaiting = waitingSince !== undefined;
    if (event.type === 'call') activity = event.title;
    if (event.type === 'call' || isWaiting !== wasWaiting)
      onProgress({ spent: spent(), activity, isWaiting });
  });

  const { maxMinutes } = work.limits;
  const outOfTime = (): Promise<void> =>
    session.stop({
      outcome: 'limit',
      message: `Paused at the limit of ${plural(maxMinutes ?? 0, 'minute')}.`,
    });
  let timer: NodeJS.Timeout | undefined;
  const watchTime = (): void => {
    const left = (maxMinutes ?? 0) * 60_000 - spent().ms;
    timer = setTimeout(left > 0 ? watchTime : outOfTime, Math.max(left, waitingSince ? 1000 : 0));
  };
  if (maxMinutes) watchTime();
  const hasBegun = chat.ledger.requests.length > 0;
  const turn = hasBegun ? session.resume() : session.send({ text: work.request, attachments: [] });
  const stopListening = onAbort(signal, () => session.stop());
  try {
    const ending = await turn;
    return { ...ending, isTransient: ending.fault === 'passing', spent: spent() };
  } finally {
    clearTimeout(timer);
    stopListening();
    unsubscribe();
    await session.close();
  }
}

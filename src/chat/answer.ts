import type { ChatEvent } from './events';

/**
 * Returns the model's last reply since the user's message, joined to any cut replies that it went
 * on from.
 */
export function answerIn(events: ChatEvent[]): string {
  const said = events.filter((event) => event.type === 'reply' || event.type === 'user');
  const start = said.findLastIndex(
    (event, index) =>
      event.type === 'user' || (index < said.length - 1 && (!event.cut || event.calls.length > 0)),
  );
  return said
    .slice(start + 1)
    .map(({ text }) => text)
    .join('');
}

import type { ChatEvent } from './events';

/** The model's last words since the user's: its last reply, after any cut ones that it went on from. */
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

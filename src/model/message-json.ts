import type { Message } from './model';
import type { Quirks } from './quirks';

/** A request repeats the whole chat, so one connection writes each message as JSON only once. */
export class MessageJson {
  private readonly known = new WeakMap<Message, { json: string; refusals: number }>();

  constructor(private readonly quirks: Quirks) {}

  /** `write` may depend only on the message and the connection. */
  of(message: Message, write: (message: Message) => string): string {
    const { refusals } = this.quirks;
    const known = this.known.get(message);
    if (known?.refusals === refusals) return known.json;
    const json = write(message);
    this.known.set(message, { json, refusals });
    return json;
  }
}

/** The fields as JSON, with one more: a list whose items are JSON already. */
export function bodyWith(fields: { model: string }, list: string, items: string[]): string {
  return `${JSON.stringify(fields).slice(0, -1)},"${list}":[${items.join(',')}]}`;
}

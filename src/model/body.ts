import type { Message, ToolSpec } from './model';
import type { Quirks } from './quirks';

/** A request repeats the whole chat, so a connection writes each message and tool as JSON only once. */
export class JsonCache {
  private readonly known = new WeakMap<object, { json: string; refusals: number }>();

  constructor(private readonly quirks: Quirks) {}

  /** `write` may depend only on the part and the connection. */
  of<Part extends Message | ToolSpec>(part: Part, write: (part: Part) => string): string {
    const { refusals } = this.quirks;
    const known = this.known.get(part);
    if (known?.refusals === refusals) return known.json;
    const json = write(part);
    this.known.set(part, { json, refusals });
    return json;
  }
}

export type Fields = { model: string } & Record<string, unknown>;

/** The fields as JSON, and then lists whose items are JSON already. An empty list is left out. */
export function bodyOf(fields: Fields, lists: Record<string, string[]>): string {
  let json = JSON.stringify(fields).slice(0, -1);
  for (const [name, items] of Object.entries(lists)) {
    if (items.length > 0) json += `,"${name}":[${items.join(',')}]`;
  }
  return `${json}}`;
}

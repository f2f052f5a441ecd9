import { argumentsIn, type Message, type ToolCall } from '../model/model';
import { sum } from '../util/lists';
import { clipMiddle, fenced, parseJson } from '../util/text';
import type { ChatEvent, EventOf } from './events';

export interface HistoryEntry {
  seq: number;
  message: Message;
  tokens: number;
  /** The entry holds a result's images, which most protocols take only from the user. */
  showsResult?: boolean;
}

const TOKENS_PER_MESSAGE = 6;
const TOKENS_PER_IMAGE = 1000;
const IMAGES_GONE = '[Redline] The images of an earlier result are left out.';
const NO_RESULT = 'This call was interrupted, and its outcome is unknown.';

/** Counts bytes, since text outside ASCII takes more tokens for each character. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 3.6);
}

export function tokensOf(entries: HistoryEntry[]): number {
  return sum(entries.map(({ tokens }) => tokens));
}

function entryOf(seq: number, message: Message): HistoryEntry {
  let tokens = TOKENS_PER_MESSAGE + estimateTokens(message.text);
  if (message.role === 'user') tokens += (message.images?.length ?? 0) * TOKENS_PER_IMAGE;
  if (message.role === 'assistant') {
    // A replay is opaque: only the server's count says what it stands for.
    tokens += estimateTokens(JSON.stringify(message.calls));
  }
  return { seq, message, tokens };
}

function userMessage({ text, expanded, attachments }: EventOf<'user'>): Message {
  const attached = attachments.flatMap(({ label, text: content }) =>
    content === undefined ? [] : [`${label}:\n${fenced(content)}`],
  );
  const images = attachments.flatMap(({ image }) => image ?? []);
  return { role: 'user', text: [expanded ?? text, ...attached].join('\n\n'), images };
}

/** Servers parse the calls in a history, and refuse one that a model garbled. */
function sendable(call: ToolCall): ToolCall {
  const name = call.name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed';
  return { id: call.id, name, arguments: argumentsIn(call.arguments) ? call.arguments : '{}' };
}

export function shrunk(entry: HistoryEntry, maxChars: number): HistoryEntry {
  const { message } = entry;
  if (entry.showsResult) return entryOf(entry.seq, { role: 'user', text: IMAGES_GONE });
  if (message.role === 'user') return entry;
  if (message.role === 'tool') {
    return entryOf(entry.seq, { ...message, text: clipMiddle(message.text, maxChars) });
  }
  const clip = (_: string, value: unknown): unknown =>
    typeof value === 'string' ? clipMiddle(value, maxChars) : value;
  const calls = message.calls.map((call) =>
    call.arguments.length > maxChars
      ? { ...call, arguments: JSON.stringify(parseJson(call.arguments), clip) }
      : call,
  );
  // Old reasoning takes room too, and its signature would not fit the shortened history.
  return entryOf(entry.seq, { ...message, calls, replay: undefined });
}

/**
 * The messages that the model sees. Whatever the log holds, each call is followed by exactly one
 * result, and each result follows its call. Between compactions it only grows at the end.
 */
export class History {
  entries: HistoryEntry[] = [];
  private unanswered = new Set<string>();
  /** Messages that came while calls were open; they follow the last result. */
  private waiting: HistoryEntry[] = [];

  apply(event: ChatEvent): void {
    const { seq } = event;
    switch (event.type) {
      case 'user':
        this.closeCalls(seq);
        this.entries.push(entryOf(seq, userMessage(event)));
        break;
      case 'note':
        this.waiting.push(entryOf(seq, { role: 'user', text: `[Redline] ${event.text}` }));
        if (this.unanswered.size === 0) this.closeCalls(seq);
        break;
      case 'reply':
        this.closeCalls(seq);
        this.addReply(event);
        break;
      case 'result':
        if (!this.unanswered.delete(event.id)) break;
        this.entries.push(entryOf(seq, { role: 'tool', callId: event.id, text: event.text }));
        if (event.images?.length) {
          const text = `[Redline] The images in the result of ${event.id}:`;
          const shown = entryOf(seq, { role: 'user', text, images: event.images });
          this.waiting.push({ ...shown, showsResult: true });
        }
        if (this.unanswered.size === 0) this.closeCalls(seq);
        break;
      case 'compaction':
        this.closeCalls(seq);
        this.compact(event);
        break;
      case 'end':
        this.closeCalls(seq);
        break;
    }
  }

  get tokens(): number {
    return tokensOf(this.entries);
  }

  messages(): Message[] {
    const entries = this.entries.concat(this.missingResults(0), this.waiting);
    return entries.map(({ message }) => message);
  }

  private addReply({ seq, text, calls, replay }: EventOf<'reply'>): void {
    if (!text.trim() && calls.length === 0) return;
    // The request that this answers may have been on a damaged line.
    if (this.entries.length === 0 || this.entries.at(-1)?.message.role === 'assistant') {
      this.entries.push(entryOf(seq, { role: 'user', text: 'Continue.' }));
    }
    this.entries.push(
      entryOf(seq, { role: 'assistant', text, calls: calls.map(sendable), replay }),
    );
    this.unanswered = new Set(calls.map(({ id }) => id));
  }

  private missingResults(seq: number): HistoryEntry[] {
    return [...this.unanswered].map((callId) =>
      entryOf(seq, { role: 'tool', callId, text: NO_RESULT }),
    );
  }

  private closeCalls(seq: number): void {
    this.entries.push(
      ...this.missingResults(seq),
      ...this.waiting.map((entry) => ({ ...entry, seq })),
    );
    this.unanswered.clear();
    this.waiting = [];
  }

  private compact({ before, maxChars, summary }: EventOf<'compaction'>): void {
    if (summary !== undefined) {
      const start = this.entries.findIndex(
        ({ seq, message }) => seq >= before && message.role !== 'tool',
      );
      const kept = start === -1 ? [] : this.entries.slice(start);
      this.entries = [entryOf(before - 1, { role: 'user', text: summary }), ...kept];
    } else if (maxChars !== undefined) {
      this.entries = this.entries.map((entry) =>
        entry.seq < before ? shrunk(entry, maxChars) : entry,
      );
    }
  }
}

import { basename, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { Listeners } from '../util/listeners';
import { redactValue } from '../util/secrets/redact';
import { flush } from '../util/stored';
import { plural } from '../util/text';
import { type ChatEvent, type EventBody, type LiveEvent, LOG_VERSION } from './events';
import { History } from './history';
import { Ledger } from './ledger';
import { LogFile, parseLog, parseLogInSlices } from './log';

export const LOG_NAME = 'log.jsonl';
const EVENTS_PER_SLICE = 1000;
const OUTLASTS_REWIND = ['grant', 'mode', 'review-mode', 'jobs'];
// These events are not redacted: they hold only paths and hashes, by which files are written.
const BOUND_FOR_FILES = new Set<EventBody['type']>(['checkpoint', 'changed', 'ticked']);

/** Returns the `seq` of each rewind that has been undone. */
export function undoneRewinds(events: ChatEvent[]): Set<number> {
  return new Set(events.flatMap((event) => (event.type === 'undo' ? event.rewind : [])));
}

/** The events that count: all but those that a rewind, not since undone, has taken back. */
export function activeEvents(events: ChatEvent[]): ChatEvent[] {
  const undone = undoneRewinds(events);
  let active: ChatEvent[] = [];
  for (const event of events) {
    const to = event.type === 'rewind' && !undone.has(event.seq) ? event.to : undefined;
    if (to !== undefined)
      active = active.filter(
        ({ seq, type }) => (seq < to && type !== 'queued') || OUTLASTS_REWIND.includes(type),
      );
    active.push(event);
  }
  return active;
}

/** A chat's events, and the folds that the agent needs of them. */
export class Chat {
  readonly onEvent = new Listeners<ChatEvent>();
  readonly onLive = new Listeners<LiveEvent>();
  /** The past changed, so every fold must start again. */
  readonly onReset = new Listeners();
  events: ChatEvent[] = [];
  history = new History();
  ledger = new Ledger();

  isSealed = false;
  /** This much of the reply has arrived, for a view that joins in the middle of it. */
  streamed: LiveEvent[] = [];
  private damagedLines = 0;
  private holders = 0;
  private unlock: (() => void) | undefined;

  /** A chat without a log lives in memory only. */
  private constructor(
    readonly folder: string,
    private readonly log?: LogFile,
  ) {
    this.onLive.add((event) => {
      if (event.type === 'delta') this.streamed.push(event);
      if (event.type === 'discard') this.streamed = [];
    });
  }

  static inMemory(): Chat {
    return new Chat('');
  }

  static open(folder: string): Chat {
    const chat = new Chat(folder, new LogFile(join(folder, LOG_NAME)));
    chat.catchUp();
    return chat;
  }

  /** Works like `open`, but does not block the thread for a long chat. */
  static async load(folder: string): Promise<Chat> {
    const log = new LogFile(join(folder, LOG_NAME));
    const chat = new Chat(folder, log);
    ({ events: chat.events, damaged: chat.damagedLines } = await parseLogInSlices(log.read()));
    for (const [index, event] of activeEvents(chat.events).entries()) {
      if (index % EVENTS_PER_SLICE === 0) await setImmediate();
      chat.fold(event);
    }
    return chat;
  }

  get id(): string {
    return basename(this.folder);
  }

  get isHeldElsewhere(): boolean {
    return this.holders === 0 && (this.log?.isLocked ?? false);
  }

  /** Whether another process is in a turn of this chat. */
  get isRunningElsewhere(): boolean {
    return this.ledger.isOpen && this.isHeldElsewhere;
  }

  get hasBegun(): boolean {
    return this.events.some(({ type }) => type === 'user');
  }

  /** The chat has nothing to show: at most, its modes have been chosen. */
  get isBlank(): boolean {
    return this.events.every(({ type }) => ['chat', 'mode', 'review-mode'].includes(type));
  }

  get nextSeq(): number {
    return (this.events.at(-1)?.seq ?? -1) + 1;
  }

  /** Keeps other processes from writing until the returned function is called. */
  hold(): () => void {
    if (this.holders === 0) this.unlock = this.log?.lock();
    const release = (): void => {
      if (--this.holders === 0) this.unlock?.();
    };
    try {
      if (this.holders++ === 0) this.catchUp();
    } catch (error) {
      release();
      throw error;
    }
    return release;
  }

  emit(body: EventBody): ChatEvent {
    const release = this.hold();
    try {
      if (this.events.length === 0) this.record({ type: 'chat', version: LOG_VERSION });
      return this.record(body);
    } finally {
      release();
    }
  }

  /** Resolves once the log would outlast a power cut. */
  async flush(): Promise<void> {
    if (this.log) await flush([this.log.file]);
  }

  /** Hands the agent the messages that have waited for it. */
  deliverQueued(): void {
    for (const message of [...this.ledger.queued]) this.emit({ type: 'user', ...message });
  }

  tellModel(text: string): void {
    this.emit({ type: 'note', text });
  }

  tellUser(text: string): void {
    this.emit({ type: 'notice', text });
  }

  tellUserOnce(text: string): void {
    if (!this.events.some((event) => event.type === 'notice' && event.text === text))
      this.tellUser(text);
  }

  /** Tells the user once if the log, or something else that this chat stored, is damaged. */
  tellOfDamage(...others: (string | undefined)[]): void {
    // A line that another process is writing looks torn.
    if (this.isHeldElsewhere) return;
    this.catchUp();
    const own =
      this.damagedLines > 0 &&
      `${plural(this.damagedLines, 'line')} of this chat's log cannot be read, after a crash or damage to the disk. A message, a decision or a checkpoint may be missing.`;
    for (const text of [own, ...others]) if (text) this.tellUserOnce(text);
  }

  /** Leaves the log as it is now, whatever else happens in this process. */
  seal(): void {
    this.isSealed = true;
  }

  /** Reads what another process has added. */
  catchUp(): void {
    if (!this.log?.hasNews) return;
    ({ events: this.events, damaged: this.damagedLines } = parseLog(this.log.read()));
    this.refold();
  }

  private record(body: EventBody): ChatEvent {
    const safe = BOUND_FOR_FILES.has(body.type) ? body : redactValue(body);
    const event: ChatEvent = { seq: this.nextSeq, at: Date.now(), ...safe };
    if (!this.isSealed) this.log?.append(event);
    if (event.type === 'reply' || event.type === 'end') this.streamed = [];
    this.events.push(event);
    this.fold(event);
    this.onEvent.notify(event);
    if (event.type === 'rewind' || event.type === 'undo') this.refold();
    return event;
  }

  private fold(event: ChatEvent): void {
    this.history.apply(event);
    this.ledger.apply(event);
  }

  private refold(): void {
    this.history = new History();
    this.ledger = new Ledger();
    for (const event of activeEvents(this.events)) this.fold(event);
    this.onReset.notify();
  }
}

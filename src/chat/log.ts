import { closeSync, mkdirSync, openSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { Problem } from '../util/errors';
import { sum } from '../util/lists';
import { isLocked, tryLock } from '../util/lock';
import { parseJson } from '../util/text';
import { type ChatEvent, EventBody, LOG_VERSION, Stamp } from './events';
import { upgraded } from './upgrade';

export interface ParsedLog {
  events: ChatEvent[];
  /** This many lines are torn or damaged. A damaged line does not affect the others. */
  damaged: number;
}

export function parseLog(text: string): ParsedLog {
  const log: ParsedLog = { events: [], damaged: 0 };
  for (const line of text.replace(/^\ufeff/, '').split('\n')) {
    const json = upgraded(parseJson(line));
    const body = EventBody.safeParse(json).data;
    const stamp = body && Stamp.safeParse(json).data;
    if (body?.type === 'chat' && body.version > LOG_VERSION) {
      throw new Problem('A newer Redline wrote this chat. Update Redline to open it.');
    }
    if (body && stamp) log.events.push(Object.assign(body, stamp));
    else if (line.trim()) log.damaged++;
  }
  return log;
}

const SLICE_CHARS = 100_000;

/** Works like `parseLog`, but pauses, so that a long chat does not block the editor. */
export async function parseLogInSlices(text: string): Promise<ParsedLog> {
  const slices: ParsedLog[] = [];
  for (let start = 0; start < text.length; ) {
    const end = text.indexOf('\n', start + SLICE_CHARS) + 1 || text.length;
    slices.push(parseLog(text.slice(start, end)));
    start = end;
    await setImmediate();
  }
  return {
    events: slices.flatMap(({ events }) => events),
    damaged: sum(slices.map(({ damaged }) => damaged)),
  };
}

/** One chat's JSON Lines file. Writes are synchronous, so what was shown has been stored. */
export class LogFile {
  private knownBytes = 0;
  private endsMidLine = false;
  /** The file stays open from the first write under the lock until the lock's release. */
  private descriptor: number | undefined;

  constructor(readonly file: string) {}

  /** Whether the file holds something that this process has neither read nor written. */
  get hasNews(): boolean {
    return (statSync(this.file, { throwIfNoEntry: false })?.size ?? 0) !== this.knownBytes;
  }

  read(): string {
    const exists = statSync(this.file, { throwIfNoEntry: false });
    const bytes = exists ? readFileSync(this.file) : Buffer.alloc(0);
    this.knownBytes = bytes.length;
    this.endsMidLine = bytes.length > 0 && bytes.at(-1) !== 0x0a;
    return bytes.toString();
  }

  append(event: ChatEvent): void {
    const line = `${this.endsMidLine ? '\n' : ''}${JSON.stringify(event)}\n`;
    // A full disk can leave half a line.
    this.endsMidLine = true;
    this.descriptor ??= openSync(this.file, 'a', 0o600);
    writeFileSync(this.descriptor, line);
    this.endsMidLine = false;
    this.knownBytes += Buffer.byteLength(line);
  }

  get isLocked(): boolean {
    return isLocked(`${this.file}.lock`);
  }

  /** Takes the lock, and returns a function that releases it. */
  lock(): () => void {
    mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 });
    const release = tryLock(`${this.file}.lock`);
    if (!release) {
      throw new Problem(
        'This chat is running in another window. Wait for it, or start a new chat.',
      );
    }
    return () => {
      if (this.descriptor !== undefined) closeSync(this.descriptor);
      this.descriptor = undefined;
      release();
    };
  }
}

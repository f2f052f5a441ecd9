import { createInterface, emitKeypressEvents, type Interface, type Key } from 'node:readline';
import { PassThrough } from 'node:stream';
import { deferred } from '../util/async';
import { traced } from '../util/trace';
import { holdOutput, stderr, stdout } from './terminal';

// The line editor has one line, so these stand for breaks and tabs until the text is sent.
const [BREAK, TAB] = ['␤', '␉'];
const [MARK_PASTES, STOP_MARKING] = ['\x1b[?2004h', '\x1b[?2004l'];
const MAX_HISTORY = 500;

export interface KeyboardOptions {
  onInterrupt(): void;
  /** Returns the ways to finish the last word of a message, and that word. */
  complete?(line: string): Promise<[string[], string]>;
}

function shown(text: string): string {
  return text
    .replace(/\r\n?|\n/g, BREAK)
    .replaceAll('\t', TAB)
    .replace(/\p{Cc}/gu, '');
}

/** Reads lines from the terminal: answers, messages, and what is typed while nothing is asked. */
export class Keyboard {
  isClosed = false;
  /** Takes a message that was typed while nothing was asked. Without it, such keys are dropped. */
  onAside: ((text: string) => void) | undefined;
  private readonly keys = new PassThrough();
  private readonly readline: Interface;
  private readonly history: string[] = [];
  private reading: { isMessage: boolean; finish(line?: string): void } | undefined;
  private aside: Promise<unknown> | undefined;
  private pasted: string | undefined;

  constructor(private readonly options: KeyboardOptions) {
    this.readline = createInterface({
      input: this.keys,
      output: process.stderr,
      terminal: true,
      history: this.history,
      historySize: MAX_HISTORY,
      removeHistoryDuplicates: true,
      completer: (line: string, done: (error: null, result: [string[], string]) => void) => {
        const found = this.reading?.isMessage ? options.complete?.(line) : undefined;
        void Promise.resolve(found)
          .catch(traced('Completing'))
          .then((result) => done(null, result ?? [[], line]));
      },
    });
    this.readline
      .on('line', (line) => this.reading?.finish(line))
      .on('history', (lines) => this.reading?.isMessage || lines.shift())
      .on('SIGINT', () => this.interrupt())
      .on('close', () => this.close());
    emitKeypressEvents(process.stdin);
    process.stdin.setRawMode(true).on('keypress', this.onKey).once('end', this.close).resume();
    process.stderr.write(MARK_PASTES);
    process.once('exit', this.close);
  }

  /** Adds earlier messages, given oldest first, to the history. */
  remember(messages: string[]): void {
    this.history.push(...new Set(messages.map(shown).reverse()));
  }

  /** Reads a line. Returns undefined after Ctrl+D, or when the signal fires. */
  async read(
    prompt: string,
    { isMessage = false, signal }: { isMessage?: boolean; signal?: AbortSignal },
  ): Promise<string | undefined> {
    // Keys that were typed before a question was shown must not answer it.
    await this.settled();
    return this.isClosed || signal?.aborted ? undefined : this.open(prompt, isMessage, signal);
  }

  /** Resolves once no message is half typed. */
  async settled(): Promise<void> {
    while (this.aside) await this.aside;
  }

  readonly close = (): void => {
    if (this.isClosed) return;
    this.isClosed = true;
    this.reading?.finish();
    this.readline.close();
    process.stdin.off('keypress', this.onKey).setRawMode(false).pause();
    process.stderr.write(STOP_MARKING);
  };

  private open(
    prompt: string,
    isMessage: boolean,
    signal?: AbortSignal,
  ): Promise<string | undefined> {
    const { readline } = this;
    const answer = deferred<string | undefined>();
    const giveUp = (): void => this.reading?.finish();
    this.reading = {
      isMessage,
      finish: (line) => {
        this.reading = undefined;
        signal?.removeEventListener('abort', giveUp);
        if (line === undefined && !this.isClosed) this.clear();
        if (line === undefined) process.stderr.write('\n');
        answer.resolve(line?.replaceAll(BREAK, '\n').replaceAll(TAB, '\t').trim());
      },
    };
    signal?.addEventListener('abort', giveUp);
    readline.setPrompt(prompt);
    readline.prompt();
    return answer.promise;
  }

  private readonly onKey = (text: string | undefined, key: Key): void => {
    if (key.name === 'paste-start') {
      this.pasted = '';
    } else if (key.name === 'paste-end') {
      this.insert(this.pasted ?? '');
      this.pasted = undefined;
    } else if (this.pasted !== undefined) {
      this.pasted += key.sequence ?? '';
    } else {
      this.press(text, key);
    }
  };

  private press(text: string | undefined, key: Key): void {
    const { line, cursor } = this.readline;
    const isLeaving = key.ctrl && /^[cd]$/.test(key.name ?? '');
    if (!this.reading && !isLeaving)
      return void (text && /^\P{Cc}/u.test(text) && this.insert(text));
    const isEnter = key.name === 'return' || key.name === 'enter';
    const isEscaped = isEnter && line[cursor - 1] === '\\';
    if (this.reading?.isMessage && isEnter && (key.meta || isEscaped)) {
      if (isEscaped) this.readline.write(null, { name: 'backspace' });
      this.insert('\n');
    } else if (this.aside && key.name === 'escape') {
      this.reading?.finish();
    } else {
      this.keys.emit('keypress', text, key);
    }
  }

  private insert(text: string): void {
    if (!this.reading && this.onAside) this.startAside(this.onAside);
    if (this.reading) this.readline.write(shown(text));
  }

  private startAside(take: (text: string) => void): void {
    for (const terminal of [stdout, stderr]) terminal.endLine();
    stderr.line('Enter sends this to the agent, and Esc drops it. Output waits meanwhile.', 'dim');
    const release = holdOutput();
    this.aside = this.open('> ', true).then((text) => {
      this.aside = undefined;
      release();
      if (text) take(text);
    });
  }

  private interrupt(): void {
    if (this.aside) this.reading?.finish();
    this.options.onInterrupt();
  }

  private clear(): void {
    this.readline.write(null, { ctrl: true, name: 'e' });
    this.readline.write(null, { ctrl: true, name: 'u' });
  }
}

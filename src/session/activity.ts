import { setMaxListeners } from 'node:events';
import type { Chat } from '../chat/chat';
import { Problem } from '../util/errors';
import { Listeners } from '../util/listeners';

export const BUSY = 'The agent is still working. Wait for it, or stop it first.';

interface RunningWork {
  abort: AbortController;
  done: Promise<unknown>;
}

async function stop(running: RunningWork | undefined): Promise<void> {
  running?.abort.abort();
  await Promise.allSettled([running?.done]);
}

/** Lets one piece of work at a time use a chat. Work in the background gives way to any other. */
export class Activity {
  /** Fires when work in the foreground starts or ends. */
  readonly changed = new Listeners();
  readonly backgroundChanged = new Listeners();
  private foreground: RunningWork | undefined;
  private background: RunningWork | undefined;

  constructor(
    private readonly chat: Chat,
    /** This runs after each piece of work. */
    private readonly rest: () => Promise<void>,
  ) {}

  get isRunning(): boolean {
    return this.foreground !== undefined;
  }

  get hasBackgroundWork(): boolean {
    return this.background !== undefined;
  }

  assertIdle(): void {
    if (this.foreground) throw new Problem(BUSY);
  }

  /** Runs work that needs the chat to itself, such as a turn or a rewind. */
  async occupy<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    this.assertIdle();
    // The work starts a moment later, so that Stop reaches it even from its first event.
    return this.start('foreground', (signal) => this.stopBackground().then(() => work(signal)));
  }

  /** Runs work beside whatever the user does. Returns undefined if it was stopped. */
  async inBackground<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
    while (this.background) await this.stopBackground();
    this.assertIdle();
    return this.start('background', (signal) =>
      work(signal).catch((error) => (signal.aborted ? undefined : Promise.reject(error))),
    );
  }

  stopBackground(): Promise<void> {
    return stop(this.background);
  }

  async stop(): Promise<void> {
    await Promise.all([stop(this.foreground), this.stopBackground()]);
  }

  private start<T>(
    slot: 'foreground' | 'background',
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const changed = slot === 'foreground' ? this.changed : this.backgroundChanged;
    const release = this.chat.hold();
    const abort = new AbortController();
    // Each of a reply's parallel calls listens to the signal.
    setMaxListeners(0, abort.signal);
    const done = work(abort.signal).finally(async () => {
      await this.rest();
      release();
      this[slot] = undefined;
      changed.notify();
    });
    this[slot] = { abort, done };
    changed.notify();
    return done;
  }
}

import { onAbort } from '../util/async';
import type { ModelError } from './errors';

// This is shorter than most deadlines, so that one timer serves as the deadline moves.
const LOOK_EVERY_MS = 1000;

/** Ends one request: with the caller's signal, or when the server is silent too long. */
export class Deadline {
  /** This says why the deadline passed, once it has. */
  reason: unknown;
  /** The transport sets this to end its request. */
  onPassed: (() => void) | undefined;
  private readonly stopListening: () => void;
  private timer: { handle: NodeJS.Timeout; at: number } | undefined;
  private due: { at: number; fault: () => ModelError } | undefined;

  constructor(outer: AbortSignal | undefined) {
    this.stopListening = onAbort(outer, () => this.pass(outer?.reason));
  }

  /** Starts the wait afresh. It is called for every token, so a timer that is early enough stays. */
  allow(seconds: number, fault: () => ModelError): void {
    this.due = { at: Date.now() + seconds * 1000, fault };
    if (!this.timer || this.timer.at > this.due.at) this.watch();
  }

  dispose(): void {
    clearTimeout(this.timer?.handle);
    this.stopListening();
  }

  private pass(reason: unknown): void {
    this.reason ??= reason;
    this.onPassed?.();
  }

  private watch(): void {
    if (!this.due) return;
    const { at, fault } = this.due;
    clearTimeout(this.timer?.handle);
    if (at <= Date.now()) this.pass(fault());
    else {
      const ms = Math.min(at - Date.now(), LOOK_EVERY_MS);
      this.timer = { handle: setTimeout(() => this.watch(), ms), at: Date.now() + ms };
    }
  }
}

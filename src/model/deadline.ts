import { onAbort } from '../util/async';
import type { ModelError } from './errors';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A signal for one request. It fires with the caller's, or when the server is silent too long. */
export class Deadline {
  private readonly controller = new AbortController();
  readonly signal: AbortSignal = this.controller.signal;
  private readonly stopListening: () => void;
  private timer: NodeJS.Timeout | undefined;

  constructor(outer: AbortSignal | undefined) {
    this.stopListening = onAbort(outer, () => this.controller.abort(outer?.reason));
  }

  /** Starts the wait afresh. */
  allow(seconds: number, fault: () => ModelError): void {
    clearTimeout(this.timer);
    const ms = Math.min(seconds * 1000, LONGEST_TIMER_MS);
    this.timer = setTimeout(() => this.controller.abort(fault()), ms);
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.stopListening();
  }
}

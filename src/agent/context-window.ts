import type { Usage } from '../model/model';

const DEFAULT_TOKENS = 128_000;
const MIN_TOKENS = 1024;
const MAX_REPLY_TOKENS = 24_000;
// Below this, a count is too small to say that anything was dropped.
const MIN_TELLING_TOKENS = 2000;

/** How much one model can read. It learns from the server's counts and refusals. */
export class ContextWindow {
  private stated = DEFAULT_TOKENS;
  private learned = Number.POSITIVE_INFINITY;
  /** Real tokens for each estimated one. */
  private scale = 1;

  constructor(readonly model: string) {}

  /** The smaller wins, so that a user can also cap a large window. */
  state(fromServer: number | undefined, fromUser: number | undefined): void {
    const stated = Math.min(
      fromServer ?? fromUser ?? DEFAULT_TOKENS,
      fromUser ?? Number.POSITIVE_INFINITY,
    );
    if (stated !== this.stated) this.learned = Number.POSITIVE_INFINITY;
    this.stated = stated;
  }

  get size(): number {
    return Math.max(MIN_TOKENS, Math.min(this.stated, this.learned));
  }

  /** The largest request, in estimated tokens, that leaves room for a reply. */
  get limit(): number {
    return (this.size - Math.min(this.size * 0.2, MAX_REPLY_TOKENS)) / this.scale;
  }

  inRealTokens(estimate: number): number {
    return Math.round(estimate * this.scale);
  }

  /** Returns true if the count shows that the server dropped part of the request. */
  calibrate(estimate: number, usage: Usage | undefined): boolean {
    const ratio = (usage?.input ?? 0) / estimate;
    if (ratio >= 0.5) this.scale = Math.min(2.5, Math.max(0.8, ratio));
    if (ratio >= 0.5 || !usage || usage.input < MIN_TELLING_TOKENS) return false;
    this.learned = usage.input;
    return true;
  }

  /** After a refusal, the same request must count as too large. */
  overflowed(estimate: number, told: number | undefined): void {
    this.learned = Math.min(this.learned, told ?? Math.floor(this.inRealTokens(estimate) * 0.8));
    if (estimate <= this.limit) this.scale *= (this.limit / estimate) * 1.25;
  }
}

import type { Room } from '../model/model';

export const ASSUMED_TOKENS = 128_000;
const MIN_TOKENS = 1024;
const MAX_REPLY_TOKENS = 24_000;
// Below this, a count is too small to say that anything was dropped.
const MIN_TELLING_TOKENS = 2000;
const RAISED_OUTPUT = { least: 16_384, most: 128_000, factor: 4 };

/** The size of some history: as we estimate it from its text, and as the server counted it. */
export interface Count {
  estimate: number;
  real: number;
}

/** How much one model can read and write. It learns from the server's counts and refusals. */
export class ContextWindow {
  private stated = ASSUMED_TOKENS;
  private learned = Number.POSITIVE_INFINITY;
  private counted: Count = { estimate: 1, real: 1 };
  private raisedLimit: number | undefined;

  constructor(readonly model: string) {}

  /** The smaller size wins, so that a user can also cap a large window. */
  state(found: number | undefined, fromUser: number | undefined): void {
    const stated = Math.min(
      found ?? fromUser ?? ASSUMED_TOKENS,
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
    const { estimate, real } = this.counted;
    const most = this.size - Math.min(this.size * 0.2, MAX_REPLY_TOKENS);
    return most < real ? (estimate * most) / real : estimate + (most - real) / this.density;
  }

  /**
   * Converts an estimate to real tokens, from the server's last count and what has changed since.
   */
  inRealTokens(now: number): number {
    const { estimate, real } = this.counted;
    return Math.round(
      now < estimate ? (real * now) / estimate : real + (now - estimate) * this.density,
    );
  }

  roomAfter(estimate: number): Room {
    // The newest part is only estimated, and a server refuses a limit that does not fit.
    const left = Math.floor(this.size - this.inRealTokens(estimate) * 1.05);
    return {
      window: this.size,
      left: Math.max(left, Math.floor(this.size / 20)),
      raisedLimit: this.raisedLimit,
    };
  }

  calibrate(count: Count): void {
    this.counted = count;
  }

  /** Returns true if the count shows that the server dropped part of the request. */
  noticeTruncation({ estimate, real }: Count): boolean {
    if (real >= estimate / 2 || real < MIN_TELLING_TOKENS) return false;
    this.learned = real;
    return true;
  }

  /** After a refusal, the same request must count as too large. */
  overflowed(estimate: number, told: number | undefined): void {
    this.learned = Math.min(this.learned, told ?? Math.floor(this.inRealTokens(estimate) * 0.8));
    if (estimate <= this.limit) this.counted = { estimate, real: this.size };
  }

  /** Returns the new limit, or undefined if no higher one is left to try. */
  raiseOutputLimit(spent: number): number | undefined {
    const { least, most, factor } = RAISED_OUTPUT;
    const earlier = Math.max(spent, this.raisedLimit ?? 0);
    const raised = Math.min(Math.max(earlier * factor, least), most, this.size);
    if (raised <= earlier) return undefined;
    this.raisedLimit = raised;
    return raised;
  }

  /**
   * Real tokens for each estimated token of new text. The bounds keep hidden reasoning from skewing
   * the ratio.
   */
  private get density(): number {
    return Math.min(2.5, Math.max(0.8, this.counted.real / this.counted.estimate));
  }
}

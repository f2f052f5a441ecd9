import type { Usage } from '../model/model';
import { plural } from '../util/text';

export interface Allowance {
  maxSteps: number;
  maxTokens?: number;
}

/** What one turn may spend. A sub-agent draws on its parent's. */
export class Budget {
  steps = 0;
  private tokens = 0;

  constructor(private readonly limits: Allowance) {}

  addTokens(usage: Usage): void {
    this.tokens += usage.input + usage.output;
  }

  /** Names the limit that forbids another step, if any does. */
  get limitReached(): string | undefined {
    const { maxSteps, maxTokens } = this.limits;
    if (this.steps >= maxSteps) return `Paused at the limit of ${plural(maxSteps, 'step')}.`;
    if (maxTokens && this.tokens >= maxTokens) {
      return `Paused at the limit of ${plural(maxTokens, 'token')}.`;
    }
    return undefined;
  }

  /** Takes one step, or says why not. */
  takeStep(): string | undefined {
    const limit = this.limitReached;
    if (!limit) this.steps++;
    return limit;
  }
}

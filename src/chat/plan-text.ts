import type { PlanStep } from './events';

const MARKS: Record<PlanStep['status'], string> = { todo: '[ ]', doing: '[>]', done: '[x]' };

export function planText(steps: PlanStep[]): string {
  return steps.map(({ status, text }) => `${MARKS[status]} ${text}`).join('\n');
}

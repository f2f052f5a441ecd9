import type { RuleStatus } from './events';

export function ruleStatusText({ path, isLoaded, why }: RuleStatus): string {
  if (!why) return `${path} is loaded.`;
  return `${path} ${isLoaded ? 'is loaded in part' : 'was not loaded'}: ${why}`;
}

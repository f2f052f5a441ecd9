import { oneLine } from '../util/text';

/** One part of a command line that is not simply allowed. */
export interface Objection {
  part: string;
  why: string;
}

export interface Ruling {
  /** `ask-person` needs a human: `--yolo` refuses it. */
  action: 'allow' | 'ask' | 'ask-person' | 'deny';
  rule: string;
  reason: string;
  objections?: Objection[];
  /** Rules that together would allow this from now on: word prefixes, or one whole line. */
  allowRules?: string[];
  /** Saying yes opens the sandbox's network for this command. */
  network?: boolean;
}

export function allowedBy(prefix: string): Ruling {
  return { action: 'allow', rule: `allow: ${prefix}`, reason: 'A rule allows it.' };
}

/**
 * Renders a ruling for readers that get only text: the model, the log, and a program's callback.
 */
export function reasonText({
  objections = [],
  reason,
}: Pick<Ruling, 'objections' | 'reason'>): string {
  const parts = objections.map(({ part, why }) => `\`${oneLine(part, 200)}\`: ${why}`);
  return [...parts, reason].filter(Boolean).join(' ');
}

/**
 * Whether any rule is a whole line, which allows only that very line and nothing that starts with
 * it.
 */
export function isWholeLine(rules: string[]): boolean {
  return rules.some((rule) => /[\n|&;<>]|^\w+=/.test(rule.replace(/'[^']*'|"[^"]*"/g, '')));
}

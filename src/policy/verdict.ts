export interface Verdict {
  /** `ask-person` needs a human: `--yolo` refuses it. */
  action: 'allow' | 'ask' | 'ask-person' | 'deny';
  rule: string;
  reason: string;
  /** A prefix that would allow the command from now on. */
  prefix?: string;
  /** Saying yes opens the sandbox's network for this command. */
  network?: boolean;
}

const BY_STRICTNESS: Verdict['action'][] = ['allow', 'ask', 'ask-person', 'deny'];

export function strictest(first: Verdict, ...rest: Verdict[]): Verdict {
  // A question that no prefix could answer is the one worth showing.
  const rank = ({ action, prefix }: Verdict): number =>
    BY_STRICTNESS.indexOf(action) * 2 + (prefix ? 0 : 1);
  return rest.reduce((worst, verdict) => (rank(verdict) > rank(worst) ? verdict : worst), first);
}

export function allowedBy(prefix: string): Verdict {
  return { action: 'allow', rule: `allow: ${prefix}`, reason: 'A rule allows it.' };
}

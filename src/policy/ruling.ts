export interface Ruling {
  /** `ask-person` needs a human: `--yolo` refuses it. */
  action: 'allow' | 'ask' | 'ask-person' | 'deny';
  rule: string;
  reason: string;
  /** A prefix that would allow the command from now on. */
  prefix?: string;
  /** Saying yes opens the sandbox's network for this command. */
  network?: boolean;
}

const BY_STRICTNESS: Ruling['action'][] = ['allow', 'ask', 'ask-person', 'deny'];

export function strictest(first: Ruling, ...rest: Ruling[]): Ruling {
  // A question that no prefix could answer is the one worth showing.
  const rank = ({ action, prefix }: Ruling): number =>
    BY_STRICTNESS.indexOf(action) * 2 + (prefix ? 0 : 1);
  return rest.reduce((worst, ruling) => (rank(ruling) > rank(worst) ? ruling : worst), first);
}

export function allowedBy(prefix: string): Ruling {
  return { action: 'allow', rule: `allow: ${prefix}`, reason: 'A rule allows it.' };
}

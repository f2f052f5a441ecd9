// The public types. They import nothing, so that they stay put when the inside changes.

export type Outcome = 'finished' | 'stopped' | 'limit' | 'stuck' | 'failed';

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  /** In US dollars, where the price is known. */
  cost?: number;
}

export interface RunResult {
  outcome: Outcome;
  /** The model's last reply. */
  answer: string;
  /** Why the run did not finish. */
  message?: string;
  changedFiles: string[];
  /** Whether a check ran after the last edit, and how it ended. */
  verification: 'passed' | 'failed' | 'unchecked' | 'unchanged';
  usage: Usage;
}

export interface Finding {
  path: string;
  line: number;
  severity: 'high' | 'medium' | 'low';
  message: string;
}

/** Later versions may add fields and types of event; ignore those that you do not know. */
export type AgentEvent =
  | { type: 'start'; version: 1; chat: string }
  | { type: 'text'; delta: string }
  | { type: 'reply'; text: string; usage?: Usage }
  | { type: 'tool_call'; id: string; name: string; arguments: string }
  | { type: 'decision'; id: string; allowed: boolean; by: 'policy' | 'user' | 'yolo'; rule: string }
  | { type: 'diff'; id: string; diff: string }
  | { type: 'applied'; id: string; files: string[] }
  | {
      type: 'tool_result';
      id: string;
      status: 'ok' | 'failed' | 'invalid' | 'refused' | 'stopped';
      text: string;
    }
  | { type: 'finding'; finding: Finding }
  | { type: 'notice'; text: string }
  | ({ type: 'end' } & RunResult);
